using System.Linq.Expressions;

namespace DryadNet.Tests.RandomQueries;

internal sealed partial class Step<T, TKey, TOut>
{
    public Flow Where() => Keep(_query.Where(Predicate));

    public Flow WhereGuarded() => Keep(_query.Where(x => Number.On(x) % 5 != 0).Where(x => 12 / (Number.On(x) % 5) > 3));

    public Flow WhereIndexed() => Keep(InOrder.Where((x, i) => (i + Number.On(x)) % 3 != 0));

    public Flow Select() => Numbers(_query.Select(Number));

    public Flow SelectKey() => Flow.Of(_query.Select(_key), _keyKind, _order);

    public Flow SelectPair() => Flow.Of(_query.Select(x => new Pair<TKey, T>(_key.On(x), x)), Kind.PairOf(_keyKind, _kind), _order);

    public Flow SelectIndexed() => Tagged(InOrder.Select((x, i) => new Pair<T, int>(x, i)));

    public Flow SelectMany() =>
        Pick(
            () => Keep(_query.SelectMany(x => Enumerable.Repeat(x, Math.Abs(Number.On(x) % 3)))),
            () => Tagged(_query.SelectMany(x => new[] { 1, Number.On(x) }, (x, n) => new Pair<T, int>(x, n))),
            () => Tagged(InOrder.SelectMany((x, i) => Enumerable.Range(i, i % 3), (x, n) => new Pair<T, int>(x, n)))
        );

    public Flow Cast() =>
        Pick(
            () => Keep(_query.Cast<object>().Cast<T>()),
            () => Keep(_query.Select(x => Number.On(x) % 4 == 0 ? (object)'c' : x).OfType<T>())
        );

    public Flow Take() =>
        Pick(
            () => Keep(InOrder.Take(_count)),
            () => Keep(InOrder.TakeLast(_count)),
            () => Keep(InOrder.Take(new Range(new Index(Math.Abs(_count / 2), Pick(true, false)), new Index(_modulus, Pick(true, false)))))
        );

    public Flow Skip() => Pick(() => Keep(InOrder.Skip(_count / 2)), () => Keep(InOrder.SkipLast(_count / 2)));

    public Flow While() =>
        Pick(
            () => Keep(InOrder.TakeWhile(x => Number.On(x) != _count)),
            () => Keep(InOrder.TakeWhile((x, i) => i < _count || Number.On(x) % 2 == 0)),
            () => Keep(InOrder.SkipWhile(Predicate)),
            () => Keep(InOrder.SkipWhile((x, i) => i < _count / 2 || Number.On(x) % 2 == 0))
        );

    public Flow Reverse() => Flow.Of(_query.Reverse(), _kind, AfterMixing);

    public Flow Index() => Tagged(InOrder.Index().Select(p => new Pair<T, int>(p.Item, p.Index)));

    public Flow Chunk() =>
        Tagged(InOrder.Chunk(Math.Abs(_count % 5) + 1).Select(c => new Pair<T, int>(c[c.Length - 1], c.Sum(x => Number.On(x)))));

    public Flow Zip() =>
        Pick(
            () => Flow.Of(InOrder.Zip(Other(_outKind), (a, b) => new Pair<T, TOut>(a, b)), Kind.PairOf(_kind, _outKind), AfterMixing),
            () => Tagged(InOrder.Zip(InOrder.Skip(1)).Select(p => new Pair<T, int>(p.First, Number.On(p.Second))), AfterMixing),
            () =>
                Tagged(
                    InOrder.Zip(Other(Kinds.Int), InOrder.Reverse()).Select(p => new Pair<T, int>(p.Third, p.Second + Number.On(p.First))),
                    AfterMixing
                )
        );

    public Flow Concat() =>
        Flow.Of(
            Pick<Func<IQueryable<T>>>(
                () => _query.Concat(Other(_kind)),
                () => _query.Where(Predicate).Concat(_query),
                () => _query.Concat(_input.Other.Select(_kind.Create).ToList()),
                () => WithElement(nameof(Queryable.Append)),
                () => WithElement(nameof(Queryable.Prepend)),
                () => _query.Where(Predicate).DefaultIfEmpty(_kind.Create(_count))
            )(),
            _kind,
            AfterMixing
        );

    public Flow Shuffle() => Scattered(_query.Shuffle());

    public Flow OrderBy() => Sorted(Pick(true, true, false) ? _query.OrderBy(_key, _comparer) : _query.OrderByDescending(_key, _comparer));

    public Flow ThenBy() =>
        Pick(
            () => Sorted(_query.OrderBy(x => Number.On(x) % 3).ThenByDescending(_key, _comparer)),
            () => Sorted(_query.OrderByDescending(_key, _comparer).ThenBy(Number))
        );

    public Flow OrderElements() =>
        Sorted(Pick(true, false) ? _query.Order(Pick(_kind.Orders)) : _query.OrderDescending(Pick(_kind.Orders)));

    public Flow Top()
    {
        Flow sorted = OrderBy();
        return sorted with { Query = ((IQueryable<T>)sorted.Query).Take(_count) };
    }

    // Queryable.Append and Prepend themselves throw for null and for nullable elements, since their constant has no declared type.
    private IQueryable<T> WithElement(string name) =>
        _query.Provider.CreateQuery<T>(
            Expression.Call(typeof(Queryable), name, [typeof(T)], _query.Expression, Expression.Constant(_kind.Create(_count), typeof(T)))
        );

    /// <summary>A stable sort of an unspecified order leaves ties unspecified, so those are broken.</summary>
    private Flow Sorted(IOrderedQueryable<T> sorted) =>
        Flow.Of(
            _order == Order.Unspecified ? sorted.ThenBy(x => Canonical.Show(x), StringComparer.Ordinal) : sorted,
            _kind,
            _order == Order.Pinned ? Order.Pinned : Order.Sorted
        );
}
