using System.Collections;
using System.Linq.Expressions;
using DryadNet.Operators;

namespace DryadNet.Debugging;

/// <summary>
/// The operators whose result depends on partitions, each named as in <see cref="DryadQueryable"/> and with the same arguments,
/// except that the source comes as its partitions.
/// </summary>
internal static class DebugPartitioning
{
    // Keys are dealt out as they first appear, which unlike GetHashCode is the same in every run.
    public static IEnumerable<T>[] HashPartition<T, TKey>(
        IEnumerable[] source,
        Expression<Func<T, TKey>> key,
        int? partitions,
        IEqualityComparer<TKey>? comparer
    ) =>
        Place(
            Join<T>(source),
            partitions ?? 1,
            elements =>
            {
                int[] places = new int[elements.Length];
                Func<T, TKey> keyOf = key.Compile();
                foreach ((int number, IGrouping<TKey, int> group) in Indexes(elements).GroupBy(i => keyOf(elements[i]), comparer).Index())
                {
                    foreach (int i in group)
                    {
                        places[i] = number % (partitions ?? 1);
                    }
                }

                return places;
            }
        );

    public static IEnumerable<T>[] RangePartition<T, TKey>(
        IEnumerable[] source,
        Expression<Func<T, TKey>> key,
        int? partitions,
        IComparer<TKey>? comparer
    ) =>
        Place(
            Join<T>(source),
            partitions ?? 1,
            elements =>
            {
                TKey[] keys = [.. elements.Select(key.Compile())];
                TKey[] sorted = [.. keys.Order(comparer)];
                int count = keys.Length == 0 ? 1 : partitions ?? 1;
                return Ranges(keys, [.. Enumerable.Range(1, count - 1).Select(i => sorted[(long)sorted.Length * i / count])], comparer);
            }
        );

    public static IEnumerable<T>[] RangePartitionAt<T, TKey>(
        IEnumerable[] source,
        Expression<Func<T, TKey>> key,
        IReadOnlyList<TKey> boundaries,
        IComparer<TKey>? comparer
    ) => Place(Join<T>(source), boundaries.Count + 1, elements => Ranges(elements.Select(key.Compile()), boundaries, comparer));

    public static IEnumerable<T>[] RoundRobinPartition<T>(IEnumerable[] source, int partitions) =>
        Place(Join<T>(source), partitions, elements => [.. Indexes(elements).Select(i => i % partitions)]);

    public static IEnumerable<TResult>[] ApplyPerPartition<T, TResult>(
        IEnumerable[] source,
        Func<IEnumerable<T>, int, IEnumerable<TResult>> function
    ) => [.. source.Select((partition, i) => InMemoryOperators.Apply((IEnumerable<T>)partition, elements => function(elements, i)))];

    /// <summary>The partitions one after another.</summary>
    public static IEnumerable<T> Join<T>(IEnumerable[] partitions) =>
        partitions.Length == 1 ? (IEnumerable<T>)partitions[0] : partitions.SelectMany(partition => (IEnumerable<T>)partition);

    private static IEnumerable<int> Indexes<T>(T[] elements) => Enumerable.Range(0, elements.Length);

    private static int[] Ranges<TKey>(IEnumerable<TKey> keys, IReadOnlyList<TKey> boundaries, IComparer<TKey>? comparer) =>
        [.. keys.Select(key => boundaries.Count(boundary => (comparer ?? Comparer<TKey>.Default).Compare(boundary, key) <= 0))];

    private static IEnumerable<T>[] Place<T>(IEnumerable<T> source, int count, Func<T[], int[]> choose)
    {
        var placed = new Lazy<ILookup<int, T>>(() =>
        {
            T[] elements = [.. source];
            int[] places = choose(elements);
            return Indexes(elements).ToLookup(i => places[i], i => elements[i]);
        });
        return [.. Enumerable.Range(0, count).Select(partition => InMemoryOperators.Apply(source, _ => placed.Value[partition]))];
    }
}
