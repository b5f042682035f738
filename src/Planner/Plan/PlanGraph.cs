namespace DryadNet.Planner.Plan;

/// <summary>The nodes that a job's outputs need, each once and after its inputs.</summary>
internal sealed class PlanGraph
{
    private readonly Dictionary<PlanNode, int> _uses = NewMap<int>();

    public PlanGraph(IReadOnlyList<PlanNode> roots)
    {
        Roots = roots;
        var pending = new Stack<(PlanNode Node, bool Done)>(roots.Reverse().Select(root => (root, false)));
        while (pending.TryPop(out (PlanNode Node, bool Done) next))
        {
            if (next.Done)
            {
                Nodes.Add(next.Node);
            }
            else if ((_uses[next.Node] = _uses.GetValueOrDefault(next.Node) + 1) == 1)
            {
                pending.Push((next.Node, true));
                IReadOnlyList<PlanNode> inputs = next.Node.Inputs;
                for (int i = inputs.Count - 1; i >= 0; i--)
                {
                    pending.Push((inputs[i], false));
                }
            }
        }
    }

    public IReadOnlyList<PlanNode> Roots { get; }

    public List<PlanNode> Nodes { get; } = [];

    public static Dictionary<PlanNode, T> NewMap<T>() => new(ReferenceEqualityComparer.Instance);

    /// <summary>Whether several nodes use it, so that a rewrite for the sake of one would harm the others.</summary>
    public bool IsShared(PlanNode node) => UsesOf(node) > 1;

    public int UsesOf(PlanNode node) => _uses.GetValueOrDefault(node);

    /// <summary>Rewrites each node once, from the sources up. <see cref="IsShared"/> also answers for the results.</summary>
    /// <param name="rewrite">From a node with its new inputs, and the node as it was, to its replacement.</param>
    public PlanGraph Rewrite(Func<PlanNode, PlanNode, PlanNode> rewrite)
    {
        Dictionary<PlanNode, PlanNode> results = NewMap<PlanNode>();
        bool changed = false;
        foreach (PlanNode node in Nodes)
        {
            PlanNode[] inputs = [.. node.Inputs.Select(input => results[input])];
            PlanNode result = results[node] = rewrite(
                inputs.SequenceEqual(node.Inputs, ReferenceEqualityComparer.Instance) ? node : node.WithInputs(inputs),
                node
            );
            changed |= !ReferenceEquals(result, node);
            if (IsShared(node))
            {
                _uses[result] = _uses[node];
            }
        }

        return changed ? new PlanGraph([.. Roots.Select(root => results[root])]) : this;
    }
}
