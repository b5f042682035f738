using DryadNet.Jobs;

namespace DryadNet.Planner.Stages;

/// <summary>A node of a stage, with the counters of its rows.</summary>
/// <param name="Node">The node.</param>
/// <param name="In">The counters of the rows that it takes: none if it reads, and two for a join.</param>
/// <param name="Out">The counter of the rows that it gives.</param>
/// <param name="Input">If it reads, the index of the stage's input.</param>
internal sealed record CountedNode(PlanNode Node, int[] In, int Out, int? Input)
{
    /// <summary>For a join by key and a condition, the counter of the pairs of rows whose keys are equal.</summary>
    public int? Pairs { get; init; }
}

/// <summary>
/// Numbers the row counters of a stage. Only a node that can change the number of rows has one. Any other node shares the counter of its
/// input, and so costs its loop nothing.
/// </summary>
internal sealed class RowCounters
{
    private readonly List<CountedNode> _nodes = [];
    private readonly Dictionary<PlanNode, Queue<int>> _unclaimed = PlanGraph.NewMap<Queue<int>>();
    private readonly Dictionary<PlanNode, Queue<int>> _unclaimedPairs = PlanGraph.NewMap<Queue<int>>();

    public RowCounters(PhysicalStage stage)
    {
        // The stage's nodes are a tree in postfix order, so a stack holds the counters of the inputs that no node has taken yet.
        List<int> pending = [];
        for (int i = 0; i < stage.Nodes.Count; i++)
        {
            PlanNode node = stage.Nodes[i];
            PlanNode? next = i + 1 < stage.Nodes.Count ? stage.Nodes[i + 1] : null;
            bool isStored = Placement.IsStored(node);
            int first = pending.Count - (isStored ? 0 : node.Inputs.Count);

            // Only a join passes on rows of a second input. Other nodes just look values up there.
            int[] taken =
                node is PairingNode ? [pending[first], pending[first + 1]]
                : first < pending.Count ? [pending[first]]
                : [];
            int given = KeepsCount(node) ? taken[0] : Add(_unclaimed, next is GatherNode && isStored ? next : node);
            int? input =
                isStored ? stage.InputOf[(node, PhysicalStage.KindReadBy(next))]
                : node is ScanNode ? stage.InputOf[(node, InputKind.Partitioned)]
                : null;
            int? pairs = node is PartitionJoinNode { Residual: not null, Left.Keys.Count: > 0 } ? Add(_unclaimedPairs, node) : null;
            _nodes.Add(new CountedNode(node, taken, given, input) { Pairs = pairs });
            pending.RemoveRange(first, pending.Count - first);
            pending.Add(given);
        }
    }

    public int Count { get; private set; }

    /// <summary>In the order of <see cref="PhysicalStage.Nodes"/>.</summary>
    public IReadOnlyList<CountedNode> Nodes => _nodes;

    /// <summary>Whether a node gives one row for each that it takes.</summary>
    public static bool KeepsCount(PlanNode node) =>
        node is ExtendingNode or EvaluateNode or HintNode or KeyHashNode or RethrowNode or GatherNode or PrefixNode { While: null };

    /// <summary>The counter that a node's code adds to, if it has its own. A node that the stage has twice has two.</summary>
    public int? Claim(PlanNode node) => Take(_unclaimed, node);

    /// <summary>The counter for a join's <see cref="CountedNode.Pairs"/>, if it has one.</summary>
    public int? ClaimPairs(PlanNode join) => Take(_unclaimedPairs, join);

    private static int? Take(Dictionary<PlanNode, Queue<int>> unclaimed, PlanNode node) =>
        unclaimed.TryGetValue(node, out Queue<int>? free) && free.TryDequeue(out int counter) ? counter : null;

    private int Add(Dictionary<PlanNode, Queue<int>> unclaimed, PlanNode node)
    {
        unclaimed.TryAdd(node, []);
        unclaimed[node].Enqueue(Count);
        return Count++;
    }
}
