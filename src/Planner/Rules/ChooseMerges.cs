namespace DryadNet.Planner.Rules;

/// <summary>
/// Decides whether statistics whose states grow get a partial aggregation. For a few large groups that saves shuffling and sorting rows.
/// For many small ones it would make an object of each part of each group, so their rows are shuffled as they are.
/// <code>
/// query:   sales.GroupBy(s => s.Country).Select(g => g.Percentile(s => s.Price, 0.5))
/// before:  collect by Country (sort by hash (shuffle rows (sales)))
/// after:   merge by Country (sort by hash (shuffle lists of values (collect by Country (sales))))
/// </code>
/// </summary>
internal static class ChooseMerges
{
    /// <summary>With fewer rows in a group, lists of its values are too short to be worth their objects.</summary>
    private const double FewestRowsToList = 2000;

    /// <summary>With fewer, the sketches of its parts are as large as its rows.</summary>
    private const double FewestRowsToSketch = 20_000;

    public static PlanGraph Apply(PlanGraph graph, CardinalityEstimator sizes)
    {
        if (!graph.Nodes.Exists(HasChoice))
        {
            return graph;
        }

        sizes.Survey(graph);
        return graph.Rewrite(
            (node, old) =>
                HasChoice(old) && RowsInGroup((AggregateNode)old, sizes) is double rows && node is AggregateNode group
                    ? group with
                    {
                        Aggregations = [.. group.Aggregations.Select(aggregation => Choose(aggregation, rows))],
                    }
                    : node
        );
    }

    private static bool HasChoice(PlanNode node) =>
        node is AggregateNode { Keys.Count: > 0 } group && group.Aggregations.Any(each => IsList(each) || IsSketch(each));

    /// <summary>Whether it collects values whose order does not matter.</summary>
    private static bool IsList(Aggregation aggregation) => aggregation is { Collects: true, IsCommutative: true };

    private static bool IsSketch(Aggregation aggregation) => aggregation.Self.Type == typeof(DistinctState);

    private static double? RowsInGroup(AggregateNode group, CardinalityEstimator sizes) =>
        sizes.Of(group.Input) is { IsGuess: false } rows && group.Keys.All(key => rows[key.Column].Values.Distinct is not null)
            ? rows.Rows / sizes.Of(group).Rows
            : null;

    private static Aggregation Choose(Aggregation aggregation, double rows) =>
        IsList(aggregation) && rows >= FewestRowsToList
            ? aggregation with
            {
                Merge = new Update(nameof(CollectState<>.Merge), [aggregation.Other, StageValue.Groups]),
            }
        : IsSketch(aggregation) && rows < FewestRowsToSketch ? aggregation with { Merge = null }
        : aggregation;
}
