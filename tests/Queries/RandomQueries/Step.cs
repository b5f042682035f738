using System.Linq.Expressions;

namespace DryadNet.Tests.RandomQueries;

/// <summary>
/// The operators that can follow a query of <typeparamref name="T"/>: every public method that returns a <see cref="Flow"/> is one,
/// and every one that returns an object closes the query. The random choices depend on the step alone, never on the input.
/// </summary>
internal sealed partial class Step<T, TKey, TOut>
{
    private readonly Kind<T> _kind;
    private readonly Kind<TKey> _keyKind;
    private readonly Kind<TOut> _outKind;
    private readonly Expression<Func<T, TKey>> _key;
    private readonly IEqualityComparer<TKey>? _equality;
    private readonly IComparer<TKey>? _comparer;
    private readonly Random _random;
    private readonly Input _input;
    private readonly Sources _sources;
    private readonly int _modulus;
    private readonly int _count;
    private IQueryable<T> _query;
    private Order _order;

    public Step(
        Flow flow,
        Kind<TKey> keyKind,
        LambdaExpression? key,
        Kind<TOut> outKind,
        int keySeed,
        Random random,
        Input input,
        Sources sources
    )
    {
        (_query, _kind, _order) = ((IQueryable<T>)flow.Query, (Kind<T>)flow.Kind, flow.Order);
        (_keyKind, _outKind, _random, _input, _sources) = (keyKind, outKind, random, input, sources);
        (_modulus, _count) = (input.Modulus, input.Count);
        _key = (Expression<Func<T, TKey>>?)key ?? Inlining.Inline((T x) => keyKind.Make.On(_kind.Number.On(x) % input.Modulus));
        _equality = keyKind.Equalities[keySeed % keyKind.Equalities.Length];
        _comparer = keyKind.Orders[keySeed % keyKind.Orders.Length];
    }

    private Expression<Func<T, int>> Number => _kind.Number;

    private Expression<Func<T, bool>> Predicate =>
        Inlining.Inline(
            Pick<Expression<Func<T, bool>>>(
                x => Number.On(x) % 3 != 0,
                x => Number.On(x) > _count,
                x => Number.On(x) % _modulus != 2,
                x => _keyKind.Number.On(_key.On(x)) % 2 == 0 || Number.On(x) < 3
            )
        );

    /// <summary>The query, first sorted if its order is unspecified, for operators whose result depends on order.</summary>
    private IQueryable<T> InOrder
    {
        get
        {
            if (_order == Order.Unspecified)
            {
                (_query, _order) = (_query.OrderBy(x => Canonical.Show(x), StringComparer.Ordinal), Order.Sorted);
            }

            return _query;
        }
    }

    /// <summary>The query, in order if it matters which of several equal keys comes first.</summary>
    private IQueryable<T> ForKeys => _keyKind.IsExact && _equality is null ? _query : InOrder;

    private IQueryable<T> ForSets => _kind.IsExact ? _query : InOrder;

    private Order AfterHashing => _order == Order.Specified ? Order.Mixed : _order;

    private Order AfterMixing => _order == Order.Sorted ? Order.Specified : _order;

    private TChoice Pick<TChoice>(params TChoice[] choices) => choices[_random.Next(choices.Length)];

    private Flow Pick(params Func<Flow>[] choices) => Pick<Func<Flow>>(choices)();

    private IQueryable<TOther> Other<TOther>(Kind<TOther> kind) =>
        _random.Next(2) == 0 ? _sources.Second([.. _input.Other.Select(kind.Create)]) : _sources.Second(_input.Other).Select(kind.Make);

    /// <summary>The inner side of a join.</summary>
    private IQueryable<Pair<TKey, int>> Keyed()
    {
        IQueryable<Pair<TKey, int>> inner = _sources
            .Second(_input.Other)
            .Select(n => new Pair<TKey, int>(_keyKind.Make.On(n % _modulus), n))
            .Inline();
        return Pick(inner, inner, inner.Broadcast(), inner.OrderBy(p => p.Left, _comparer));
    }

    private Flow Keep(IQueryable<T> query) => Flow.Of(query, _kind, _order);

    private Flow Hashed(IQueryable<T> query) => Flow.Of(query, _kind, AfterHashing);

    private Flow Scattered(IQueryable<T> query) => Flow.Of(query, _kind, Order.Unspecified);

    private Flow Numbers(IQueryable<int> numbers, Order? order = null) =>
        Flow.Of(numbers.Select(n => n % 5003).Select(_outKind.Make), _outKind, order ?? _order);

    private Flow Tagged(IQueryable<Pair<T, int>> pairs, Order? order = null) =>
        Flow.Of(pairs, Kind.PairOf(_kind, Kinds.Int), order ?? _order);

    private Flow PerKey(IQueryable<Pair<TKey, int>> pairs) => Flow.Of(pairs, Kind.PairOf(_keyKind, Kinds.Int), AfterHashing);
}
