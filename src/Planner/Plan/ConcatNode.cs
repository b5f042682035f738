namespace DryadNet.Planner.Plan;

/// <summary>The partitions of each input in turn. <c>Sources[i][j]</c> is the column of input i that becomes column j.</summary>
internal sealed record ConcatNode(
    IReadOnlyList<PlanNode> Parts,
    IReadOnlyList<Column> Columns,
    IReadOnlyList<IReadOnlyList<Column>> Sources
) : PlanNode
{
    public override IReadOnlyList<PlanNode> Inputs => Parts;

    public override PlanNode WithInputs(IReadOnlyList<PlanNode> inputs) => this with { Parts = inputs };

    public override void AskInputs(Demand demand)
    {
        for (int i = 0; i < Parts.Count; i++)
        {
            demand.Ask(Parts[i], Sources[i].Where((_, j) => demand.Needs(this, Columns[j])), demand.NeedsOrder(this));
        }
    }
}
