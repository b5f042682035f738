using DryadNet.Jobs;
using DryadNet.Vertex;

namespace DryadNet.Execution;

/// <summary>A pipe between the threads of one process. A reader gets the very pages that the writer filled.</summary>
internal sealed class MemoryPipe(OutputLocation location, int partitions) : RowPipe(partitions), IDisposable
{
    // A token's callbacks need the thread pool, which the user's code may block, so a reader looks at its token now and then.
    private static readonly TimeSpan CancellationPoll = TimeSpan.FromMilliseconds(20);

    private readonly List<(int Partition, VertexOutput Rows)> _chunks = [];
    private bool? _isComplete;

    public static ChannelLostException Broken(OutputLocation location) =>
        new(location, $"The attempt that wrote output {location.Output} stopped before its end.");

    /// <summary>Says that the writer has ended, having written everything or not.</summary>
    public void Close(bool isComplete)
    {
        lock (_chunks)
        {
            _isComplete = isComplete;
            Monitor.PulseAll(_chunks);
        }
    }

    /// <summary>The rows from the first on, as they are written.</summary>
    public IEnumerable<RowSegment> Read(CancellationToken cancellation)
    {
        for (int index = 0; WaitFor(index, cancellation) is { } chunk; index++)
        {
            yield return chunk.Partitions[0]!;
        }
    }

    /// <summary>The rows of a complete pipe by partition, for writing them elsewhere. The pipe still owns them.</summary>
    public VertexOutput View()
    {
        ILookup<int, RowStore> stores = _chunks.ToLookup(chunk => chunk.Partition, chunk => chunk.Rows.Partitions[0]!);
        PartitionSize[] sizes = Finish().Sizes;
        return new VertexOutput([.. sizes.Select((size, partition) => size.Rows > 0 ? new Chain(stores[partition]) : null)], sizes, null);
    }

    public void Dispose() => _chunks.ForEach(chunk => chunk.Rows.Dispose());

    protected override void Take(int partition, VertexOutput chunk)
    {
        lock (_chunks)
        {
            _chunks.Add((partition, chunk));
            Monitor.PulseAll(_chunks);
        }
    }

    private VertexOutput? WaitFor(int index, CancellationToken cancellation)
    {
        lock (_chunks)
        {
            while (index == _chunks.Count && _isComplete is null)
            {
                cancellation.ThrowIfCancellationRequested();
                Monitor.Wait(_chunks, CancellationPoll);
            }

            return _isComplete == false ? throw Broken(location)
                : index < _chunks.Count ? _chunks[index].Rows
                : null;
        }
    }

    private sealed class Chain(IEnumerable<RowStore> stores) : RowStore
    {
        public override long Rows => stores.Sum(store => store.Rows);

        public override long Bytes => stores.Sum(store => store.Bytes);

        public override ulong WriteBlocks(Stream destination, ChannelCompression compression) =>
            stores.Aggregate(0UL, (hash, store) => StableHash.Combine(hash, store.WriteBlocks(destination, compression)));

        public override void Dispose() { }
    }
}
