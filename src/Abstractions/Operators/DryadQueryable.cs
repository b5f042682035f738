using System.Linq.Expressions;
using DryadNet.Operators;

namespace DryadNet;

/// <summary>
/// The operators that LINQ lacks. Fold and those that return a query also work on any other IQueryable, such as
/// list.AsQueryable(), so that pipelines can be unit-tested.
/// </summary>
public static partial class DryadQueryable
{
    /// <summary>Select for what an expression tree cannot hold: method groups, statements, tuples, ?. and with.</summary>
    /// <remarks>The planner cannot see into a delegate, so it keeps the whole element for it.</remarks>
    public static IQueryable<TResult> Map<T, TResult>(this IQueryable<T> source, Func<T, TResult> selector)
    {
        ArgumentNullException.ThrowIfNull(source);
        ArgumentNullException.ThrowIfNull(selector);
        return Extend(source, Map<T, TResult>, [Typed(selector)], () => Enumerable.Select(source, selector));
    }

    /// <summary>SelectMany for what an expression tree cannot hold.</summary>
    public static IQueryable<TResult> FlatMap<T, TResult>(this IQueryable<T> source, Func<T, IEnumerable<TResult>> selector)
    {
        ArgumentNullException.ThrowIfNull(source);
        ArgumentNullException.ThrowIfNull(selector);
        return Extend(source, FlatMap<T, TResult>, [Typed(selector)], () => Enumerable.SelectMany(source, selector));
    }

    /// <summary>Streams the whole dataset through the function: in one vertex, unless it is [Homomorphic].</summary>
    public static IQueryable<TResult> Apply<T, TResult>(this IQueryable<T> source, Func<IEnumerable<T>, IEnumerable<TResult>> function)
    {
        ArgumentNullException.ThrowIfNull(source);
        ArgumentNullException.ThrowIfNull(function);
        return Extend(source, Apply<T, TResult>, [Typed(function)], () => InMemoryOperators.Apply(source, function));
    }

    /// <summary>Streams two datasets through the function. [Homomorphic] speaks of the first; every call sees all of the other.</summary>
    public static IQueryable<TResult> Apply<T, TOther, TResult>(
        this IQueryable<T> source,
        IQueryable<TOther> other,
        Func<IEnumerable<T>, IEnumerable<TOther>, IEnumerable<TResult>> function
    )
    {
        ArgumentNullException.ThrowIfNull(source);
        ArgumentNullException.ThrowIfNull(other);
        ArgumentNullException.ThrowIfNull(function);
        return Extend(
            source,
            Apply<T, TOther, TResult>,
            [other.Expression, Typed(function)],
            () => InMemoryOperators.Apply(source, other, function)
        );
    }

    /// <summary>Calls the function once for each partition, with its index.</summary>
    public static IQueryable<TResult> ApplyPerPartition<T, TResult>(
        this IQueryable<T> source,
        Func<IEnumerable<T>, int, IEnumerable<TResult>> function
    )
    {
        ArgumentNullException.ThrowIfNull(source);
        ArgumentNullException.ThrowIfNull(function);
        return Extend(
            source,
            ApplyPerPartition<T, TResult>,
            [Typed(function)],
            () => InMemoryOperators.Apply(source, all => function(all, 0))
        );
    }

    /// <summary>Calls the function once for each partition, after equal keys share one. Repartitions only if needed.</summary>
    public static IQueryable<TResult> ApplyPerPartition<T, TKey, TResult>(
        this IQueryable<T> source,
        Expression<Func<T, TKey>> key,
        Func<IEnumerable<T>, IEnumerable<TResult>> function,
        IEqualityComparer<TKey>? comparer = null
    )
    {
        ArgumentNullException.ThrowIfNull(source);
        ArgumentNullException.ThrowIfNull(key);
        ArgumentNullException.ThrowIfNull(function);
        return Extend(
            source,
            ApplyPerPartition<T, TKey, TResult>,
            [Expression.Quote(key), Typed(function), Typed(comparer)],
            () => InMemoryOperators.Apply(source, function)
        );
    }

    /// <summary>One pass, two outputs. Parallel on the same terms as Apply.</summary>
    public static (IQueryable<TFirst> First, IQueryable<TSecond> Second) Fork<T, TFirst, TSecond>(
        this IQueryable<T> source,
        Func<IEnumerable<T>, IEnumerable<ForkItem<TFirst, TSecond>>> function
    )
    {
        IQueryable<ForkItem<TFirst, TSecond>> items = source.Apply(function);
        return (
            items.Where(item => item.IsFirst).Select(item => item.FirstValue),
            items.Where(item => item.IsSecond).Select(item => item.SecondValue)
        );
    }

    /// <summary>One result for each run of <paramref name="size"/> consecutive elements, in parallel and across partitions.</summary>
    public static IQueryable<TResult> SlidingWindow<T, TResult>(
        this IQueryable<T> source,
        int size,
        Func<IReadOnlyList<T>, TResult> selector
    )
    {
        ArgumentNullException.ThrowIfNull(source);
        ArgumentOutOfRangeException.ThrowIfNegativeOrZero(size);
        ArgumentNullException.ThrowIfNull(selector);
        return Extend(
            source,
            SlidingWindow<T, TResult>,
            [Typed(size), Typed(selector)],
            () => InMemoryOperators.SlidingWindow(source, size, selector)
        );
    }

    /// <summary>The pairs of LeftJoin, then the inner elements that found no partner, in their order. A null key matches nothing.</summary>
    public static IQueryable<TResult> FullOuterJoin<TOuter, TInner, TKey, TResult>(
        this IQueryable<TOuter> outer,
        IEnumerable<TInner> inner,
        Expression<Func<TOuter, TKey>> outerKey,
        Expression<Func<TInner, TKey>> innerKey,
        Expression<Func<TOuter?, TInner?, TResult>> result,
        IEqualityComparer<TKey>? comparer = null
    )
    {
        ArgumentNullException.ThrowIfNull(outer);
        ArgumentNullException.ThrowIfNull(inner);
        ArgumentNullException.ThrowIfNull(outerKey);
        ArgumentNullException.ThrowIfNull(innerKey);
        ArgumentNullException.ThrowIfNull(result);
        return Extend(
            outer,
            FullOuterJoin<TOuter, TInner, TKey, TResult>,
            [
                (inner as IQueryable<TInner>)?.Expression ?? Typed(inner),
                Expression.Quote(outerKey),
                Expression.Quote(innerKey),
                Expression.Quote(result),
                Typed(comparer),
            ],
            () => InMemoryOperators.FullOuterJoin(outer, inner, outerKey.Compile(), innerKey.Compile(), result.Compile(), comparer)
        );
    }

    /// <summary>Maps each element to any number of values, groups those by key, and reduces each group to any number of results.</summary>
    public static IQueryable<TResult> MapReduce<T, TMapped, TKey, TResult>(
        this IQueryable<T> source,
        Expression<Func<T, IEnumerable<TMapped>>> mapper,
        Expression<Func<TMapped, TKey>> key,
        Expression<Func<IGrouping<TKey, TMapped>, IEnumerable<TResult>>> reducer,
        IEqualityComparer<TKey>? comparer = null
    )
    {
        ArgumentNullException.ThrowIfNull(source);
        ArgumentNullException.ThrowIfNull(mapper);
        ArgumentNullException.ThrowIfNull(key);
        ArgumentNullException.ThrowIfNull(reducer);
        return source.SelectMany(mapper).GroupBy(key, comparer).SelectMany(reducer);
    }

    /// <summary>
    /// An aggregate computed in parts that merge in input order. <paramref name="merge"/> is associative, the result of
    /// <paramref name="seed"/> is its identity, and the accumulator may be mutable.
    /// </summary>
    public static TAccumulate Fold<T, TAccumulate>(
        this IQueryable<T> source,
        Func<TAccumulate> seed,
        Func<TAccumulate, T, TAccumulate> add,
        Func<TAccumulate, TAccumulate, TAccumulate> merge,
        CancellationToken cancellationToken = default
    )
    {
        Expression call = FoldCall(source, seed, add, merge);
        return WrappedProvider.Of(source) is { } provider
            ? provider.Execute<TAccumulate>(call, cancellationToken)
            : InMemoryOperators.Watch(source, cancellationToken).Aggregate(seed(), add);
    }

    /// <summary>Fold without blocking the caller. No thread waits while the elements are folded, and the token cancels that.</summary>
    public static Task<TAccumulate> FoldAsync<T, TAccumulate>(
        this IQueryable<T> source,
        Func<TAccumulate> seed,
        Func<TAccumulate, T, TAccumulate> add,
        Func<TAccumulate, TAccumulate, TAccumulate> merge,
        CancellationToken cancellationToken = default
    )
    {
        Expression call = FoldCall(source, seed, add, merge);
        return WrappedProvider.Of(source) is { } provider
            ? provider.ExecuteAsync<TAccumulate>(call, cancellationToken)
            : OwnThread.Run(() => source.Fold(seed, add, merge, cancellationToken), cancellationToken);
    }

    /// <summary>Fold for each key.</summary>
    public static IQueryable<KeyValuePair<TKey, TAccumulate>> FoldBy<T, TKey, TAccumulate>(
        this IQueryable<T> source,
        Expression<Func<T, TKey>> key,
        Func<TAccumulate> seed,
        Func<TAccumulate, T, TAccumulate> add,
        Func<TAccumulate, TAccumulate, TAccumulate> merge,
        IEqualityComparer<TKey>? comparer = null
    )
    {
        ArgumentNullException.ThrowIfNull(source);
        ArgumentNullException.ThrowIfNull(key);
        ArgumentNullException.ThrowIfNull(seed);
        ArgumentNullException.ThrowIfNull(add);
        ArgumentNullException.ThrowIfNull(merge);
        return Extend(
            source,
            FoldBy<T, TKey, TAccumulate>,
            [Expression.Quote(key), Typed(seed), Typed(add), Typed(merge), Typed(comparer)],
            () => InMemoryOperators.FoldBy(source, key.Compile(), seed, add, comparer)
        );
    }

    private static MethodCallExpression FoldCall<T, TAccumulate>(
        IQueryable<T> source,
        Func<TAccumulate> seed,
        Func<TAccumulate, T, TAccumulate> add,
        Func<TAccumulate, TAccumulate, TAccumulate> merge
    )
    {
        ArgumentNullException.ThrowIfNull(source);
        ArgumentNullException.ThrowIfNull(seed);
        ArgumentNullException.ThrowIfNull(add);
        ArgumentNullException.ThrowIfNull(merge);
        return Call(source, Fold<T, TAccumulate>, [Typed(seed), Typed(add), Typed(merge), Typed(CancellationToken.None)]);
    }

    /// <summary>On a context's query, a call of the operator itself; on any other, its meaning in LINQ to Objects.</summary>
    private static IQueryable<TResult> Extend<TResult>(
        IQueryable source,
        Delegate self,
        Expression[] arguments,
        Func<IEnumerable<TResult>> inMemory
    ) =>
        WrappedProvider.Of(source) is { } provider
            ? provider.CreateQuery<TResult>(Call(source, self, arguments))
            : new InMemoryCall(Call(source, self, arguments), source.Provider).Giving(inMemory());

    private static MethodCallExpression Call(IQueryable source, Delegate self, Expression[] arguments) =>
        Expression.Call(self.Method, [source.Expression, .. arguments]);

    private static Expression Typed<TValue>(TValue value) =>
        (Expression?)QuotedDelegates.LambdaOf(value as Delegate) ?? Expression.Constant(value, typeof(TValue));
}
