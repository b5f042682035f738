namespace DryadNet.Planner.Plan;

/// <summary>What the outputs need of each node: which columns, and whether anybody can observe the order of its rows.</summary>
internal sealed class Demand
{
    private readonly Dictionary<PlanNode, Need> _needs = PlanGraph.NewMap<Need>();

    /// <param name="graph">The plan.</param>
    /// <param name="prunes">Whether a node that defines no needed column counts as gone.</param>
    /// <param name="dropsSorts">Whether a sort whose order nobody observes counts as gone.</param>
    public Demand(PlanGraph graph, bool prunes = false, bool dropsSorts = false)
    {
        DropsSorts = dropsSorts;
        foreach (PlanNode root in graph.Roots)
        {
            Ask(root, [], order: true);
        }

        // Every user of a node comes before it, so its need is whole by the time that it is passed on.
        for (int i = graph.Nodes.Count - 1; i >= 0; i--)
        {
            PlanNode node = graph.Nodes[i];
            if (!_needs.TryGetValue(node, out Need? need))
            {
                continue;
            }

            if (prunes && node.IsIdle(this))
            {
                Ask(node.Inputs[0], need.Columns, need.Order);
            }
            else
            {
                node.AskInputs(this);
            }
        }
    }

    public bool DropsSorts { get; }

    /// <summary>The needed columns, in an order that depends only on the plan.</summary>
    public IReadOnlyList<Column> Columns(PlanNode node) => _needs.GetValueOrDefault(node)?.Columns ?? [];

    public bool Needs(PlanNode node, Column column) => _needs.GetValueOrDefault(node)?.Set.Contains(column) == true;

    public bool NeedsOrder(PlanNode node) => _needs.GetValueOrDefault(node)?.Order == true;

    /// <summary>For <see cref="PlanNode.AskInputs"/>.</summary>
    public void Ask(PlanNode node, IEnumerable<Column> columns, bool order)
    {
        if (!_needs.TryGetValue(node, out Need? need))
        {
            _needs[node] = need = new Need();
        }

        need.Order |= order;
        foreach (Column column in columns)
        {
            if (need.Set.Add(column))
            {
                need.Columns.Add(column);
            }
        }
    }

    private sealed class Need
    {
        public List<Column> Columns { get; } = [];

        public HashSet<Column> Set { get; } = [];

        public bool Order { get; set; }
    }
}
