using System.Runtime.CompilerServices;

namespace DryadNet.Planner.Rules;

/// <summary>
/// Sends a filter of the keys of a join's smaller side down its larger one, through joins and groupings, as far as the scan.
/// <code>
/// query:   parts.Where(p => p.Size == 7).Select(p => items.Where(i => i.Part == p.Id).Sum(i => i.Count))
/// before:  (filter parts) left join (aggregate items by Part)
/// after:   (filter parts) left join (aggregate (items whose Part may be an Id of those parts) by Part)
/// </code>
/// It works from the outputs down, so that a side that one filter has thinned out can in turn send its keys to another.
/// </summary>
internal sealed partial class SendKeyFilters(PlanGraph graph, CardinalityEstimator estimator, long mostBytes)
{
    /// <summary>A filter is sent if it is expected to let at most this share of the rows pass.</summary>
    private const double LargestShare = 0.4;

    /// <summary>The rows that it is tested on must be this many times those that it is made of, which every process reads.</summary>
    private const double LeastRatio = 2;

    /// <summary>Fewer rows are not worth a filter, unless partitions are so small that they fill several.</summary>
    private const double LeastRows = 8192;

    private readonly Dictionary<PlanNode, PlanNode> _done = PlanGraph.NewMap<PlanNode>();
    private readonly NullChecks _nulls = new();

    public static PlanGraph Apply(PlanGraph graph, CardinalityEstimator estimator, long mostBytes) =>
        graph.Nodes.Exists(node => node is JoinNode)
            ? new([.. graph.Roots.Select(new SendKeyFilters(graph, estimator, mostBytes).Visit)])
            : graph;

    private PlanNode Visit(PlanNode node)
    {
        RuntimeHelpers.EnsureSufficientExecutionStack();
        if (!_done.TryGetValue(node, out PlanNode? result))
        {
            PlanNode[] inputs = node is JoinNode { Kind: not JoinKind.Full } join ? Send(join) : [.. node.Inputs.Select(Visit)];
            result = _done[node] = estimator.Label(node.WithInputs(inputs), estimator.Of(node));
            _done[result] = result;
        }

        return result;
    }

    private PlanNode[] Send(JoinNode join)
    {
        // A right row without a partner is never wanted. A left one is, in a left, anti or mark join.
        bool fromLeft = join.Kind.KeepsUnmatched() || estimator.Of(join.Left.Input).Rows < estimator.Of(join.Right.Input).Rows;
        (JoinSide sender, JoinSide to) = fromLeft ? (join.Left, join.Right) : (join.Right, join.Left);
        PlanNode side = Visit(sender.Input);
        PlanNode target = Visit(Filtered(to, sender with { Input = side }, join.Origin) ?? to.Input);
        return fromLeft ? [side, target] : [target, side];
    }

    /// <summary>One side's input with a filter of the other's keys, or null if that is not worth it.</summary>
    private PlanNode? Filtered(JoinSide to, JoinSide sender, string origin, PlanNode? caught = null)
    {
        Estimate keys = estimator.Of(sender.Input),
            rows = estimator.Of(to.Input);
        Filter? best = to
            .Keys.Zip(sender.Keys)
            .Where(pair => pair.First.Comparer is null && Effects.IsBuiltIn(pair.First.Column.Type))
            .Select(pair => new Filter(
                pair.First.Column,
                sender.Input,
                pair.Second.Column,
                Selectivity.OfMembership(rows[pair.First.Column], keys[pair.Second.Column], keys.Rows),
                origin,
                caught
            ))
            .MinBy(filter => filter.Share);
        bool isWorthIt = best is { Share: <= LargestShare } && !keys.IsGuess && 2 * BloomFilter.BytesForEachKey * keys.Rows <= mostBytes;
        return isWorthIt ? Place(to.Input, best!) : null;
    }

    /// <summary>The node with the filter as far down as it goes, or null if it meets too few rows anywhere.</summary>
    private PlanNode? Place(PlanNode node, Filter filter)
    {
        RuntimeHelpers.EnsureSufficientExecutionStack();
        Estimate rows = estimator.Of(node);
        PlanNode? filtered = graph.IsShared(node) || _done.ContainsKey(node) ? null : Sink(node, filter);
        if (
            filtered is null
            && rows.Rows >= Math.Max(Math.Min(LeastRows, mostBytes), LeastRatio * estimator.Of(filter.Side).Rows)
            && !rows.IsGuess
        )
        {
            filtered = new KeyFilterNode(node, filter.Key, filter.Side, filter.SideKey)
            {
                MostBytes = mostBytes,
                Caught = filter.Caught,
                Origin = filter.Origin,
            };
        }

        return filtered is null ? null : estimator.Label(filtered, rows with { Rows = Math.Max(1, rows.Rows * filter.Share) });
    }

    /// <summary>Estimates decide whether there is a filter, so it passes nothing whose exception or effect it would hide.</summary>
    private PlanNode? Sink(PlanNode node, Filter filter)
    {
        bool IsHarmless(Expression value) => Effects.IsPure(value) && !_nulls.MayThrow(value, node.Inputs[0]);
        bool passes = node switch
        {
            ComputeNode or FilterNode { Skips: null } or PositionNode or AttachNode or EndingNode or KeyFilterNode => node is RowNode row
                && !row.Defines.Contains(filter.Key)
                && row.Expressions.All(IsHarmless),
            SortNode sort => sort.Limit is null,
            AggregateNode aggregate => aggregate.Keys.Any(key => key.Column == filter.Key && key.Comparer is null)
                && aggregate.Aggregations.All(aggregation =>
                    aggregation.Expressions.All(value => aggregation.IsGuarded ? Effects.IsPure(value) : IsHarmless(value))
                ),
            _ => false,
        };
        return node is JoinNode { Kind: not JoinKind.Full } join ? Sink(join, filter)
            : passes && Place(node.Inputs[0], filter) is { } input ? node.WithInputs([input, .. node.Inputs.Skip(1)])
            : null;
    }

    private PlanNode? Sink(JoinNode join, Filter filter)
    {
        static Column? Partner(JoinSide side, Column? column, JoinSide other) =>
            side
                .Keys.Zip(other.Keys)
                .Where(pair => pair.First.Column == column && pair.First.Comparer is null)
                .Select(pair => pair.Second.Column)
                .FirstOrDefault();

        Column? left = join.Left.SourceOf(filter.Key),
            right = join.Kind == JoinKind.Inner ? join.Right.SourceOf(filter.Key) : null;
        (left, right) = (left ?? Partner(join.Right, right, join.Left), right ?? Partner(join.Left, left, join.Right));
        PlanNode? Into(JoinSide side, Column? key) => key is null ? null : Place(side.Input, filter with { Key = key });
        return (Into(join.Left, left), Into(join.Right, right)) switch
        {
            (null, null) => null,
            var (first, second) => join.WithInputs([first ?? join.Left.Input, second ?? join.Right.Input]),
        };
    }

    private sealed record Filter(Column Key, PlanNode Side, Column SideKey, double Share, string Origin, PlanNode? Caught);
}
