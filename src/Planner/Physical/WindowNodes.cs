namespace DryadNet.Planner.Physical;

/// <summary>Computes window functions over rows that lie sorted by window.</summary>
internal sealed record PartitionWindowNode(PlanNode Input, WindowFunctions Functions) : UnaryNode(Input)
{
    /// <summary>
    /// If windows may span partitions, the gathered <see cref="WindowEdgesNode"/> of the same input. A row that waits for later ones may
    /// then leave in a later partition.
    /// </summary>
    public PlanNode? Edges { get; init; }

    /// <summary>The column with the <see cref="EdgeMark"/> of each edge.</summary>
    public Column Mark { get; init; } = Expression.Parameter(typeof(EdgeMark), "edge");

    public override IReadOnlyList<PlanNode> Inputs => Edges is null ? [Input] : [Input, Edges];

    public override PlanNode WithInputs(IReadOnlyList<PlanNode> inputs) =>
        this with
        {
            Input = inputs[0],
            Edges = Edges is null ? null : inputs[1],
        };

    public override void AskInputs(Demand demand)
    {
        demand.Ask(Input, Reads(demand), order: true);
        if (Edges is not null)
        {
            demand.Ask(Edges, [.. Functions.Reads, .. Functions.Cumulative.Select(aggregation => aggregation.State), Mark], order: true);
        }
    }

    public IEnumerable<Column> Reads(Demand demand) => Functions.Reads.Union(demand.Columns(this).Except(Functions.Defines));
}

/// <summary>A few rows for each sorted partition, which tell the others of its first and its last window.</summary>
internal sealed record WindowEdgesNode(PlanNode Input, WindowFunctions Functions, Column Mark) : UnaryNode(Input)
{
    public override void AskInputs(Demand demand) => demand.Ask(Input, Functions.Reads, order: true);
}
