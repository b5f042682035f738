namespace DryadNet.Planner;

/// <summary>The rules, in the order in which they run.</summary>
internal static class Optimizer
{
    /// <param name="graph">The plan as translated.</param>
    /// <param name="sizes">Estimates for the rules that choose by size; null runs only the rules that a right answer needs.</param>
    /// <param name="broadcastBytes">The most that is copied to every worker unasked.</param>
    /// <param name="observe">Sees the plan after each rule.</param>
    public static PlanGraph Run(
        PlanGraph graph,
        CardinalityEstimator? sizes,
        long broadcastBytes,
        Action<string, PlanGraph>? observe = null
    )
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
                (nameof(RepeatScans), RepeatScans.Apply),
                (nameof(MergeRankings), MergeRankings.Apply),
                (nameof(CountDistinctValues), CountDistinctValues.Apply),
                (nameof(NarrowGroups), NarrowGroups.Apply),
                (nameof(KeepPartitions), KeepPartitions.Apply),
                (nameof(FlattenConcats), FlattenConcats.Apply),
                (nameof(PushConditions), PushConditions.Apply),
                (nameof(SplitDisjunctiveJoins), SplitDisjunctiveJoins.Apply),
                (nameof(PairStrays), PairStrays.Apply),
                (nameof(PushIntoSources), PushIntoSources.Apply),
                (nameof(PushLimits), PushLimits.Apply),
                (nameof(StopUploads), StopUploads.Apply),
                (nameof(CutUploads), CutUploads.Apply),
                (nameof(HoistAggregateArguments), HoistAggregateArguments.Apply),
                (nameof(PruneColumns), plan => PruneColumns.Apply(plan, dropsSorts: true)),
                (nameof(OrderGroups), OrderGroups.Apply),
                (nameof(SendKeyFilters), plan => SendKeyFilters.FromSubqueries(plan, sizes, broadcastBytes)),
                (nameof(ChooseMerges), plan => ChooseMerges.Apply(plan, sizes)),
                (nameof(ReorderJoins), plan => ReorderJoins.Apply(plan, sizes, broadcastBytes)),
                (nameof(IndexRangeJoins), plan => IndexRangeJoins.Apply(plan, sizes)),
                (nameof(SendKeyFilters), plan => SendKeyFilters.Apply(plan, sizes, broadcastBytes)),
                (nameof(FilterInJoins), FilterInJoins.Apply),
                (nameof(CutOffPages), CutOffPages.Apply),
            ];
        foreach ((string name, Func<PlanGraph, PlanGraph> apply) in rules)
        {
            graph = apply(graph);
            observe?.Invoke(name, graph);
        }

        return graph;
    }
}
