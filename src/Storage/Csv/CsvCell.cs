using System.Globalization;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Csv;

/// <summary>Writes one member of each element. Any thread may use it.</summary>
internal abstract class CsvCell<T>
{
    public static CsvCell<T>[] All(string[] partitionBy, CultureInfo culture) =>
        typeof(T) == typeof(string[])
            ? [(CsvCell<T>)(object)new EveryCell()]
            : Array.ConvertAll(
                RecordMap.Written(typeof(T), partitionBy),
                member =>
                    Generics.New<CsvCell<T>>(
                        member.Type == member.ValueType ? typeof(ValueCell<,>) : typeof(NullableCell<,>),
                        [typeof(T), member.ValueType],
                        member,
                        culture
                    )
            );

    public abstract void Write(T element, CsvOutput output);

    /// <summary>Whether any text can come of a member's values, as opposed to numbers, dates and the like.</summary>
    protected static bool IsText(Type type) => !type.IsValueType || type == typeof(char) || type.Assembly != typeof(int).Assembly;
}

file sealed class EveryCell : CsvCell<string?[]?>
{
    private readonly ValueFormatter<string> _format = ValueFormatter.Text;

    public override void Write(string?[]? element, CsvOutput output)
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

file sealed class ValueCell<T, TValue>(Member member, CultureInfo culture) : CsvCell<T>
{
    private readonly Func<T, TValue> _get = member.Getter<T, TValue>();
    private readonly ValueFormatter<TValue> _format = ValueFormatter.For<TValue>(culture);
    private readonly bool _isText = IsText(typeof(TValue));
    private readonly bool _isNeverNull = member.IsNeverNull;

    public override void Write(T element, CsvOutput output)
    {
        TValue value = _get(element);
        output.Write(value is null && _isNeverNull ? throw ReadBack.Null(member) : value, _format, _isText);
    }
}

file sealed class NullableCell<T, TValue>(Member member, CultureInfo culture) : CsvCell<T>
    where TValue : struct
{
    private readonly Func<T, TValue?> _get = member.Getter<T, TValue?>();
    private readonly ValueFormatter<TValue> _format = ValueFormatter.For<TValue>(culture);
    private readonly bool _isText = IsText(typeof(TValue));

    public override void Write(T element, CsvOutput output)
    {
        if (_get(element) is { } value)
        {
            output.Write(value, _format, _isText);
        }
        else
        {
            output.WriteNull(isString: false);
        }
    }
}
