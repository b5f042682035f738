using DryadNet.Jobs;

namespace DryadNet.Vertex;

/// <summary>What a vertex wrote. Whoever takes it disposes it, once no reader is left.</summary>
/// <param name="partitions">A store for each partition or bucket, or null where it has no rows.</param>
/// <param name="sizes">The size of each.</param>
/// <param name="release">Returns the memory to its account and lets go of the spill file.</param>
internal sealed class VertexOutput(RowStore?[] partitions, PartitionSize[] sizes, Action? release) : IDisposable
{
    private int _disposed;

    public IReadOnlyList<RowStore?> Partitions => partitions;

    public PartitionSize[] Sizes => sizes;

    public void Dispose()
    {
        if (Interlocked.Exchange(ref _disposed, 1) == 0)
        {
            foreach (RowStore? store in partitions)
            {
                store?.Dispose();
            }

            release?.Invoke();
        }
    }
}
