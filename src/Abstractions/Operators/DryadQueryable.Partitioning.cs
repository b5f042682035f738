using System.Linq.Expressions;
using DryadNet.Operators;

namespace DryadNet;

public static partial class DryadQueryable
{
    /// <summary>Places each element by the hash of its key. Equal keys keep their relative order.</summary>
    public static IQueryable<T> HashPartition<T, TKey>(
        this IQueryable<T> source,
        Expression<Func<T, TKey>> key,
        int? partitions = null,
        IEqualityComparer<TKey>? comparer = null
    )
    {
        ArgumentNullException.ThrowIfNull(source);
        ArgumentNullException.ThrowIfNull(key);
        PartitionCounts.Check(partitions);
        return Extend(source, HashPartition<T, TKey>, [Expression.Quote(key), Typed(partitions), Typed(comparer)], () => source);
    }

    /// <summary>Places the elements in ascending ranges of keys, chosen from a sample. It does not sort within a range.</summary>
    public static IQueryable<T> RangePartition<T, TKey>(
        this IQueryable<T> source,
        Expression<Func<T, TKey>> key,
        int? partitions = null,
        IComparer<TKey>? comparer = null
    )
    {
        ArgumentNullException.ThrowIfNull(source);
        ArgumentNullException.ThrowIfNull(key);
        PartitionCounts.Check(partitions);
        return Extend(source, RangePartition<T, TKey>, [Expression.Quote(key), Typed(partitions), Typed(comparer)], () => source);
    }

    /// <summary>Places the elements in the ranges between ascending boundaries, of which there is one more than of boundaries.</summary>
    public static IQueryable<T> RangePartitionAt<T, TKey>(
        this IQueryable<T> source,
        Expression<Func<T, TKey>> key,
        IReadOnlyList<TKey> boundaries,
        IComparer<TKey>? comparer = null
    )
    {
        ArgumentNullException.ThrowIfNull(source);
        ArgumentNullException.ThrowIfNull(key);
        ArgumentNullException.ThrowIfNull(boundaries);
        if (boundaries.Count >= PartitionCounts.Most)
        {
            throw new ArgumentException(
                $"There are {boundaries.Count} boundaries, and the limit is 65,535, which makes 65,536 partitions. Use fewer.",
                nameof(boundaries)
            );
        }

        TKey[] copy = [.. boundaries];
        for (int i = 1; i < copy.Length; i++)
        {
            if ((comparer ?? Comparer<TKey>.Default).Compare(copy[i - 1], copy[i]) > 0)
            {
                throw new ArgumentException($"The boundaries must ascend, but '{copy[i]}' follows '{copy[i - 1]}'.", nameof(boundaries));
            }
        }

        return Extend(
            source,
            RangePartitionAt<T, TKey>,
            [Expression.Quote(key), Typed<IReadOnlyList<TKey>>(copy), Typed(comparer)],
            () => source
        );
    }

    /// <summary>Deals the elements evenly among the partitions.</summary>
    public static IQueryable<T> RoundRobinPartition<T>(this IQueryable<T> source, int partitions)
    {
        ArgumentNullException.ThrowIfNull(source);
        PartitionCounts.Check(partitions);
        return Extend(source, RoundRobinPartition<T>, [Typed(partitions)], () => source);
    }

    /// <summary>An unchecked promise that equal keys share a partition (of a file source: a file). Not co-partitioning.</summary>
    public static IQueryable<T> AssumePartitionedBy<T, TKey>(
        this IQueryable<T> source,
        Expression<Func<T, TKey>> key,
        IEqualityComparer<TKey>? comparer = null
    )
    {
        ArgumentNullException.ThrowIfNull(source);
        ArgumentNullException.ThrowIfNull(key);
        return Extend(source, AssumePartitionedBy<T, TKey>, [Expression.Quote(key), Typed(comparer)], () => source);
    }

    /// <summary>A promise that the whole sequence ascends by key. Checked as it streams by; a broken one fails the job.</summary>
    public static IQueryable<T> AssumeOrderedBy<T, TKey>(
        this IQueryable<T> source,
        Expression<Func<T, TKey>> key,
        IComparer<TKey>? comparer = null
    )
    {
        ArgumentNullException.ThrowIfNull(source);
        ArgumentNullException.ThrowIfNull(key);
        return Extend(
            source,
            AssumeOrderedBy<T, TKey>,
            [Expression.Quote(key), Typed(comparer)],
            () => InMemoryOperators.AssumeOrderedBy(source, key.Compile(), comparer)
        );
    }

    /// <summary>Gives up LINQ's order from here on, for speed, until <c>OrderBy</c> or <see cref="AsOrdered{T}"/> follows.</summary>
    public static IQueryable<T> AsUnordered<T>(this IQueryable<T> source)
    {
        ArgumentNullException.ThrowIfNull(source);
        return Extend(source, AsUnordered<T>, [], () => source);
    }

    /// <summary>From here on, even the partitioning operators and writes to a folder keep the order of LINQ to Objects.</summary>
    public static IQueryable<T> AsOrdered<T>(this IQueryable<T> source)
    {
        ArgumentNullException.ThrowIfNull(source);
        return Extend(source, AsOrdered<T>, [], () => source);
    }

    /// <summary>Asks that a join copy this side to every worker.</summary>
    public static IQueryable<T> Broadcast<T>(this IQueryable<T> source)
    {
        ArgumentNullException.ThrowIfNull(source);
        return Extend(source, Broadcast<T>, [], () => source);
    }
}
