namespace DryadNet.Tests.RandomQueries;

internal sealed partial class Step<T, TKey, TOut>
{
    public Flow Map() =>
        Pick(() => Numbers(_query.Map(Canonical.Hash)), () => Keep(_query.FlatMap(x => Enumerable.Repeat(x, Canonical.Hash(x) % 3))));

    public Flow MapInOtherWays() =>
        Pick(
            () => Numbers(_query.MapAsync(HashLater, Pick(1, 3, 50)), AfterMixing),
            () => Flow.Of(_query.MapBatches(Pick(1, 4, 100), DropSome), _kind, AfterMixing)
        );

    public Flow Sample() => Flow.Of(Pick(InOrder.Sample(0.7, _count), InOrder.SplitSample(0.3, _count).Others), _kind, AfterMixing);

    public Flow Apply() =>
        Pick(
            () => Tagged(InOrder.Apply(all => all.Select((x, i) => new Pair<T, int>(x, i))), AfterMixing),
            () => Flow.Of(_query.Apply(DropSome), _kind, AfterMixing),
            () => Tagged(_query.Apply(Other(Kinds.Int), AddTotal), AfterMixing)
        );

    public Flow ApplyPerPartition() =>
        Pick(
            () => Flow.Of(_query.ApplyPerPartition((part, _) => DropSome(part)), _kind, AfterMixing),
            () =>
                Scattered(
                    InOrder
                        .Select(x => new Pair<int, T>(Number.On(x) % _modulus, x))
                        .ApplyPerPartition(p => p.Left, part => part.DistinctBy(p => p.Left).Select(p => p.Right))
                )
        );

    public Flow Fork()
    {
        (IQueryable<T> kept, IQueryable<int> hashes) = _query.Named("forked").Fork<T, T, int>(Split);
        return Flow.Of(kept.Concat(hashes.Select(_kind.Make)), _kind, AfterMixing);
    }

    public Flow SlidingWindow() => Numbers(InOrder.SlidingWindow(Math.Abs(_count % 4) + 1, window => Canonical.Hash(window)), AfterMixing);

    public Flow MapReduce() =>
        PerKey(
            ForKeys.MapReduce(
                x => new[] { x, x },
                _key,
                g => new[] { new Pair<TKey, int>(g.Key, g.Sum(x => Number.On(x)) % 5003) },
                _equality
            )
        );

    public Flow FoldBy() =>
        PerKey(
            InOrder
                .FoldBy(_key, () => new List<T>(), Add, Merge, _equality)
                .Select(p => new Pair<TKey, int>(p.Key, Canonical.Hash(p.Value)))
        );

    public Flow Partition() =>
        Pick(
            () => Scattered(_query.HashPartition(_key, Pick<int?>(null, 1, 3, 3), _equality)),
            () => Scattered(_query.RangePartition(_key, Pick<int?>(null, 1, 3), _comparer)),
            () =>
                Scattered(
                    _query.RangePartitionAt(_key, [.. new[] { 1, 4, _modulus / 2 }.Select(_keyKind.Create).Order(_comparer)], _comparer)
                ),
            () => Scattered(_query.RoundRobinPartition(Pick(1, 4)))
        );

    /// <summary>Equal keys keep their relative order, so the first of each is specified.</summary>
    public Flow PartitionThenFirst() =>
        Scattered(InOrder.HashPartition(_key, 3, _equality).GroupBy(_key, _equality).Select(g => g.First()));

    public Flow Assume() =>
        Pick(
            () => Scattered(_query.HashPartition(_key, 3, _equality).Map(x => x).AssumePartitionedBy(_key, _equality)),
            () => Flow.Of(InOrder.OrderBy(_key, _comparer).Map(x => x).AssumeOrderedBy(_key, _comparer), _kind, AfterMixing)
        );

    public Flow AsOrdered() => Flow.Of(InOrder.Named("before").AsOrdered().Named("after"), _kind, Order.Pinned);

    public Flow AsUnordered() => Scattered(_query.AsUnordered());

    public Flow Materialize() => Flow.Of(_query.Materialize(), _kind, _order);

    public Flow DoWhile() =>
        Flow.Of(
            _query.DoWhile(round => round.Where(Predicate).Inline().Reverse(), (_, after) => after.Any(), maxRounds: Pick(1, 3)),
            _kind,
            _order == Order.Unspecified ? _order : Order.Specified
        );

    public Flow Store() => Flow.Of(_sources.Stored(_query), _kind, _order <= Order.Mixed ? Order.Unspecified : Order.Specified);

    private static async ValueTask<int> HashLater(T element, CancellationToken token)
    {
        await Task.Yield();
        return Canonical.Hash(element);
    }

    [Homomorphic]
    private static IEnumerable<T> DropSome(IEnumerable<T> elements) => elements.Where(x => Canonical.Hash(x) % 4 != 0);

    [Homomorphic]
    private static IEnumerable<Pair<T, int>> AddTotal(IEnumerable<T> elements, IEnumerable<int> other)
    {
        int total = Canonical.Hash(other.ToList());
        return elements.Select(x => new Pair<T, int>(x, total));
    }

    [Homomorphic]
    private static IEnumerable<ForkItem<T, int>> Split(IEnumerable<T> elements) =>
        elements.Select(x => Canonical.Hash(x) % 2 == 0 ? ForkItem<T, int>.First(x) : ForkItem<T, int>.Second(Canonical.Hash(x)));

    private static List<T> Add(List<T> list, T element)
    {
        list.Add(element);
        return list;
    }

    private static List<T> Merge(List<T> first, List<T> second)
    {
        first.AddRange(second);
        return first;
    }
}
