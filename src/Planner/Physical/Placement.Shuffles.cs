using DryadNet.Storage;

namespace DryadNet.Planner.Physical;

internal sealed partial class Placement
{
    private const long FewRows = 10_000;
    private const long AssumedRowBytes = 64;

    protected override PlanNode Visit(RepartitionNode repartition)
    {
        Shuffle shuffle = repartition.Shuffle;
        Properties known = PropertiesOf(repartition.Input);
        if (
            Optimizes
            && shuffle is HashShuffle wanted
            && known.Distribution is { Hash: { } group } there
            && there.Keys.Count == wanted.Keys.Count
            && there.Keys.Zip(wanted.Keys).All(pair => pair.First.SameAs(pair.Second))
            && _commitments.TryJoin(group, wanted.Group)
        )
        {
            _commitments.RelyOn(there);
            return repartition.Input;
        }

        if (
            Optimizes
            && shuffle is RangeShuffle { Group.Count: null } range
            && known.Ranges.Count == range.Keys.Count
            && Properties.StartsWith(known.Ranges, range.Keys)
        )
        {
            return repartition.Input;
        }

        if (
            Optimizes
            && shuffle is DirectedShuffle { Cuts: { } cuts, Ranges: [var by] }
            && known.Distribution?.Cuts == cuts
            && known.Distribution.Keys[0].Column == by.Column
        )
        {
            return repartition.Input;
        }

        PlanNode shuffled = Shuffled(repartition.Input, shuffle);
        return With(shuffled with { Origin = repartition.Origin }, PropertiesOf(shuffled));
    }

    protected override PlanNode Visit(SortNode sort)
    {
        Properties known = PropertiesOf(sort.Input);
        if (Optimizes && Properties.StartsWith(known.GlobalOrder, sort.Keys))
        {
            return sort.Input;
        }

        PartitionSortNode Local(PlanNode rows) =>
            new(rows, sort.Keys, sort.Limit) { Origin = sort.Origin, EstimatedRows = sort.EstimatedRows };
        PlanNode input = sort.Input;
        bool isInRanges = known.IsSingle || (Optimizes && Properties.StartsWith(sort.Keys, known.Ranges));
        if (sort.Within is { } keys)
        {
            input = Together(input, keys);
        }
        else if (sort.Limit is not null && !known.IsSingle)
        {
            input = Gather(With(Local(input), Properties.Unknown));
        }
        else if (!isInRanges && sort.RestoresOrder && AreFew(_logical!))
        {
            input = Gather(input);
        }
        else if (!isInRanges && !sort.IsLocal)
        {
            input = Shuffled(
                input,
                sort.Together is null
                    ? new RangeShuffle(sort.Keys, new ShuffleGroup(), new Freedom())
                    : new RangeShuffle([new SortKey(sort.Together)], new ShuffleGroup())
            );
        }

        return With(
            Local(input),
            PropertiesOf(input) with
            {
                Order = sort.Keys,
                IsOrderGlobal = sort.Within is null && (!sort.IsLocal || sort.Together is not null),
            }
        );
    }

    /// <summary>Whether a node is certain to have so few rows that one vertex sorts them sooner than ranges could be chosen.</summary>
    private bool AreFew(PlanNode logical) =>
        Optimizes && RowCounts.Most(logical) <= Math.Min(FewRows, options.BroadcastBytes / AssumedRowBytes);

    /// <summary>A shuffle. Consumers take producers in order, so each partition of it keeps an order that the whole input had.</summary>
    private PlanNode Shuffled(PlanNode input, Shuffle shuffle, Freedom? freedom = null)
    {
        IReadOnlyList<SortKey> order = PropertiesOf(input).GlobalOrder;
        IReadOnlyList<SortKey> ranges = shuffle is RangeShuffle sampled ? sampled.Keys : (shuffle as DirectedShuffle)?.Ranges ?? [];
        freedom ??= (shuffle as RangeShuffle)?.SplitsTies;
        KeyColumn?[] together = [.. ranges.Select(key => key.Equality)];
        return Exchange(
            shuffle is RangeShuffle ? Repeatable(input) : input,
            shuffle,
            new Properties
            {
                IsSingle = _commitments.RootOf(shuffle.Group).Count == 1,
                Distribution =
                    shuffle is HashShuffle hash ? new Distribution(hash.Keys, hash.Group, freedom)
                    : together.Length > 0 && !together.Contains(null)
                        ? new Distribution(together!, null, freedom) { Cuts = (shuffle as DirectedShuffle)?.Cuts }
                    : null,
                Order = order,
                IsOrderGlobal = Properties.StartsWith(order, ranges),
                Ranges = freedom is null ? ranges : [],
            }
        );
    }

    /// <summary>Rows that can be read once for a sample and again for the shuffle, without running the user's code twice.</summary>
    private PlanNode Repeatable(PlanNode node) =>
        Below(
            node,
            step =>
                step is HintNode or EvaluateNode or KeyHashNode or PositionNode or NumberNode
                || (step is ComputeNode compute && Effects.IsPure(compute.Value))
        )
            is var source
        && (
            IsStored(source)
            || (
                Optimizes
                && source is ScanNode { Source.CanSample: true }
                && Below(node, step => step is HintNode or EvaluateNode or KeyHashNode or ComputeNode) is ScanNode
            )
        )
            ? node
            : Store(node);
}
