namespace DryadNet.Planner.JoinOrder;

/// <summary>
/// Gives each tree of joins its cheapest order, and each inner join its smaller side to build.
/// <code>
/// query:   from i in items join o in orders on i.Order equals o.Id join c in customers on o.Customer equals c.Id where c.Nation == 7
/// before:  (items join orders) join (filter customers)
/// after:   items join (orders join (filter customers))
/// </code>
/// A filter or a computed column between two joins moves with them if it is pure and cannot throw. Anything else ends the tree.
/// </summary>
internal static class ReorderJoins
{
    public static PlanGraph Apply(PlanGraph graph, CardinalityEstimator estimator, double broadcastBytes)
    {
        if (!graph.Nodes.Exists(node => node is JoinNode))
        {
            return graph;
        }

        estimator.Survey(graph);
        HashSet<PlanNode> inner = FindInnerNodes(graph);
        PlanNode Reorder(PlanNode node)
        {
            System.Runtime.CompilerServices.RuntimeHelpers.EnsureSufficientExecutionStack();
            if (node is JoinNode join && new QueryGraph(join, inner.Contains, estimator) is { IsComplete: true } query)
            {
                return query.Inputs.Count(input => input.Dependent is null) == 1 ? join : Cheapest(query);
            }

            node = node.WithInputs([.. node.Inputs.Select(input => inner.Contains(input) ? Reorder(input) : input)]);
            return node is JoinNode { Kind: JoinKind.Inner } pair ? Cheapest(new QueryGraph(pair, _ => false, estimator)) : node;
        }

        PlanNode Cheapest(QueryGraph query) =>
            JoinTreeBuilder.Build(query, new PlanEnumerator(query, new CostModel(query, estimator, broadcastBytes)).Best());

        PlanGraph ordered = graph.Rewrite(
            (node, old) =>
            {
                if (!inner.Contains(old))
                {
                    return node is JoinNode join && MayMove(join) ? Reorder(join) : node;
                }

                inner.Add(node);
                return node;
            }
        );
        return PruneColumns.Apply(ordered, dropsSorts: false);
    }

    /// <summary>
    /// A full join adds rows to its left side, so no join commutes with it: the trees below and above it are ordered apart. A subquery
    /// whose side has to be broadcast is there to leave its rows in their partitions.
    /// </summary>
    private static bool MayMove(JoinNode join) =>
        join.Kind switch
        {
            JoinKind.Inner => join.Residual is null,
            JoinKind.Full => false,
            _ => !HintNode.AsksForBroadcast(join.Right.Input),
        };

    /// <summary>The joins, filters and computed columns that lie within a tree, below its topmost join.</summary>
    private static HashSet<PlanNode> FindInnerNodes(PlanGraph graph)
    {
        var nulls = new NullChecks();
        HashSet<PlanNode> inner = [];
        Dictionary<PlanNode, int> inputs = PlanGraph.NewMap<int>();
        int Absorb(PlanNode side, int room)
        {
            List<PlanNode> chain = [];
            for (; side is ComputeNode or FilterNode { Skips: null } && !graph.IsShared(side); side = side.Inputs[0])
            {
                chain.Add(side);
            }

            if (
                graph.IsShared(side)
                || !inputs.TryGetValue(side, out int count)
                || count > room
                || chain.Cast<RowNode>().Any(step => !step.Expressions.All(Effects.IsPure) || nulls.MayThrow(step))
            )
            {
                return 1;
            }

            inner.UnionWith([.. chain, side]);
            return count;
        }

        foreach (JoinNode join in graph.Nodes.OfType<JoinNode>().Where(MayMove))
        {
            int left = Absorb(join.Left.Input, QueryGraph.MostInputs - 1);
            inputs[join] = left + (join.Kind == JoinKind.Inner ? Absorb(join.Right.Input, QueryGraph.MostInputs - left) : 1);
        }

        return inner;
    }
}
