using System.Buffers;
using System.Numerics;
using System.Runtime.InteropServices;

namespace DryadNet.Vertex;

/// <summary>
/// Twins of the operators of <see cref="Enumerable"/> that hold their whole input, which generated code calls on what comes from a group.
/// For a small group each is LINQ's own. For a large one it gives the same elements in the same order, and spills.
/// </summary>
internal static class GroupOperators
{
    public static bool IsLarge(object? sequence) => sequence is IGroup { IsLarge: true };

    /// <summary>For First and Last, which LINQ finds in one pass without sorting.</summary>
    public static IEnumerable<T> Unsorted<T>(IEnumerable<T> ordered) => (ordered as SpillingOrder<T>)?.InMemory ?? ordered;

    public static IEnumerable<T> Top<T>(IEnumerable<T> ordered, int count) =>
        ordered is SpillingOrder<T> large ? large.First(count) : ordered.Take(count);

    /// <summary>For <c>Order().ElementAt(rank)</c> on numbers. NaN, and the two zeros that a stable sort keeps in their order, are left to that.</summary>
    public static T AtRank<T>(IEnumerable<T> source, int rank)
        where T : struct, INumber<T>
    {
        if (source is Group<T> { InMemory: var cells } && (uint)rank < (uint)cells.Length)
        {
            T[] copy = ArrayPool<T>.Shared.Rent(cells.Length);
            Span<T> values = copy.AsSpan(0, cells.Length);
            MemoryMarshal.Cast<Cell<T>, T>(cells).CopyTo(values);
            T? found = Quickselect.TryFind(values, rank);
            ArrayPool<T>.Shared.Return(copy);
            if (found is T value && (!T.IsZero(value) || typeof(T) != typeof(double)))
            {
                return value;
            }
        }

        return Order(IsLarge(source), source, null).ElementAt(rank);
    }

    public static IEnumerable<T> Distinct<T>(bool isLarge, IEnumerable<T> source, IEqualityComparer<T>? comparer) =>
        isLarge ? Filter([], source, comparer, keepsSeeded: false) : source.Distinct(comparer);

    public static IEnumerable<T> Union<T>(bool isLarge, IEnumerable<T> source, IEnumerable<T> other, IEqualityComparer<T>? comparer) =>
        isLarge ? Filter([], source.Concat(other), comparer, keepsSeeded: false) : source.Union(other, comparer);

    public static IEnumerable<T> Except<T>(bool isLarge, IEnumerable<T> source, IEnumerable<T> other, IEqualityComparer<T>? comparer) =>
        isLarge ? Filter(other, source, comparer, keepsSeeded: false) : source.Except(other, comparer);

    public static IEnumerable<T> Intersect<T>(bool isLarge, IEnumerable<T> source, IEnumerable<T> other, IEqualityComparer<T>? comparer) =>
        isLarge ? Filter(other, source, comparer, keepsSeeded: true) : source.Intersect(other, comparer);

    public static IEnumerable<T> DistinctBy<T, TKey>(
        bool isLarge,
        IEnumerable<T> source,
        Func<T, TKey> key,
        IEqualityComparer<TKey>? comparer
    ) => isLarge ? FilterBy([], source, key, comparer, keepsSeeded: false) : source.DistinctBy(key, comparer);

    public static IEnumerable<T> UnionBy<T, TKey>(
        bool isLarge,
        IEnumerable<T> source,
        IEnumerable<T> other,
        Func<T, TKey> key,
        IEqualityComparer<TKey>? comparer
    ) => isLarge ? FilterBy([], source.Concat(other), key, comparer, keepsSeeded: false) : source.UnionBy(other, key, comparer);

    public static IEnumerable<T> ExceptBy<T, TKey>(
        bool isLarge,
        IEnumerable<T> source,
        IEnumerable<TKey> other,
        Func<T, TKey> key,
        IEqualityComparer<TKey>? comparer
    ) => isLarge ? FilterBy(other, source, key, comparer, keepsSeeded: false) : source.ExceptBy(other, key, comparer);

    public static IEnumerable<T> IntersectBy<T, TKey>(
        bool isLarge,
        IEnumerable<T> source,
        IEnumerable<TKey> other,
        Func<T, TKey> key,
        IEqualityComparer<TKey>? comparer
    ) => isLarge ? FilterBy(other, source, key, comparer, keepsSeeded: true) : source.IntersectBy(other, key, comparer);

    public static IEnumerable<KeyValuePair<TKey, int>> CountBy<T, TKey>(
        bool isLarge,
        IEnumerable<T> source,
        Func<T, TKey> key,
        IEqualityComparer<TKey>? comparer
    )
        where TKey : notnull =>
        isLarge ? SpillingLookup.Aggregate(source, key, _ => 0, (count, _) => checked(count + 1), comparer) : source.CountBy(key, comparer);

    public static IEnumerable<KeyValuePair<TKey, TState>> AggregateBy<T, TKey, TState>(
        bool isLarge,
        IEnumerable<T> source,
        Func<T, TKey> key,
        TState seed,
        Func<TState, T, TState> add,
        IEqualityComparer<TKey>? comparer
    )
        where TKey : notnull =>
        isLarge ? SpillingLookup.Aggregate(source, key, _ => seed, add, comparer) : source.AggregateBy(key, seed, add, comparer);

    public static IEnumerable<KeyValuePair<TKey, TState>> AggregateBy<T, TKey, TState>(
        bool isLarge,
        IEnumerable<T> source,
        Func<T, TKey> key,
        Func<TKey, TState> seed,
        Func<TState, T, TState> add,
        IEqualityComparer<TKey>? comparer
    )
        where TKey : notnull =>
        isLarge ? SpillingLookup.Aggregate(source, key, seed, add, comparer) : source.AggregateBy(key, seed, add, comparer);

    public static IEnumerable<IGrouping<TKey, T>> GroupBy<T, TKey>(
        bool isLarge,
        IEnumerable<T> source,
        Func<T, TKey> key,
        IEqualityComparer<TKey>? comparer
    ) => isLarge ? Group(source, key, item => item, comparer) : source.GroupBy(key, comparer);

    public static IEnumerable<IGrouping<TKey, TElement>> GroupBy<T, TKey, TElement>(
        bool isLarge,
        IEnumerable<T> source,
        Func<T, TKey> key,
        Func<T, TElement> element,
        IEqualityComparer<TKey>? comparer
    ) => isLarge ? Group(source, key, element, comparer) : source.GroupBy(key, element, comparer);

    public static IEnumerable<TResult> GroupBy<T, TKey, TResult>(
        bool isLarge,
        IEnumerable<T> source,
        Func<T, TKey> key,
        Func<TKey, IEnumerable<T>, TResult> result,
        IEqualityComparer<TKey>? comparer
    ) =>
        isLarge
            ? Group(source, key, item => item, comparer).Select(group => result(group.Key, group))
            : source.GroupBy(key, result, comparer);

    public static IEnumerable<TResult> GroupBy<T, TKey, TElement, TResult>(
        bool isLarge,
        IEnumerable<T> source,
        Func<T, TKey> key,
        Func<T, TElement> element,
        Func<TKey, IEnumerable<TElement>, TResult> result,
        IEqualityComparer<TKey>? comparer
    ) =>
        isLarge
            ? Group(source, key, element, comparer).Select(group => result(group.Key, group))
            : source.GroupBy(key, element, result, comparer);

    public static IOrderedEnumerable<T> Order<T>(bool isLarge, IEnumerable<T> source, IComparer<T>? comparer) =>
        isLarge ? Sort(source, item => item, comparer, descending: false) : source.Order(comparer);

    public static IOrderedEnumerable<T> OrderDescending<T>(bool isLarge, IEnumerable<T> source, IComparer<T>? comparer) =>
        isLarge ? Sort(source, item => item, comparer, descending: true) : source.OrderDescending(comparer);

    public static IOrderedEnumerable<T> OrderBy<T, TKey>(
        bool isLarge,
        IEnumerable<T> source,
        Func<T, TKey> key,
        IComparer<TKey>? comparer
    ) => isLarge ? Sort(source, key, comparer, descending: false) : source.OrderBy(key, comparer);

    public static IOrderedEnumerable<T> OrderByDescending<T, TKey>(
        bool isLarge,
        IEnumerable<T> source,
        Func<T, TKey> key,
        IComparer<TKey>? comparer
    ) => isLarge ? Sort(source, key, comparer, descending: true) : source.OrderByDescending(key, comparer);

    public static IEnumerable<T> Reverse<T>(bool isLarge, IEnumerable<T> source) =>
        isLarge ? Sort(source.Index(), item => item.Index, null, descending: true).Select(item => item.Item) : source.Reverse();

    private static IEnumerable<T> Filter<T>(
        IEnumerable<T> seeds,
        IEnumerable<T> source,
        IEqualityComparer<T>? comparer,
        bool keepsSeeded
    ) => SpillingSet.Filter(seeds, source.Select(item => (item, false)), comparer, keepsSeeded).Select(item => item.Key);

    private static IEnumerable<T> FilterBy<T, TKey>(
        IEnumerable<TKey> seeds,
        IEnumerable<T> source,
        Func<T, TKey> key,
        IEqualityComparer<TKey>? comparer,
        bool keepsSeeded
    ) => SpillingSet.Filter(seeds, source.Select(item => (key(item), item)), comparer, keepsSeeded).Select(item => item.Value);

    private static IEnumerable<IGrouping<TKey, TElement>> Group<T, TKey, TElement>(
        IEnumerable<T> source,
        Func<T, TKey> key,
        Func<T, TElement> element,
        IEqualityComparer<TKey>? comparer
    ) => SpillingLookup.Group(source.Select(item => (key(item), element(item))), comparer);

    private static SpillingOrder<T, TKey> Sort<T, TKey>(
        IEnumerable<T> source,
        Func<T, TKey> key,
        IComparer<TKey>? comparer,
        bool descending
    )
    {
        Func<TKey, ulong>? prefix = comparer is null ? SortPrefix.Exact<TKey>() : null;
        return new(
            descending ? source.OrderByDescending(key, comparer) : source.OrderBy(key, comparer),
            source,
            key,
            SpillingOrder<T>.Comparing(comparer, descending)
        )
        {
            Prefix = prefix is not null && descending ? value => ~prefix(value) : prefix,
            PrefixDecides = prefix is not null,
        };
    }
}
