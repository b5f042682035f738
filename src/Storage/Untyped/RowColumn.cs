using System.Text;
using DryadNet.Storage.Mapping;

namespace DryadNet.Storage.Untyped;

/// <summary>A column of untyped rows, as plain data.</summary>
/// <param name="Name">Its name.</param>
/// <param name="Rule">What its cells stand for.</param>
internal sealed record RowColumn(string Name, CellRule Rule)
{
    /// <summary>The type of its values, if it comes from a source.</summary>
    public CellType? Type { get; init; }

    /// <summary>Whether no value can be of another type, as one beyond a sample may be.</summary>
    public bool IsSure { get; init; } = true;

    /// <summary>Whether its source gives structs, lists or maps, which a row holds in their plain form.</summary>
    public bool IsNested => Rule is ValueRule && Type is { Kind: CellKind.Struct or CellKind.List or CellKind.Map };

    /// <summary>A column whose cells are their values.</summary>
    public static RowColumn Of(string name) => new(name, ValueRule.Instance);

    public T Get<T>(object? cell)
    {
        if (cell is null)
        {
            return default(T) is null ? default! : throw NullFor(typeof(T));
        }

        if (Rule is TextRule text && typeof(T) != typeof(string) && TextCells<T>.IsScalar)
        {
            return text.Reader<T>(this).Read(text.Content(Encoding.UTF8.GetBytes((string)cell)));
        }

        return Convert<T>(typeof(T) == typeof(string) && Rule is TextRule rule ? rule.Text((string)cell) : Rule.Value(cell));
    }

    /// <summary>For writing: the cell's value, as the type that was found for the column.</summary>
    public T Written<T>(object? cell, bool isStrict) =>
        Rule.Value(cell) is not { } value ? default!
        : isStrict && !IsSure && typeof(T) != typeof(string) && value is not T ? throw new BeyondSampleException()
        : Get<T>(cell);

    public DryadException NullFor(Type type) =>
        new($"The column {ColumnNames.Quote(Name)} holds a null, which {Types.Name(type)} cannot. Ask for {Types.Name(type)}? instead.");

    public DryadException Misfit(Type type, Exception cause) =>
        new($"The column {ColumnNames.Quote(Name)} cannot be read as {Types.Name(type)}. {cause.Message}", cause);

    public override string ToString() => Name;

    private T Convert<T>(object? value)
    {
        try
        {
            return CellValues.To<T>(value);
        }
        catch (Exception e) when (Conversion.IsMisfit(e))
        {
            throw Misfit(typeof(T), e);
        }
    }
}

/// <summary>A write that trusted the types and columns of a sample has met a row that they do not fit.</summary>
internal sealed class BeyondSampleException() : DryadException(Text)
{
    public const string Text = "A row does not fit the columns that the first rows of its source suggested, so all rows are looked at.";
}
