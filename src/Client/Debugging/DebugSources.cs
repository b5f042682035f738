using DryadNet.Operators;
using DryadNet.Storage;
using DryadNet.Vertex;

namespace DryadNet.Debugging;

/// <summary>The partitions of a query's root, as sequences that read when they are enumerated.</summary>
internal static class DebugSources
{
    public static IEnumerable<T>[] Open<T>(object source, VertexContext context)
    {
        if (source is CollectionSource { Items: AsyncSequence<T> waiting } asynchronous)
        {
            source = asynchronous with { Items = waiting.Read(context.Cancellation) };
        }

        IEnumerable<T>[] partitions = source switch
        {
            CollectionSource { Partitions: int count and > 1 } collection => Cut(
                ReusedObjects.Guard((IEnumerable<T>)collection.Items),
                count,
                context.Cancellation
            ),
            CollectionSource collection => [ReusedObjects.Guard((IEnumerable<T>)collection.Items)],
            DebugTable<T> table => table.Read(),
            Storage.Untyped.RowSource untyped => Scan<T>(untyped.With(untyped.Survey(context)), context),
            _ => Scan<T>((DataSource)source, context),
        };
        return [.. partitions.DefaultIfEmpty([]).Select(partition => InMemoryOperators.Watch(partition, context.Cancellation))];
    }

    private static IEnumerable<T>[] Cut<T>(IEnumerable<T> items, int count, CancellationToken token)
    {
        var all = new Replay<T>(InMemoryOperators.Watch(items, token));
        return [.. Enumerable.Range(0, count).Select(Piece)];

        // The sequence may be endless, so the first piece reads only far enough to know that an element is its own.
        IEnumerable<T> Piece(int index)
        {
            using (all)
            {
                long i = index == 0 ? 0 : all.ReadAhead(long.MaxValue) * index / count;
                for (; i < all.ReadAhead((i + 1) * count) * (index + 1) / count; i++)
                {
                    yield return all[(int)i];
                }

                (index == count - 1 ? all.Error : null)?.Throw();
            }
        }
    }

    private static IEnumerable<T>[] Scan<T>(DataSource source, VertexContext context) =>
        Array.ConvertAll(LoneScan.Partitions<T>(source, context), part => source.HasOrder ? part : DebugPartitioning.Reorder(part));
}
