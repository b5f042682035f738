namespace DryadNet.Planner.Logical;

/// <summary>A grouping of the whole input.</summary>
internal sealed record AggregateNode(PlanNode Input, IReadOnlyList<KeyColumn> Keys, IReadOnlyList<Aggregation> Aggregations)
    : GroupingNode(Input, Keys, Aggregations);

/// <summary>Asks that the rows lie in certain partitions. They move only if they do not lie so already.</summary>
internal sealed record RepartitionNode(PlanNode Input, Shuffle Shuffle) : SendingNode(Input, Shuffle);

/// <summary>A root of the plan, whose rows go to the client, a table or a sink.</summary>
internal sealed record OutputNode(PlanNode Input, Destination Destination) : SendingNode(Input, Destination);
