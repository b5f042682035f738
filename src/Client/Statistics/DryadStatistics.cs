using System.Linq.Expressions;
using System.Reflection;
using DryadNet.Operators;
using DryadNet.Statistics;
using DryadNet.Vertex;

namespace DryadNet;

/// <summary>
/// Percentiles, distinct counts and deviations, of a query, a group, a frame of a window or any sequence. As in LINQ's Average, a nullable
/// selector leaves out nulls and gives null for no values; any other throws <see cref="InvalidOperationException"/> for none.
/// </summary>
public static partial class DryadStatistics
{
    /// <summary>The number of distinct keys, with a standard error of 0.81%, and exact up to 1,024. Null counts as a key.</summary>
    public static long ApproximateDistinctCount<T, TKey>(this IEnumerable<T> source, Func<T, TKey> selector) =>
        source.ApproximateDistinctCount(selector, null);

    /// <inheritdoc cref="ApproximateDistinctCount{T, TKey}(IEnumerable{T}, Func{T, TKey})"/>
    public static long ApproximateDistinctCount<T, TKey>(
        this IEnumerable<T> source,
        Func<T, TKey> selector,
        IEqualityComparer<TKey>? comparer
    ) => InMemoryStatistics.ApproximateDistinctCount(source.Select(selector), comparer);

    /// <inheritdoc cref="ApproximateDistinctCount{T, TKey}(IEnumerable{T}, Func{T, TKey})"/>
    public static long ApproximateDistinctCount<T, TKey>(this IQueryable<T> source, Expression<Func<T, TKey>> selector) =>
        source.ApproximateDistinctCount(selector, null);

    /// <inheritdoc cref="ApproximateDistinctCount{T, TKey}(IEnumerable{T}, Func{T, TKey})"/>
    public static long ApproximateDistinctCount<T, TKey>(
        this IQueryable<T> source,
        Expression<Func<T, TKey>> selector,
        IEqualityComparer<TKey>? comparer
    ) => Run(ApproximateDistinctCount, ApproximateDistinctCount, source, selector, comparer);

    /// <summary>Runs the statistic as a job if the query is a context's, and otherwise in memory.</summary>
    private static TResult Run<T, TValue, TArgument, TResult>(
        Func<IQueryable<T>, Expression<Func<T, TValue>>, TArgument, TResult> self,
        Func<IEnumerable<T>, Func<T, TValue>, TArgument, TResult> inMemory,
        IQueryable<T> source,
        Expression<Func<T, TValue>> selector,
        TArgument argument
    )
    {
        if (argument is double fraction)
        {
            Percentiles.Checked(fraction);
        }

        return Run(
            self.Method,
            (all, value) => inMemory(all, value, argument),
            source,
            selector,
            Expression.Constant(argument, typeof(TArgument))
        );
    }

    private static TResult Run<T, TValue, TResult>(
        Func<IQueryable<T>, Expression<Func<T, TValue>>, TResult> self,
        Func<IEnumerable<T>, Func<T, TValue>, TResult> inMemory,
        IQueryable<T> source,
        Expression<Func<T, TValue>> selector
    ) => Run(self.Method, inMemory, source, selector);

    private static TResult Run<T, TValue, TResult>(
        MethodInfo self,
        Func<IEnumerable<T>, Func<T, TValue>, TResult> inMemory,
        IQueryable<T> source,
        Expression<Func<T, TValue>> selector,
        params Expression[] arguments
    )
    {
        ArgumentNullException.ThrowIfNull(source);
        ArgumentNullException.ThrowIfNull(selector);
        return WrappedProvider.Of(source) is { } provider
            ? provider.Execute<TResult>(
                Expression.Call(self, [source.Expression, Expression.Quote(selector), .. arguments]),
                CancellationToken.None
            )
            : inMemory(source, selector.Compile());
    }

    private static TResult Required<TResult>(TResult? result)
        where TResult : struct => result ?? LinqErrors.NoElements<TResult>(false);
}
