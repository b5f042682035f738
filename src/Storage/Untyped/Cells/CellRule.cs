using System.Globalization;
using System.Text;
using DryadNet.Vertex;

namespace DryadNet.Storage.Untyped;

/// <summary>What the cells of a column stand for, as plain data. A cell of null is always null.</summary>
internal abstract record CellRule
{
    public abstract object? Value(object? cell);

    /// <summary>The cell as Pick keeps it.</summary>
    public virtual object? Canonical(object? cell) => cell;

    /// <summary>The rule of the cells that <see cref="Canonical"/> gives.</summary>
    public virtual CellRule Picked() => this;
}

/// <summary>Cells that are their values.</summary>
internal sealed record ValueRule : CellRule
{
    public static ValueRule Instance { get; } = new();

    public override object? Value(object? cell) => cell;
}

/// <summary>
/// Cells that are the texts of a file. They are parsed when they are asked for, so a text that does not fit the type which a sample
/// suggested harms only the query that needs it to.
/// </summary>
internal abstract record TextRule(TextType Suggested) : CellRule
{
    /// <summary>Whether cells with equal values have the same text, so that keys can be compared without being parsed.</summary>
    public bool IsCanonical { get; private init; }

    /// <summary>Whether Pick spells each value in one way. It does for the types that keys usually have.</summary>
    public virtual bool CanBeCanonical => Suggested is TextType.String or TextType.Integer or TextType.Date or TextType.Boolean;

    public abstract TextTypes Types { get; }

    public sealed override object? Value(object? cell) => cell is string text ? Value(text) : null;

    public sealed override CellRule Picked() => CanBeCanonical ? this with { IsCanonical = true } : this;

    public sealed override object? Canonical(object? cell) =>
        CanBeCanonical && cell is string text && !IsPlain(Encoding.UTF8.GetBytes(text)) ? Respell(text) : cell;

    public Utf8Text CanonicalText(Utf8Text cell, TextArena arena) =>
        cell.IsNull || IsPlain(cell.Bytes) ? cell
        : Respell(cell.ToString()) is { } text ? arena.Add(text)
        : default;

    /// <summary>What a string member would get.</summary>
    public abstract string Text(string cell);

    /// <summary>The same as bytes, from which other members are parsed.</summary>
    public abstract ReadOnlySpan<byte> Content(ReadOnlySpan<byte> cell);

    public TextCells<T> Reader<T>(RowColumn column) => TextCells<T>.For(column, this, isStrict: false);

    protected abstract object? Value(string cell);

    /// <summary>Whether the text is the canonical one of its value, as far as a glance tells.</summary>
    protected virtual bool IsPlain(ReadOnlySpan<byte> cell) => Suggested == TextType.Integer && TextTypes.IsPlainInteger(cell);

    protected abstract string? Respell(string cell);
}

/// <summary>Cells of CSV, under the options' culture and texts for null.</summary>
internal sealed record CsvRule(TextType Suggested, CultureInfo? Culture, IReadOnlyList<string>? Nulls) : TextRule(Suggested)
{
    public override TextTypes Types => TextTypes.For(Culture, Nulls);

    public override bool CanBeCanonical => Suggested == TextType.String || (Culture is null && base.CanBeCanonical);

    public override string Text(string cell) => cell;

    public override ReadOnlySpan<byte> Content(ReadOnlySpan<byte> cell) => cell;

    protected override object? Value(string cell) =>
        Suggested == TextType.String ? cell
        : Encoding.UTF8.GetBytes(cell) is var text && Types.IsNull(text) ? null
        : Types.Read(Suggested, text) ?? cell;

    protected override bool IsPlain(ReadOnlySpan<byte> cell) =>
        Suggested switch
        {
            TextType.String => true,
            TextType.Date => cell is [_, _, _, _, (byte)'-', _, _, (byte)'-', _, _],
            TextType.Boolean => cell.SequenceEqual("true"u8) || cell.SequenceEqual("false"u8),
            _ => base.IsPlain(cell),
        };

    protected override string? Respell(string cell) => Value(cell) is { } value ? CellValues.Spell(CellEquality.Normal(value)) : null;
}
