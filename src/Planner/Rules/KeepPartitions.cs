namespace DryadNet.Planner.Rules;

/// <summary>
/// A subquery is a join that the user did not write, so it must not move rows among the partitions that ApplyPerPartition sees.
/// Its side is broadcast instead.
/// <code>
/// query:   orders.Where(o => vips.Contains(o.Customer)).ApplyPerPartition(f)
/// before:  apply (sort by position (orders join vips))
/// after:   apply (sort each partition by position (orders join broadcast vips))
/// </code>
/// </summary>
internal static class KeepPartitions
{
    public static PlanGraph Apply(PlanGraph graph)
    {
        HashSet<PlanNode> inPlace = [.. graph.Nodes.Where(node => node is ApplyNode { SeesPartitions: true }).SelectMany(SubqueriesBelow)];
        return inPlace.Count == 0
            ? graph
            : graph.Rewrite(
                (node, old) =>
                    (inPlace.Contains(old), node) switch
                    {
                        (true, SortNode sort) => sort with { IsLocal = true },
                        (true, JoinNode join) => join with
                        {
                            Right = join.Right with
                            {
                                Input = new HintNode(join.Right.Input) { Broadcast = true, Origin = join.Origin },
                            },
                        },
                        _ => node,
                    }
            );
    }

    /// <summary>The sorts that restore the order after subqueries, and the joins between each and where that order was marked.</summary>
    private static IEnumerable<PlanNode> SubqueriesBelow(PlanNode apply)
    {
        Column? position = null;
        for (PlanNode node = apply.Inputs[0]; ; node = node.Inputs[0])
        {
            switch (node)
            {
                case SortNode { Together: not null } sort:
                    position = sort.Keys[0].Column;
                    yield return node;
                    break;
                case JoinNode when position is not null:
                    yield return node;
                    break;
                case PositionNode mark when mark.Position == position:
                    position = null;
                    break;
                case not (RowNode or ApplyNode { Together: null }):
                    yield break;
            }
        }
    }
}
