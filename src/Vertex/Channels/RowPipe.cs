using DryadNet.Jobs;

namespace DryadNet.Vertex;

/// <summary>
/// Takes an attempt's rows a chunk at a time, so that they can be read while the attempt runs. Unless a subclass says otherwise, chunks
/// start small, so that few but costly rows flow too, and grow. They are cut by count alone, so the same rows give the same fingerprint.
/// </summary>
internal abstract class RowPipe(int partitions)
{
    protected const int LargestChunkRows = 32 << 10;
    private const int FirstChunkRows = 16;

    private readonly PartitionSize[] _sizes = new PartitionSize[partitions];
    private int _chunkRows = FirstChunkRows;

    /// <summary>The most rows that the next chunk may have.</summary>
    public virtual long ChunkRows => _chunkRows;

    /// <summary>Whether a chunk of this size should end now, although it has room for more rows.</summary>
    public virtual bool IsDue(long bytes) => false;

    /// <param name="partition">Counted from the attempt's first. It never goes down.</param>
    /// <param name="chunk">One partition's next rows, which the pipe now owns.</param>
    public void Write(int partition, VertexOutput chunk)
    {
        _sizes[partition] = new PartitionSize(_sizes[partition].Rows + chunk.Sizes[0].Rows, _sizes[partition].Bytes + chunk.Sizes[0].Bytes);
        if (chunk.Sizes[0].Rows == _chunkRows)
        {
            _chunkRows = Math.Min(_chunkRows + (_chunkRows / 4), LargestChunkRows);
        }

        Take(partition, chunk);
    }

    /// <summary>An output that tells the sizes and holds no rows, since those stay with the pipe.</summary>
    public virtual VertexOutput Finish() => new([], _sizes, null);

    protected abstract void Take(int partition, VertexOutput chunk);
}
