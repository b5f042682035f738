namespace DryadNet.Planner;

/// <summary>The rules, in the order in which they run.</summary>
internal static class Optimizer
{
    /// <param name="graph">The plan as translated.</param>
    /// <param name="sizes">Estimates for the rules that choose by size; null runs only the rules that a right answer needs.</param>
    /// <param name="observe">Sees the plan after each rule.</param>
    public static PlanGraph Run(PlanGraph graph, SizeEstimates? sizes, Action<string, PlanGraph>? observe = null)
    {
        (string Name, Func<PlanGraph, PlanGraph> Apply)[] rules = sizes is null
            ?
            [
                (nameof(KeepFilesWhole), KeepFilesWhole.Apply),
                (nameof(PruneColumns), plan => PruneColumns.Apply(plan, dropsSorts: false)),
                (nameof(KeepPartitions), KeepPartitions.Apply),
                (nameof(FlattenConcats), FlattenConcats.Apply),
                (nameof(PushLimits), PushLimits.Apply),
                (nameof(StopUploads), StopUploads.Apply),
                (nameof(CutUploads), CutUploads.Apply),
                (nameof(OrderGroups), OrderGroups.Apply),
            ]
            :
            [
                (nameof(KeepFilesWhole), KeepFilesWhole.Apply),
                (nameof(PruneColumns), plan => PruneColumns.Apply(plan, dropsSorts: true)),
                (nameof(MergeRankings), MergeRankings.Apply),
                (nameof(KeepPartitions), KeepPartitions.Apply),
                (nameof(FlattenConcats), FlattenConcats.Apply),
                (nameof(PushConditions), PushConditions.Apply),
                (nameof(PairStrays), PairStrays.Apply),
                (nameof(PushIntoSources), PushIntoSources.Apply),
                (nameof(PushLimits), PushLimits.Apply),
                (nameof(StopUploads), StopUploads.Apply),
                (nameof(CutUploads), CutUploads.Apply),
                (nameof(HoistAggregateArguments), HoistAggregateArguments.Apply),
                (nameof(PruneColumns), plan => PruneColumns.Apply(plan, dropsSorts: true)),
                (nameof(OrderGroups), OrderGroups.Apply),
                (nameof(OrderJoins), plan => OrderJoins.Apply(plan, sizes)),
                (nameof(IndexRangeJoins), IndexRangeJoins.Apply),
            ];
        foreach ((string name, Func<PlanGraph, PlanGraph> apply) in rules)
        {
            graph = apply(graph);
            observe?.Invoke(name, graph);
        }

        return graph;
    }
}
