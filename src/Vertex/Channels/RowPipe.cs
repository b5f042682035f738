using DryadNet.Jobs;

namespace DryadNet.Vertex;

/// <summary>
/// Takes an attempt's rows a chunk at a time, so that a consumer can read them while the attempt runs. A writer never waits for a
/// reader: chunks are kept, within the memory for channels or else in scratch, and become the attempt's ordinary output.
/// </summary>
internal abstract class RowPipe(int partitions)
{
    private readonly PartitionSize[] _sizes = new PartitionSize[partitions];

    /// <param name="partition">Counted from the attempt's first. It never goes down.</param>
    /// <param name="chunk">One partition's next rows, which the pipe now owns.</param>
    public void Write(int partition, VertexOutput chunk)
    {
        _sizes[partition] = new PartitionSize(_sizes[partition].Rows + chunk.Sizes[0].Rows, _sizes[partition].Bytes + chunk.Sizes[0].Bytes);
        Take(partition, chunk);
    }

    /// <summary>An output that tells the sizes and holds no rows, since those stay with the pipe.</summary>
    public VertexOutput Finish() => new([], _sizes, null);

    protected abstract void Take(int partition, VertexOutput chunk);
}
