using DryadNet.Jobs;

namespace DryadNet.Planner.Stages;

/// <summary>
/// Numbers the counters of a stage's rows. Only a node that can change the number of rows has one; any other shares that of its input,
/// and so costs its loop nothing.
/// </summary>
internal sealed class RowCounters
{
    private readonly List<(PlanNode Node, StepCounters Counters)> _steps = [];
    private readonly Dictionary<PlanNode, Queue<int>> _unclaimed = PlanGraph.NewMap<Queue<int>>();

    public RowCounters(PhysicalStage stage)
    {
        // The stage's nodes are a tree in postfix order.
        List<int> pending = [];
        for (int i = 0; i < stage.Nodes.Count; i++)
        {
            PlanNode node = stage.Nodes[i];
            PlanNode? next = i + 1 < stage.Nodes.Count ? stage.Nodes[i + 1] : null;
            bool isStored = Placement.IsStored(node);
            int first = pending.Count - (isStored ? 0 : node.Inputs.Count);

            // A side input is looked at, and not passed on.
            int[] taken =
                node is PairingNode ? [pending[first], pending[first + 1]]
                : first < pending.Count ? [pending[first]]
                : [];
            int given = KeepsCount(node) ? taken[0] : Add(next is GatherNode && isStored ? next : node);
            _steps.Add((node, new StepCounters(taken, given, isStored ? stage.InputOf[(node, PhysicalStage.KindReadBy(next))] : null)));
            pending.RemoveRange(first, pending.Count - first);
            pending.Add(given);
        }
    }

    public int Count { get; private set; }

    /// <summary>The counter that a node's code adds to, if it has its own. A node that the stage has twice has two.</summary>
    public int? Claim(PlanNode node) =>
        _unclaimed.TryGetValue(node, out Queue<int>? free) && free.TryDequeue(out int counter) ? counter : null;

    /// <summary>For the nodes that are shown as steps, and then for the stage's output.</summary>
    public StepCounters[] Describe(Func<PlanNode, bool> isShown) =>
        [.. _steps.Where(step => isShown(step.Node)).Select(step => step.Counters), new([_steps[^1].Counters.Out!.Value], null, null)];

    private static bool KeepsCount(PlanNode node) =>
        node is ExtendingNode or EvaluateNode or HintNode or KeyHashNode or RethrowNode or GatherNode or PrefixNode { While: null };

    private int Add(PlanNode node)
    {
        _unclaimed.TryAdd(node, []);
        _unclaimed[node].Enqueue(Count);
        return Count++;
    }
}
