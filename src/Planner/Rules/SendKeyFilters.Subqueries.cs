namespace DryadNet.Planner.Rules;

internal sealed partial class SendKeyFilters
{
    /// <summary>
    /// Filters the rows that must have a match in a subquery that may throw. Its mark join cannot become a semi join, since a row without a
    /// match has to meet the exception if there was one. So the filter lets every row pass in that case. It is placed before joins are ordered.
    /// <code>
    /// query:   orders.Where(o => items.GroupBy(i => i.Order).Where(g => g.Sum(i => i.Count) > 300).Select(g => g.Key).Contains(o.Id))
    /// before:  filter found, or throw (orders mark join large)
    /// after:   filter found, or throw ((orders whose Id may be among large, or all if that failed) mark join large)
    /// </code>
    /// </summary>
    public static PlanGraph FromSubqueries(PlanGraph graph, CardinalityEstimator estimator, long mostBytes)
    {
        var rule = new SendKeyFilters(graph, estimator, mostBytes);
        if (!graph.Nodes.Exists(rule.RequiresMark))
        {
            return graph;
        }

        estimator.Survey(graph);
        return graph.Rewrite(
            (node, _) =>
                rule.RequiresMark(node)
                && node is FilterNode { Input: EndingNode { Input: JoinNode join } ending } filter
                && rule.Filtered(join.Left, join.Right, join.Origin, ending.Side) is { } left
                    ? filter with
                    {
                        Input = ending with { Input = join with { Left = join.Left with { Input = left } } },
                    }
                    : node
        );
    }

    /// <summary>Whether a node drops the rows that a mark join has not marked, with no other effect unless the subquery failed.</summary>
    private bool RequiresMark(PlanNode node) =>
        node is FilterNode { Input: EndingNode { Input: JoinNode { Kind: JoinKind.Mark } join } ending } filter
        && !graph.IsShared(ending)
        && !graph.IsShared(join)
        && Equalities.Conjuncts(filter.Condition).FirstOrDefault(term => !Effects.IsPure(term) || _nulls.MayThrow(term, ending))
            is BlockExpression { Expressions: [MethodCallExpression { Method.Name: nameof(Ending.ThrowUnless) } check, var found] }
        && check.Object == ending.Ending
        && Equalities.Conjuncts(found).First() == join.Mark;
}
