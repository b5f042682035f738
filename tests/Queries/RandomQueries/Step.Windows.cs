namespace DryadNet.Tests.RandomQueries;

internal sealed partial class Step<T, TKey, TOut>
{
    private int Reach => Math.Abs(_count % 5);

    public Flow Window() =>
        Pick(
            () =>
                Tagged(
                    InOrder.Window(_key, w => new Pair<T, int>(w.Current, w.Running.Sum(x => Number.On(x)) % 5003), _equality),
                    AfterHashing
                ),
            () => Flow.Of(InOrder.Window(_key, w => w.Lead(x => x, w.Current, Reach), _equality), _kind, AfterHashing),
            () => Numbers(InOrder.Window(w => w.Lag(x => Number.On(x), -1, Reach) + w.Rows(Reach, 1).Max(x => Number.On(x)))),
            () => Numbers(_query.Window(_key, w => w.All.Count(x => Number.On(x) % 2 == 0), _equality), AfterHashing),
            () => Numbers(InOrder.Window(_key, w => Canonical.Hash(w.Rows(1, Reach - 2)) + (int)w.RowNumber, _equality), AfterHashing)
        );

    public Flow Rank() =>
        Tagged(
            InOrder
                .OrderBy(_key, _comparer)
                .Where(Predicate)
                .Window(x => Number.On(x) % 3, w => new Pair<T, int>(w.Current, (int)((w.Rank * 7) + w.DenseRank) % 5003)),
            _order == Order.Pinned ? _order : Order.Sorted
        );

    public Flow GroupStatistics() =>
        PerKey(
            ForKeys
                .GroupBy(_key, _equality)
                .Select(g => new Pair<TKey, int>(
                    g.Key,
                    (int)(g.Percentile(x => Number.On(x), 0.5) + g.ApproximateDistinctCount(x => Number.On(x) / 2)) % 5003
                ))
        );

    public object? Statistic() =>
        Close(
            () => _query.Percentile(Inlining.Inline((T x) => (int?)Number.On(x)), 0.3),
            () => InOrder.ApproximatePercentile(Inlining.Inline((T x) => (int?)Number.On(x)), 0.8),
            () => _query.ApproximateDistinctCount(Number)
        );
}
