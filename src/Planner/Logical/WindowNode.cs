namespace DryadNet.Planner.Logical;

/// <summary>Adds window functions to each row. With keys, the rows leave in no order; with none, they stay in theirs.</summary>
internal sealed record WindowNode(PlanNode Input, WindowFunctions Functions) : UnaryNode(Input)
{
    /// <summary>The order within a window. Rows that are equal in it keep the order in which they come.</summary>
    public IReadOnlyList<SortKey> Order { get; init; } = [];

    /// <summary>A column that grows from each row of the input to the next, if there is one.</summary>
    public Column? Position { get; init; }

    public override bool IsIdle(Demand demand) => !Functions.Defines.Any(column => demand.Needs(this, column));

    public override void AskInputs(Demand demand) =>
        demand.Ask(
            Input,
            [.. Needed(demand).Reads, .. Order.Select(key => key.Column), .. demand.Columns(this).Except(Functions.Defines)],
            order: true
        );

    public WindowFunctions Needed(Demand demand) => Functions.OnlyNeeded(column => demand.Needs(this, column));
}
