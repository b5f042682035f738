namespace DryadNet.Planner.JoinOrder;

/// <summary>
/// Finds a cheap order for a query graph's joins. Up to a dozen inputs, dynamic programming finds the cheapest tree without a cross product.
/// With more, or if the graph is not connected, the cheapest next join is made again and again.
/// </summary>
internal sealed class PlanEnumerator
{
    private const int MostInputsForExactSearch = 12;

    private readonly CostModel _costs;

    /// <summary>For each input, the set of those that it has an edge to.</summary>
    private readonly ulong[] _neighbours;

    public PlanEnumerator(QueryGraph graph, CostModel costs)
    {
        (_costs, _neighbours) = (costs, new ulong[graph.Inputs.Count]);
        foreach (JoinEdge edge in graph.Edges)
        {
            _neighbours[QueryGraph.Members(edge.Left.Inputs).Single()] |= edge.Right.Inputs;
            _neighbours[QueryGraph.Members(edge.Right.Inputs).Single()] |= edge.Left.Inputs;
        }
    }

    public JoinTree Best() => (_neighbours.Length <= MostInputsForExactSearch ? Exact() : null) ?? Greedy();

    private JoinTree? Exact()
    {
        var best = new JoinTree?[1 << _neighbours.Length];
        ulong[] neighbours = new ulong[best.Length];
        _costs.Leaves.ForEach(leaf => best[leaf.Inputs] = leaf);
        for (ulong set = 1; set < (ulong)best.Length; set++)
        {
            neighbours[set] = NeighboursOf(set);

            // Each split once: the first part has the input that was written first.
            ulong others = set & (set - 1);
            for (ulong part = others; part != 0; part = (part - 1) & others)
            {
                if (best[part] is not { } second || best[set ^ part] is not { } first || !IsLinked(first, second, neighbours[part]))
                {
                    continue;
                }

                double rows = best[set]?.Rows ?? _costs.Rows(first, second);
                double cost = _costs.Swaps(first, second) ? _costs.Cost(second, first, rows) : _costs.Cost(first, second, rows);
                best[set] = best[set] is { } known && known.Cost < cost ? known : _costs.Join(first, second, rows);
            }
        }

        return best[^1];
    }

    private JoinTree Greedy()
    {
        List<JoinTree> trees = [.. _costs.Leaves];
        Dictionary<(ulong, ulong), JoinTree> costed = [];
        while (trees.Count > 1)
        {
            JoinTree next = (Cheapest(allowsCross: false) ?? Cheapest(allowsCross: true))!;
            int place = trees.FindIndex(tree => (tree.Inputs & next.Inputs) != 0);
            trees.RemoveAll(tree => (tree.Inputs & next.Inputs) != 0);
            trees.Insert(place, next);
        }

        return trees[0];

        JoinTree? Cheapest(bool allowsCross)
        {
            JoinTree? cheapest = null;
            static double Step(JoinTree tree) => tree.Cost - tree.Left!.Cost - tree.Right!.Cost;
            for (int i = 0; i < trees.Count; i++)
            {
                ulong neighbours = allowsCross ? ulong.MaxValue : NeighboursOf(trees[i].Inputs);
                foreach (JoinTree first in trees.Take(i).Where(first => IsLinked(first, trees[i], neighbours)))
                {
                    if (!costed.TryGetValue((first.Inputs, trees[i].Inputs), out JoinTree? joined))
                    {
                        joined = costed[(first.Inputs, trees[i].Inputs)] = _costs.Join(first, trees[i], _costs.Rows(first, trees[i]));
                    }

                    cheapest = cheapest is null || Step(joined) < Step(cheapest) ? joined : cheapest;
                }
            }

            return cheapest;
        }
    }

    /// <summary>Whether two trees can be joined by a key. What a dependent input reads was written before it, so it is the second.</summary>
    private bool IsLinked(JoinTree first, JoinTree second, ulong neighboursOfSecond) =>
        (_costs.DependentOf(second) is { } join ? (join.Reads & ~first.Inputs) == 0 : (neighboursOfSecond & first.Inputs) != 0)
        && _costs.DependentOf(first) is null;

    private ulong NeighboursOf(ulong inputs) => QueryGraph.Members(inputs).Aggregate(0UL, (all, input) => all | _neighbours[input]);
}
