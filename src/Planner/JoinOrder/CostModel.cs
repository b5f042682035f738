using System.Numerics;

namespace DryadNet.Planner.JoinOrder;

/// <summary>One way to join a set of a <see cref="QueryGraph"/>'s inputs.</summary>
/// <param name="Inputs">The set.</param>
/// <param name="Rows">How many rows it yields.</param>
/// <param name="RowBytes">The size of each.</param>
/// <param name="Cost">The work of all its joins, in units of one probe.</param>
/// <param name="Left">The probe side of its last join, or null for a single input.</param>
/// <param name="Right">The build side.</param>
internal sealed record JoinTree(ulong Inputs, double Rows, double RowBytes, double Cost, JoinTree? Left = null, JoinTree? Right = null)
{
    public double Bytes => Rows * RowBytes;
}

/// <summary>What a join costs: building a table of one side, probing it with the other, the result, and a shuffle unless it is broadcast.</summary>
internal sealed class CostModel
{
    private const double BuildCost = 3;
    private const double ShuffleCost = 2;

    /// <summary>Copying this many bytes costs as much as a probe.</summary>
    private const double BytesForEachProbe = 32;

    /// <summary>Estimates are rough, so the sides stay as they were written unless the left one is this many times smaller.</summary>
    private const double SwapRatio = 2;

    private readonly QueryGraph _graph;
    private readonly double _broadcastBytes;
    private readonly ulong _dependent;
    private readonly ulong _hinted;

    /// <summary>The pairs of inputs that are both partitioned by a key that they are joined on.</summary>
    private readonly HashSet<ulong> _together = [];

    public CostModel(QueryGraph graph, CardinalityEstimator estimator, double broadcastBytes)
    {
        (_graph, _broadcastBytes) = (graph, broadcastBytes);
        foreach ((int index, JoinInput input) in graph.Inputs.Index())
        {
            Estimate rows = estimator.Of(input.Node);
            _dependent |= input.Dependent is null ? 0 : 1UL << index;
            _hinted |= HintNode.AsksForBroadcast(input.Node) ? 1UL << index : 0;
            Leaves.Add(
                new JoinTree(1UL << index, rows.Rows, Math.Max(1, input.Columns.Bindings.Sum(binding => rows[binding.From].Bytes)), 0)
            );
        }

        _together.UnionWith(
            graph
                .Edges.Where(edge => IsPartitionedBy(edge.Left) && IsPartitionedBy(edge.Right))
                .Select(edge => edge.Left.Inputs | edge.Right.Inputs)
        );
    }

    public List<JoinTree> Leaves { get; } = [];

    /// <summary>The join that a tree is the right side of, if it is a dependent input alone.</summary>
    public DependentJoin? DependentOf(JoinTree tree) =>
        tree.Left is null && (tree.Inputs & _dependent) != 0 ? _graph.Inputs[BitOperations.Log2(tree.Inputs)].Dependent : null;

    /// <summary>The rows of the join of two trees. A dependent input is the second.</summary>
    public double Rows(JoinTree first, JoinTree second)
    {
        ulong both = first.Inputs | second.Inputs;
        double rows =
            first.Rows
            * (
                DependentOf(second)?.Factor
                ?? second.Rows
                    * Selectivity.OfKeys(
                        _graph.Between(first.Inputs, second.Inputs).Select(edge => (edge.Left.Estimate, edge.Right.Estimate))
                    )
            );
        foreach (JoinFilter filter in _graph.Filters)
        {
            rows *=
                (filter.Inputs & ~both) == 0 && (filter.Inputs & first.Inputs) != 0 && (filter.Inputs & second.Inputs) != 0
                    ? filter.Share
                    : 1;
        }

        return Math.Clamp(rows, 1, 1e30);
    }

    /// <summary>Whether the second is the better probe side.</summary>
    public bool Swaps(JoinTree first, JoinTree second) =>
        DependentOf(second) is null && !IsHinted(second) && (IsHinted(first) || SwapRatio * first.Bytes < second.Bytes);

    public double Cost(JoinTree left, JoinTree right, double rows)
    {
        static double Copy(double rows, double rowBytes) => rows * (1 + (rowBytes / BytesForEachProbe));
        double cost = left.Rows + (BuildCost * Copy(right.Rows, right.RowBytes)) + Copy(rows, left.RowBytes + right.RowBytes);
        bool shuffles =
            !IsHinted(right)
            && right.Bytes > _broadcastBytes
            && !(left.Left is null && right.Left is null && _together.Contains(left.Inputs | right.Inputs));
        return left.Cost
            + right.Cost
            + cost
            + (shuffles ? ShuffleCost * (Copy(left.Rows, left.RowBytes) + Copy(right.Rows, right.RowBytes)) : 0);
    }

    public JoinTree Join(JoinTree first, JoinTree second, double rows)
    {
        (JoinTree left, JoinTree right) = Swaps(first, second) ? (second, first) : (first, second);
        return new JoinTree(left.Inputs | right.Inputs, rows, left.RowBytes + right.RowBytes, Cost(left, right, rows), left, right);
    }

    private bool IsPartitionedBy(JoinKey key)
    {
        JoinInput input = _graph.Inputs[BitOperations.Log2(key.Inputs)];
        return CardinalityEstimator.PartitionKeyOf(input.Node) is { } column
            && input.Columns.Bindings.Exists(binding => binding.To == key.Value && binding.From == column);
    }

    private bool IsHinted(JoinTree tree) => tree.Left is null && (tree.Inputs & _hinted) != 0;
}
