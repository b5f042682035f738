namespace DryadNet.Planner.Plan;

/// <summary>One column of an equality key. A null comparer is the default one.</summary>
internal sealed record KeyColumn(Column Column, CapturedValue? Comparer = null)
{
    /// <summary>Whether it does not matter which of two equal keys is kept.</summary>
    public bool EqualMeansIdentical => Column.Type == typeof(Utf8Text) || KeyTraits.EqualMeansIdentical(Column.Type, Comparer?.Value);

    public bool SameAs(KeyColumn other) => Column == other.Column && CapturedValue.SameComparer(Comparer, other.Comparer);
}

/// <summary>One column of a sort key. A null comparer is the default one, and for a text column the ordinal one.</summary>
internal sealed record SortKey(Column Column, CapturedValue? Comparer = null, bool Descending = false)
{
    public bool SameAs(SortKey other) => Column == other.Column && ComparesLike(other);

    public bool ComparesLike(SortKey other) => Descending == other.Descending && CapturedValue.SameComparer(Comparer, other.Comparer);

    /// <summary>Whether the default order of its type tells apart all values that are not equal. A culture's order of strings does not.</summary>
    public bool IsTotal => Column.Type.IsValueType && Effects.IsBuiltIn(Column.Type);

    /// <summary>The equality whose equal keys this order is known to keep together, with few others among them.</summary>
    public KeyColumn? Equality =>
        Comparer?.Value switch
        {
            null when Effects.IsBuiltIn(Column.Type) => new KeyColumn(Column),
            StringComparer ordinal when ordinal.Equals(StringComparer.Ordinal) => new KeyColumn(Column),
            StringComparer => new KeyColumn(Column, Comparer),
            _ => null,
        };
}

/// <summary>A column of a node's output, and the column of an input that it copies.</summary>
internal sealed record Binding(Column To, Column From);

/// <summary>
/// Gives an input's columns new names as later operators turn out to need them. The two sides of a join may be the same node, so their
/// columns cannot keep their names.
/// </summary>
internal sealed class Renaming
{
    private readonly Dictionary<Column, Column> _names = [];

    /// <summary>Grows until translation ends.</summary>
    public List<Binding> Bindings { get; } = [];

    public Column Of(Column from)
    {
        if (!_names.TryGetValue(from, out Column? to))
        {
            _names[from] = to = Expression.Parameter(from.Type, from.Name);
            Bindings.Add(new Binding(to, from));
        }

        return to;
    }

    /// <summary>Lets a column go by a name that is known to have its value.</summary>
    public void Alias(Column from, Column to) => _names[from] = to;
}
