using System.Collections;
using System.Linq.Expressions;
using DryadNet.Operators;
using DryadNet.Vertex;

namespace DryadNet.Debugging;

/// <summary>
/// The operators whose result depends on partitions, each named as in <see cref="DryadQueryable"/> and with the same arguments,
/// except that the source comes as its partitions.
/// </summary>
internal static class DebugPartitioning
{
    /// <summary>More than one, so that a partitioning operator changes the order as it does in a job.</summary>
    private const int DefaultCount = 2;
    private const int ReorderedAtOnce = 1024;

    // Keys are dealt out as they first appear, which unlike GetHashCode is the same in every run.
    public static IEnumerable<T>[] HashPartition<T, TKey>(
        IEnumerable[] source,
        Expression<Func<T, TKey>> key,
        int? partitions,
        IEqualityComparer<TKey>? comparer
    ) =>
        Place(
            Join<T>(source),
            partitions ?? DefaultCount,
            elements =>
            {
                int[] places = new int[elements.Length];
                Func<T, TKey> keyOf = key.Compile();
                foreach ((int number, IGrouping<TKey, int> group) in Indexes(elements).GroupBy(i => keyOf(elements[i]), comparer).Index())
                {
                    foreach (int i in group)
                    {
                        places[i] = number % (partitions ?? DefaultCount);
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
            partitions ?? DefaultCount,
            elements =>
            {
                TKey[] keys = [.. elements.Select(key.Compile())];
                TKey[] sorted = [.. keys.Order(comparer)];
                int count = keys.Length == 0 ? 1 : partitions ?? DefaultCount;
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

    public static IEnumerable<TResult>[] MapAsync<T, TResult>(
        IEnumerable[] source,
        Func<T, CancellationToken, ValueTask<TResult>> selector,
        int maxConcurrency,
        CancellationToken token
    ) => [.. source.Select(partition => ConcurrentCalls.Map((IEnumerable<T>)partition, selector, maxConcurrency, token))];

    public static IEnumerable<T>[] AsUnordered<T>(IEnumerable[] source) => [.. source.Cast<IEnumerable<T>>().Select(Reorder)];

    public static IEnumerable<T>[] AssumePartitionedBy<T, TKey>(
        IEnumerable[] source,
        Expression<Func<T, TKey>> key,
        IEqualityComparer<TKey>? comparer
    )
    {
        if (source.Length == 1)
        {
            return [(IEnumerable<T>)source[0]];
        }

        var homes = new Lazy<T[][]>(() =>
        {
            T[][] partitions = [.. source.Select(partition => ((IEnumerable<T>)partition).ToArray())];
            Func<T, TKey> keyOf = key.Compile();
            var placed = partitions.SelectMany((elements, partition) => elements.Select(element => (Key: keyOf(element), partition)));
            foreach (IGrouping<TKey, int> places in placed.GroupBy(row => row.Key, row => row.partition, comparer))
            {
                HomeState home = default;
                places.Distinct().ToList().ForEach(partition => home.Add(partition, [places.Key]));
            }

            return partitions;
        });
        return [.. source.Select((partition, i) => InMemoryOperators.Apply((IEnumerable<T>)partition, _ => homes.Value[i]))];
    }

    /// <summary>Rows whose order is given up, in another one, so that a program which relies on it fails here too.</summary>
    public static IEnumerable<T> Reorder<T>(IEnumerable<T> rows) => rows.Chunk(ReorderedAtOnce).SelectMany(Enumerable.Reverse);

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
