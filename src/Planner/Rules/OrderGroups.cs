namespace DryadNet.Planner.Rules;

/// <summary>
/// Decides how a grouping comes by the order of its input, once it is known what is needed of each group. Most need only the values of
/// the first row, and compare positions as rows arrive. One that folds in order gets a sort, within its keys:
/// <code>
/// a.Join(b, …).GroupBy(r => r.K).Select(g => g.Last())
///
/// aggregate [last] by K, positions p, q      aggregate [last] by K
///   join                               =>      sort by p, q within K
///                                                join
/// </code>
/// </summary>
internal static class OrderGroups
{
    public static PlanGraph Apply(PlanGraph graph)
    {
        if (!graph.Nodes.Exists(node => node is AggregateNode { Positions.Count: > 0 }))
        {
            return graph;
        }

        var demand = new Demand(graph);
        return graph.Rewrite(
            (node, old) => node is AggregateNode { Positions.Count: > 0 } group ? Decide(group, (AggregateNode)old, demand) : node
        );
    }

    private static AggregateNode Decide(AggregateNode group, AggregateNode old, Demand demand)
    {
        bool folds = old.FoldsInOrder(demand);
        if (!folds && (group.IsInOrder ? demand.Needs(old, group.Positions[0]) : old.ObservesOrder(demand)))
        {
            return group;
        }

        PlanNode input =
            folds && !group.IsInOrder
                ? new SortNode(group.Input, [.. group.Positions.Select(position => new SortKey(position))])
                {
                    Within = group.Keys.Count > 0 ? group.Keys : null,
                    Origin = group.Origin,
                }
                : group.Input;
        return group with { Input = input, Positions = [], IsInOrder = true };
    }
}
