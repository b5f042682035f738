namespace DryadNet.Planner.Logical;

/// <summary>A stable sort of the whole input.</summary>
internal sealed record SortNode(PlanNode Input, IReadOnlyList<SortKey> Keys) : UnaryNode(Input)
{
    /// <summary>How many rows are wanted of it.</summary>
    public long? Limit { get; init; }

    /// <summary>Whether it only puts rows back into LINQ's order, so that nothing relies on its partitions.</summary>
    public bool RestoresOrder { get; init; }

    /// <summary>A column that ascends with the keys. If set, rows that are equal in it end up in one partition.</summary>
    public Column? Together { get; init; }

    /// <summary>If set, the order matters only among rows that are equal in these keys.</summary>
    public IReadOnlyList<KeyColumn>? Within { get; init; }

    /// <summary>Whether the partitions are already ranges of the keys, and have to stay as they are.</summary>
    public bool IsLocal { get; init; }

    public override bool IsIdle(Demand demand) => demand.DropsSorts && !demand.NeedsOrder(this);

    public override void AskInputs(Demand demand)
    {
        demand.Ask(Input, Keys.Select(key => key.Column).Concat(demand.Columns(this)), order: true);
        demand.Ask(Input, [.. Together is null ? [] : new[] { Together }, .. Within?.Select(key => key.Column) ?? []], order: true);
    }
}
