namespace DryadNet.Tests.RandomQueries;

internal sealed partial class Step<T, TKey, TOut>
{
    public Flow Distinct() =>
        Pick(
            () => Hashed(ForSets.Distinct()),
            () => Hashed(InOrder.Distinct(Pick(_kind.Equalities))),
            () => Hashed(InOrder.DistinctBy(_key, _equality))
        );

    public Flow Sets() =>
        Pick(
            () => Hashed(ForSets.Union(Other(_kind))),
            () => Hashed(ForSets.Intersect(Other(_kind))),
            () => Hashed(ForSets.Except(Other(_kind))),
            () => Hashed(InOrder.Except(_query.Where(Predicate), Pick(_kind.Equalities)))
        );

    public Flow SetsBy() =>
        Pick(
            () => Hashed(InOrder.UnionBy(Other(_kind), _key, _equality)),
            () => Hashed(InOrder.IntersectBy(Other(_keyKind), _key, _equality)),
            () => Hashed(InOrder.ExceptBy(Other(_keyKind), _key, _equality))
        );

    public Flow GroupAndAggregate() =>
        Pick(
            () => PerKey(ForKeys.GroupBy(_key, _equality).Select(g => new Pair<TKey, int>(g.Key, g.Count()))),
            () => PerKey(ForKeys.GroupBy(_key, Number, (k, g) => new Pair<TKey, int>(k, g.Sum() + g.Min() - g.Max()), _equality)),
            () => PerKey(ForKeys.GroupBy(_key, _equality).Select(g => new Pair<TKey, int>(g.Key, (int)(g.Average(x => Number.On(x)) * 8)))),
            () =>
                PerKey(
                    ForKeys
                        .GroupBy(_key, Number, _equality)
                        .Where(g => g.Count() > 1)
                        .Select(g => new Pair<TKey, int>(g.Key, g.Distinct().Count()))
                ),
            () =>
                PerKey(
                    ForKeys
                        .GroupBy(_key, Number, _equality)
                        .Select(g => new Pair<TKey, int>(
                            g.Key,
                            g.Any(n => n % 2 == 0) ? g.Where(n => n % 2 == 0).Max()
                                : g.All(n => n > 2) ? -1
                                : g.Count(n => n < 0)
                        ))
                ),
            () =>
                Numbers(
                    _query.GroupBy(_key, _equality).Select(g => (int)g.Sum(x => Number.On(x) * 0.5m) + (int)g.LongCount()),
                    AfterHashing
                )
        );

    public Flow GroupAndChoose() =>
        Pick(
            () => Hashed(InOrder.GroupBy(_key, _equality).Select(g => g.First())),
            () => Hashed(InOrder.GroupBy(_key, _equality).Select(g => g.Last())),
            () => Hashed(InOrder.GroupBy(_key, _equality).Select(g => g.MaxBy(x => Number.On(x) % 3))),
            () => Hashed(InOrder.GroupBy(_key, _equality).Select(g => g.OrderBy(x => Number.On(x) % 4).First())),
            () => PerKey(InOrder.GroupBy(_key, _equality).Select(g => new Pair<TKey, int>(g.Key, Canonical.Hash(g)))),
            () =>
                PerKey(
                    InOrder
                        .GroupBy(_key, Number, _equality)
                        .Select(g => new Pair<TKey, int>(g.Key, g.Aggregate(1, (a, n) => ((a * 7) + n) % 5003)))
                )
        );

    public Flow GroupAndFlatten() =>
        Pick(
            () => Hashed(_query.GroupBy(_key, _equality).SelectMany(g => g)),
            () => Hashed(InOrder.GroupBy(_key, _equality).SelectMany(g => g.OrderByDescending(x => Number.On(x)).Take(2))),
            () => Tagged(_query.GroupBy(_key, _equality).SelectMany(g => g, (g, x) => new Pair<T, int>(x, g.Count())), AfterHashing)
        );

    /// <summary>The groups themselves pass through other operators before anything is asked of them.</summary>
    public Flow GroupAndCarry()
    {
        IQueryable<IGrouping<TKey, T>> groups = InOrder.GroupBy(_key, _equality);
        groups = Pick(
            groups.OrderBy(g => g.Count()).Skip(1),
            groups.Concat(groups.Where(g => g.Any(x => Number.On(x) > _count))),
            groups.DistinctBy(g => g.Sum(x => Number.On(x)) % 4),
            groups.GroupBy(g => g.Count() % 3).Select(outer => outer.Last()),
            Keyed().Join(groups, p => p.Left, g => g.Key, (p, g) => g, _equality),
            Keyed().LeftJoin(groups, p => p.Left, g => g.Key, (p, g) => g, _equality).Where(g => g != null)
        );
        return Tagged(groups.Select(g => new Pair<T, int>(g.Last(), g.Count() + _keyKind.Number.On(g.Key))), Order.Mixed);
    }

    /// <summary>The missing side of an outer join stays in the elements, for later operators to meet.</summary>
    public Flow OuterJoinAndCarry()
    {
        var optional = new Kind<Pair<TKey, int>>(
            n => n == 1 ? null : new Pair<TKey, int>(_keyKind.Make.On(n), n),
            p => p == null ? 1 : p.Right
        )
        {
            IsExact = _keyKind.IsExact,
        };
        return Flow.Of(
            _query.LeftJoin(Keyed(), _key, p => p.Left, (x, p) => new Pair<T, Pair<TKey, int>>(x, p), _equality),
            Kind.PairOf(_kind, optional),
            AfterHashing
        );
    }

    // LINQ's CountBy and AggregateBy throw for a null key.
    public Flow CountBy() =>
        PerKey(ForKeys.Where(x => _key.On(x) != null).CountBy(_key, _equality).Select(p => new Pair<TKey, int>(p.Key, p.Value)));

    public Flow AggregateBy() =>
        PerKey(
            InOrder
                .Where(x => _key.On(x) != null)
                .AggregateBy(_key, _count, (a, x) => ((a * 7) + Number.On(x)) % 5003, _equality)
                .Select(p => new Pair<TKey, int>(p.Key, p.Value))
        );

    public Flow Join() =>
        Pick(
            () => Tagged(_query.Join(Keyed(), _key, p => p.Left, (x, p) => new Pair<T, int>(x, p.Right), _equality), AfterHashing),
            () =>
                Tagged(
                    _query.Join(Keyed(), _key, p => p.Left, (x, p) => new Pair<T, int>(x, p.Right), _equality).Where(p => p.Right % 3 != 1),
                    AfterHashing
                ),
            () =>
                Tagged(
                    _query.Join(
                        _query.GroupBy(_key, _equality).Select(g => new { g.Key, Size = g.Count() }),
                        _key,
                        g => g.Key,
                        (x, g) => new Pair<T, int>(x, g.Size),
                        _equality
                    ),
                    AfterHashing
                )
        );

    public Flow OuterJoin() =>
        Pick(
            () =>
                Tagged(
                    _query.LeftJoin(Keyed(), _key, p => p.Left, (x, p) => new Pair<T, int>(x, p == null ? -7 : p.Right), _equality),
                    AfterHashing
                ),
            () =>
                Hashed(
                    _query
                        .LeftJoin(Keyed(), _key, p => p.Left, (x, p) => new { x, p }, _equality)
                        .Where(both => both.p == null)
                        .Select(both => both.x)
                ),
            () =>
                PerKey(
                    _query
                        .Select(x => new { Key = _key.On(x), Value = Number.On(x) })
                        .RightJoin(
                            Keyed(),
                            x => x.Key,
                            p => p.Left,
                            (x, p) => new Pair<TKey, int>(p.Left, x == null ? p.Right : x.Value),
                            _equality
                        )
                )
        );

    public Flow FullJoin()
    {
        var boxed = _query.Select(x => new { x, Key = _key.On(x) });
        return Pick(
            () =>
                PerKey(
                    boxed.FullOuterJoin(
                        Keyed(),
                        a => a.Key,
                        p => p.Left,
                        (a, p) =>
                            new Pair<TKey, int>(a == null ? p.Left : a.Key, (a == null ? -3 : Number.On(a.x)) + (p == null ? -7 : p.Right)),
                        _equality
                    )
                ),
            () =>
                Hashed(
                    boxed
                        .FullOuterJoin(Keyed(), a => a.Key, p => p.Left, (a, p) => new { a, p }, _equality)
                        .Where(both => both.a == null || Number.On(both.a.x) % 3 != 1)
                        .Select(both => both.a == null ? _kind.Make.On(both.p.Right) : both.a.x)
                ),
            () =>
                Numbers(
                    _query.Select(Number).FullOuterJoin(Other(Kinds.Int), n => n % _modulus, n => n, (a, b) => (3 * a) + b),
                    AfterHashing
                ),
            () =>
                Flow.Of(
                    Keyed()
                        .FullOuterJoin(
                            InOrder.GroupBy(_key, _equality),
                            p => p.Left,
                            g => g.Key,
                            (p, g) => new Pair<TKey, int>(g == null ? p.Left : g.Key, g == null ? p.Right : g.Count()),
                            _equality
                        ),
                    Kind.PairOf(_keyKind, Kinds.Int),
                    Order.Unspecified
                )
        );
    }

    public Flow GroupJoin() =>
        Pick(
            () =>
                Tagged(
                    _query.GroupJoin(Keyed(), _key, p => p.Left, (x, g) => new Pair<T, int>(x, g.Count() + g.Sum(p => p.Right)), _equality),
                    AfterHashing
                ),
            () =>
                Tagged(
                    _query.GroupJoin(
                        Keyed(),
                        _key,
                        p => p.Left,
                        (x, g) => new Pair<T, int>(x, g.Any() ? g.Max(p => p.Right) : -1),
                        _equality
                    ),
                    AfterHashing
                ),
            () =>
                Tagged(
                    _query.GroupJoin(Keyed(), _key, p => p.Left, (x, g) => new Pair<T, int>(x, Canonical.Hash(g.ToList())), _equality),
                    AfterHashing
                ),
            () =>
                Tagged(
                    _query
                        .GroupJoin(Keyed(), _key, p => p.Left, (x, g) => new { x, g }, _equality)
                        .SelectMany(both => both.g.DefaultIfEmpty(), (both, p) => new Pair<T, int>(both.x, p == null ? -7 : p.Right)),
                    AfterHashing
                )
        );
}
