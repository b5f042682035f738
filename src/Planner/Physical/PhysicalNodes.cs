namespace DryadNet.Planner.Physical;

/// <summary>The end of a stage: its rows are written, and whoever uses this node reads them.</summary>
internal sealed record ExchangeNode(PlanNode Input, Destination Destination) : SendingNode(Input, Destination);

/// <summary>Reads all partitions of a stage's output as one.</summary>
internal sealed record GatherNode(PlanNode Input) : UnaryNode(Input)
{
    public override void AskInputs(Demand demand) => demand.Ask(Input, demand.Columns(this), demand.NeedsOrder(this));
}

/// <summary>A stable sort of each partition, of which so many rows are wanted.</summary>
internal sealed record PartitionSortNode(PlanNode Input, IReadOnlyList<SortKey> Keys, long? Limit = null) : UnaryNode(Input)
{
    public override void AskInputs(Demand demand) =>
        demand.Ask(Input, Keys.Select(key => key.Column).Concat(demand.Columns(this)), order: true);
}

/// <summary>A grouping of each partition, by a hash table or by streaming.</summary>
internal sealed record PartitionAggregateNode : GroupingNode
{
    public PartitionAggregateNode(GroupingNode logical)
        : base(logical) { }

    public AggregatePhase Phase { get; init; }

    /// <summary>If set, the input is sorted by these, which keeps equal keys close, and groups are streamed.</summary>
    public IReadOnlyList<SortKey>? Runs { get; init; }

    public override IEnumerable<Column> KeyColumns => base.KeyColumns.Concat(Runs?.Select(key => key.Column) ?? []);

    public override IEnumerable<Column> ReadsFor(Aggregation aggregation) =>
        Phase == AggregatePhase.Final ? [aggregation.State] : aggregation.Reads;
}

internal enum AggregatePhase
{
    Complete,
    Partial,
    Final,
}

/// <summary>A join of each partition with its counterpart, or with all of a side that is broadcast.</summary>
internal sealed record PartitionJoinNode : PairingNode
{
    public PartitionJoinNode(PairingNode logical)
        : base(logical) { }

    /// <summary>Whether the left side is the build side. An inner join has its sides swapped instead.</summary>
    public bool BuildsLeft { get; init; }

    public bool IsBroadcast { get; init; }

    /// <summary>If set, both sides are sorted by their keys in this way, and are merged.</summary>
    public IReadOnlyList<SortKey>? MergeOrder { get; init; }

    /// <summary>Set if the job manager is left to choose how the sides are partitioned.</summary>
    public Freedom? Freedom { get; init; }
}

/// <summary>A hash of a key.</summary>
internal sealed record KeyHashNode(PlanNode Input, Column Hash, IReadOnlyList<KeyColumn> Keys) : RowNode(Input)
{
    /// <summary>Whether other processes agree with it.</summary>
    public bool IsStable { get; init; }

    public override IEnumerable<Column> Defines => [Hash];

    public override IEnumerable<Expression> Expressions => Keys.Select(key => key.Column);
}
