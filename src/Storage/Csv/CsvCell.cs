using System.Globalization;
using System.Runtime.CompilerServices;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Csv;

/// <summary>Writes one member of each element. Any thread may use it.</summary>
internal abstract class CsvCell<T>
{
    /// <summary>The cells of the members that are written. An array of strings has none of those.</summary>
    public static CsvCell<T>[] All(Member[] members, CultureInfo culture) =>
        typeof(T) == typeof(string[])
            ? [(CsvCell<T>)(object)new EveryCell()]
            : [.. members.Select((member, index) => Of(member, index, culture))];

    public abstract void Write(in T element, CsvOutput output);

    /// <summary>Whether any text can come of a member's values, as opposed to numbers, dates and the like.</summary>
    protected static bool IsText(Type type) => !type.IsValueType || type == typeof(char) || type.Assembly != typeof(int).Assembly;

    private static CsvCell<T> Of(Member member, int index, CultureInfo culture) =>
        member.Type == member.ValueType
            ? Generics.New<CsvCell<T>>(typeof(ValueCell<,>), [typeof(T), MemberValues.TypeIn<T>(member, index)], member, index, culture)
            : Generics.New<CsvCell<T>>(typeof(NullableCell<,>), [typeof(T), member.ValueType], member, index, culture);
}

file sealed class EveryCell : CsvCell<string?[]?>
{
    private readonly ValueFormatter<string> _format = ValueFormatter.Text;

    public override void Write(in string?[]? element, CsvOutput output)
    {
        foreach (string? cell in element is [_, ..] ? element : throw NoCells())
        {
            if (cell is null)
            {
                output.WriteNull(isString: false);
            }
            else
            {
                output.Write(cell, _format, isText: true);
            }
        }
    }

    private static DryadException NoCells() => new("A null or empty array cannot be written as a row of CSV. Filter them out first.");
}

file sealed class ValueCell<T, TValue>(Member member, int index, CultureInfo culture) : CsvCell<T>
{
    private readonly MemberReader<T, TValue> _member = new(member, index);
    private readonly ValueFormatter<TValue> _format = ValueFormatter.For<TValue>(culture);
    private readonly bool _isText = IsText(typeof(TValue));
    private readonly bool _isNeverNull = member.IsNeverNull;

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public override void Write(in T element, CsvOutput output)
    {
        if (typeof(TValue) == typeof(Utf8Text) && output.TryWritePlain(in _member.TextIn(in element)))
        {
            return;
        }

        TValue value = _member.Read(in element);
        if (MemberValues.IsNull(value))
        {
            output.WriteNull(isString: _isNeverNull ? throw ReadBack.Null(member) : true);
        }
        else
        {
            output.Write(value, _format, _isText);
        }
    }
}

file sealed class NullableCell<T, TValue>(Member member, int index, CultureInfo culture) : CsvCell<T>
    where TValue : struct
{
    private readonly MemberReader<T, TValue?> _member = new(member, index);
    private readonly ValueFormatter<TValue> _format = ValueFormatter.For<TValue>(culture);
    private readonly bool _isText = IsText(typeof(TValue));

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public override void Write(in T element, CsvOutput output)
    {
        if (_member.Read(in element) is { } value)
        {
            output.Write(value, _format, _isText);
        }
        else
        {
            output.WriteNull(isString: false);
        }
    }
}
