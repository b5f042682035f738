using System.Linq.Expressions;
using System.Runtime.CompilerServices;

namespace DryadNet.Storage;

/// <summary>The key of the last row of a page, beyond which no row is wanted. If the page is not full, every row is.</summary>
internal struct Cutoff<T>
{
    private T _last;
    private long _rows;
    private int _field;

    /// <summary>1 for an ascending order, -1 for a descending one, and 0 until the page is full.</summary>
    private int _sign;

    /// <summary>Takes in the values of a source's field in their order.</summary>
    public void Add(T key, long pageRows, int field, bool isDescending)
    {
        if (++_rows == pageRows)
        {
            (_last, _field, _sign) = (key, field, isDescending ? -1 : 1);
        }
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public readonly bool Admits(T key) => _sign * Math.Sign(Comparer<T>.Default.Compare(key, _last)) <= 0;

    /// <summary>The request with what <see cref="Admits"/> says, if that is a condition. Null and NaN are the least keys, but in no range.</summary>
    public readonly ScanRequest Narrow(ScanRequest request)
    {
        if (_sign == 0 || _last is null || Mapping.Conditions.IsNaN(_last))
        {
            return request;
        }

        ExpressionType side = _sign < 0 ? ExpressionType.GreaterThanOrEqual : ExpressionType.LessThanOrEqual;
        ScanCondition within = new FieldComparison(_field, side, _last);
        within = _sign > 0 && default(T) is null ? new AnyOf(within, new FieldComparison(_field, ExpressionType.Equal, null)) : within;
        return request with { Conditions = [.. request.Conditions, within] };
    }
}
