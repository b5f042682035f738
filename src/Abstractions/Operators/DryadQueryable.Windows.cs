using System.Linq.Expressions;
using DryadNet.Windows;

namespace DryadNet;

public static partial class DryadQueryable
{
    /// <summary>
    /// One result for each element, in the source's order. An element's window holds the elements with its key, in that order:
    /// <c>clicks.OrderBy(c => c.Time).Window(c => c.User, w => new { w.Current, Spent = w.Running.Sum(c => c.Price) })</c>.
    /// </summary>
    /// <remarks>Windows chain with no second sort, and the OrderBy sorts only within each key unless something later observes it.</remarks>
    public static IQueryable<TResult> Window<T, TKey, TResult>(
        this IQueryable<T> source,
        Expression<Func<T, TKey>> key,
        Expression<Func<WindowRow<T>, TResult>> selector
    ) => source.Window(key, selector, null);

    /// <summary>One result for each element, whose window holds the elements with keys that the comparer finds equal to its own.</summary>
    public static IQueryable<TResult> Window<T, TKey, TResult>(
        this IQueryable<T> source,
        Expression<Func<T, TKey>> key,
        Expression<Func<WindowRow<T>, TResult>> selector,
        IEqualityComparer<TKey>? comparer
    )
    {
        ArgumentNullException.ThrowIfNull(source);
        ArgumentNullException.ThrowIfNull(key);
        ArgumentNullException.ThrowIfNull(selector);
        selector = WindowSelectors.WithExactPercentiles(selector);
        return Extend(
            source,
            new Func<
                IQueryable<T>,
                Expression<Func<T, TKey>>,
                Expression<Func<WindowRow<T>, TResult>>,
                IEqualityComparer<TKey>?,
                IQueryable<TResult>
            >(Window),
            [Expression.Quote(key), Expression.Quote(selector), Typed(comparer)],
            () => InMemoryWindows.Window(source, key.Compile(), selector, comparer)
        );
    }

    /// <summary>One window over everything, still computed in parallel.</summary>
    public static IQueryable<TResult> Window<T, TResult>(this IQueryable<T> source, Expression<Func<WindowRow<T>, TResult>> selector)
    {
        ArgumentNullException.ThrowIfNull(source);
        ArgumentNullException.ThrowIfNull(selector);
        selector = WindowSelectors.WithExactPercentiles(selector);
        return Extend(
            source,
            Window<T, TResult>,
            [Expression.Quote(selector)],
            () => InMemoryWindows.Window(source, _ => 0, selector, null)
        );
    }
}
