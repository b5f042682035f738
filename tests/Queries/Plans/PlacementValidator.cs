using System.Linq.Expressions;
using DryadNet.Planner.Physical;
using DryadNet.Planner.Plan;
using DryadNet.Vertex;

namespace DryadNet.Tests.Plans;

/// <summary>
/// Checks that each node of a physical plan gets its rows partitioned and sorted as it needs them. It works out how the rows lie by
/// itself, from the exchanges and sorts that are in the plan, and takes nothing from the planner's own bookkeeping.
/// </summary>
internal static class PlacementValidator
{
    public static void Check(PlanGraph graph)
    {
        Dictionary<PlanNode, Layout> layouts = PlanGraph.NewMap<Layout>();
        foreach (PlanNode node in graph.Nodes)
        {
            layouts[node] = LayoutOf(node, [.. node.Inputs.Select(input => layouts[input])]);
        }
    }

    private static Layout LayoutOf(PlanNode node, Layout[] inputs) =>
        node switch
        {
            UploadNode upload => new() { IsSingle = upload.Partitions == 1 },
            TableNode { Properties: var stored } => new()
            {
                IsSingle = stored.IsSingle,
                Keys = stored.Distribution?.Keys,
                Placing = (object)stored.Distribution?.Hash ?? stored.Distribution?.Cuts,
                IsInRanges = stored.Ranges.Count > 0 || stored.Distribution?.Cuts is not null,
                Orders = [new(stored.Order, stored.IsOrderGlobal)],
            },
            ScanNode or ConcatNode => new(),
            GatherNode => new() { IsSingle = true, Orders = inputs[0].GlobalOrders },
            HintNode hint => inputs[0] with
            {
                Keys = hint.Distribution?.Keys ?? inputs[0].Keys,
                Placing = hint.Distribution is { } given ? (object)given.Hash ?? given.Cuts : inputs[0].Placing,
                IsInRanges = inputs[0].IsInRanges || hint.Distribution?.Cuts is not null,
                Orders = [.. inputs[0].Orders, new(hint.Order ?? [], IsGlobal: true)],
            },
            NumberNode number => Numbered(inputs[0], number.Index),
            PositionNode mark => Numbered(inputs[0], mark.Position) with { IsInRanges = true },
            ExchangeNode { Destination: Shuffle shuffle } => Shuffled(inputs[0], shuffle),
            PartitionSortNode sort => inputs[0] with { Orders = [new(sort.Keys, inputs[0].IsInRanges)] },
            PartitionAggregateNode aggregate => Aggregated(aggregate, inputs[0]),
            PartitionJoinNode join => Joined(join, inputs[0], inputs[1]),
            PartitionWindowNode window => Windowed(window, inputs[0]),
            WindowEdgesNode => new(),
            ApplyNode apply => Applied(apply, inputs[0]),
            _ => Passed(node, inputs),
        };

    private static Layout Numbered(Layout input, ParameterExpression number) =>
        input with
        {
            Orders = [.. input.Orders, new([new SortKey(number)], IsGlobal: true)],
        };

    private static Layout Passed(PlanNode node, Layout[] inputs)
    {
        Assert.True(inputs.Skip(1).All(side => side.IsSingle), $"A side input of {node} is not gathered.");
        return inputs[0];
    }

    private static Layout Shuffled(Layout input, Shuffle shuffle)
    {
        KeyColumn[] ranges =
        [
            .. ((shuffle as RangeShuffle)?.Keys ?? (shuffle as DirectedShuffle)?.Ranges ?? []).Select(key => key.Equality),
        ];
        return new()
        {
            IsSingle = shuffle.Group.Count == 1,
            Keys = shuffle switch
            {
                HashShuffle hash => hash.Keys,
                RangeShuffle { SplitsTies: not null } => null,
                _ => ranges.Length > 0 && !ranges.Contains(null) ? ranges : null,
            },
            Placing = shuffle is HashShuffle ? shuffle.Group : (shuffle as DirectedShuffle)?.Cuts,
            IsInRanges = ranges.Length > 0,
            Orders = [.. input.GlobalOrders.Select(order => order with { IsGlobal = ranges.Length > 0 })],
        };
    }

    private static Layout Aggregated(PartitionAggregateNode aggregate, Layout input)
    {
        Assert.True(
            aggregate.Phase == AggregatePhase.Partial || input.KeepsTogether(aggregate.Keys),
            $"The groups of {aggregate} may be split."
        );
        Assert.True(aggregate.Runs is null || input.IsSortedBy(aggregate.Runs), $"{aggregate} streams rows that are not sorted.");
        return input with { Orders = aggregate.Runs is null ? [] : input.Orders };
    }

    private static Layout Windowed(PartitionWindowNode window, Layout input)
    {
        IReadOnlyList<KeyColumn> keys = window.Functions.Keys;
        Assert.True(window.Edges is not null || input.KeepsTogether(keys), $"The windows of {window} may be split.");
        Assert.True(
            keys.Count == 0
                || (window.Edges is null ? input.Orders : input.GlobalOrders).Any(order =>
                    keys.All(key => order.Keys.Take(keys.Count + 1).Any(sorted => sorted.Column == key.Column))
                ),
            $"{window} reads rows that are not sorted by its keys."
        );
        return window.Edges is null ? input : new() { Orders = input.GlobalOrders };
    }

    private static Layout Applied(ApplyNode apply, Layout input)
    {
        Assert.True(apply.Together is null || input.KeepsTogether(apply.Together), $"The keys of {apply} may be split.");
        return new() { IsSingle = input.IsSingle };
    }

    private static Layout Joined(PartitionJoinNode join, Layout left, Layout right)
    {
        int[] Places(JoinSide side, IEnumerable<ParameterExpression> columns) =>
            [.. columns.Select(column => side.Keys.ToList().FindIndex(key => key.Column == column))];
        bool PairUp(IEnumerable<ParameterExpression> lefts, IEnumerable<ParameterExpression> rights) =>
            lefts.Count() == rights.Count()
            && lefts
                .Zip(rights)
                .All(pair => join.Left.Keys.Zip(join.Right.Keys).Any(keys => (keys.First.Column, keys.Second.Column) == pair));
        bool arePlacedAlike = (left.Placing, right.Placing) switch
        {
            (ShuffleGroup a, ShuffleGroup b) => a == b || (a.Count is not null && a.Count == b.Count),
            (RangeCuts a, RangeCuts b) => a == b,
            _ => false,
        };
        Assert.True(
            join.IsBroadcast
                ? right.IsSingle && !join.BuildsLeft
                : (left.IsSingle && right.IsSingle)
                    || (arePlacedAlike && PairUp(left.Keys.Select(key => key.Column), right.Keys.Select(key => key.Column))),
            $"The partners of {join} may not meet."
        );
        Assert.True(
            join.MergeOrder is not { } order
                || (
                    left.IsSortedBy(order)
                    && right.Orders.Any(other =>
                        PairUp(order.Select(key => key.Column), other.Keys.Take(order.Count).Select(key => key.Column))
                    )
                ),
            $"{join} merges rows that are not sorted."
        );

        if (join.Kind == JoinKind.Full)
        {
            Assert.True(join is { IsBroadcast: false, Freedom: null, MergeOrder: null }, $"{join} may yield a right row more than once.");
            return new() { IsSingle = left.IsSingle };
        }

        // The job manager may broadcast a side of a free join, and leave the other where it was.
        ParameterExpression After(ParameterExpression column) =>
            join.Left.Bindings.FirstOrDefault(binding => binding.From == column)?.To ?? (
                join.Kind == JoinKind.Inner && Places(join.Left, [column]) is [>= 0 and var place]
                    ? join.Right.Bindings.FirstOrDefault(binding => binding.From == join.Right.Keys[place].Column)?.To
                    : null
            );
        SortKey[] Renamed(IEnumerable<SortKey> keys) =>
            [.. keys.TakeWhile(key => After(key.Column) is not null).Select(key => key with { Column = After(key.Column) })];
        bool keepsPlaces = join.Freedom is null && left.Keys?.All(key => After(key.Column) is not null) == true;
        return left with
        {
            Keys = keepsPlaces ? [.. left.Keys.Select(key => key with { Column = After(key.Column) })] : null,
            Placing = keepsPlaces ? left.Placing : null,
            Orders = join.MergeOrder is null ? [] : [.. left.Orders.Select(order => order with { Keys = Renamed(order.Keys) })],
        };
    }

    /// <param name="Keys">The order within each partition.</param>
    /// <param name="IsGlobal">Whether it also holds from each partition to the next.</param>
    private sealed record Sorting(IReadOnlyList<SortKey> Keys, bool IsGlobal);

    private sealed record Layout
    {
        public bool IsSingle { get; init; }

        /// <summary>Rows that are equal in these share a partition.</summary>
        public IReadOnlyList<KeyColumn> Keys { get; init; }

        /// <summary>The hash or the boundaries that chose the partition.</summary>
        public object Placing { get; init; }

        public bool IsInRanges { get; init; }

        public Sorting[] Orders { get; init; } = [];

        public Sorting[] GlobalOrders => [.. Orders.Where(order => order.IsGlobal || IsSingle)];

        public bool IsSortedBy(IReadOnlyList<SortKey> keys) => Orders.Any(order => Properties.StartsWith(order.Keys, keys));

        public bool KeepsTogether(IReadOnlyList<KeyColumn> keys) => IsSingle || Keys?.All(key => keys.Any(key.SameAs)) == true;
    }
}
