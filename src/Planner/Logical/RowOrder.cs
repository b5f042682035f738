namespace DryadNet.Planner.Logical;

/// <summary>Which operators have to keep the order of a relation. Each promise includes those before it.</summary>
internal enum OrderPromise
{
    /// <summary>After AsUnordered, none does.</summary>
    None,

    /// <summary>A grouping or join has mixed rows whose order was given up, so there is none to keep.</summary>
    Scrambled,

    /// <summary>After a partitioning operator, those that work element by element do.</summary>
    ElementWise,

    /// <summary>The default: all do, except the partitioning operators and writes to a folder.</summary>
    Linq,

    /// <summary>After OrderBy, writes to a folder do too.</summary>
    Sorted,

    /// <summary>After AsOrdered, every operator does.</summary>
    Strict,
}

/// <summary>What has taken rows out of their order.</summary>
internal enum Displacement
{
    None,

    /// <summary>The joins of subqueries, which the user did not write. Each partition has to come back whole.</summary>
    Subquery,

    /// <summary>An operator that pairs rows with no key, such as Zip.</summary>
    Pairing,

    /// <summary>A grouping, a join or a set operator.</summary>
    Keys,
}

/// <summary>The order of a relation, as a property that costs nothing until something observes it.</summary>
internal sealed record RowOrder(OrderPromise Promise)
{
    public static RowOrder Linq { get; } = new(OrderPromise.Linq);

    /// <summary>Columns of <see cref="long"/> whose values, compared in turn, give the order. With none, the rows lie in it.</summary>
    public IReadOnlyList<Column> Positions { get; init; } = [];

    public Displacement Displacement { get; init; }

    /// <summary>If the first position numbers the inputs of a Concat, how many there are.</summary>
    public int Parts { get; init; }

    /// <summary>If the first positions come from a materialized table: the operator that made the table, and how many it stored.</summary>
    public (string Origin, int Positions)? Stored { get; init; }

    public bool IsKept => Promise >= OrderPromise.ElementWise;

    public bool IsPending => Positions.Count > 0;

    /// <summary>Whether a folder or database may take the rows where they were computed.</summary>
    public bool IsFreeForFolders => Displacement == Displacement.Keys && Promise < OrderPromise.Sorted;

    public RowOrder AtLeast(OrderPromise promise) => promise > Promise ? this with { Promise = promise } : this;

    public RowOrder DisplacedBy(Displacement cause) => cause > Displacement ? this with { Displacement = cause } : this;

    /// <summary>The order after an operator that makes one of its own, as that of the items of a row.</summary>
    public RowOrder Unscrambled() => Promise == OrderPromise.Scrambled ? this with { Promise = OrderPromise.ElementWise } : this;

    /// <summary>Rows that are equal in this order follow those positions.</summary>
    public RowOrder Then(IEnumerable<Column> positions) => this with { Positions = [.. Positions, .. positions] };
}
