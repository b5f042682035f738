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

/// <summary>
/// Cuts rows into the chunks of a pipe. Chunks start small, so that few but costly rows flow too, and grow. They are cut by count
/// alone, so the same rows give the same fingerprint.
/// </summary>
internal sealed class PipeWriter<T>(StageProgram program, RowPipe pipe) : IDisposable
    where T : struct, IRow<T>
{
    private const int FirstChunkRows = 16;
    private const int LargestChunkRows = 32 << 10;

    private BufferSet<T>? _chunk;
    private int _chunkRows = FirstChunkRows;
    private int _partition;

    public void StartPartition(int partition)
    {
        Seal();
        _partition = partition;
    }

    public void Write(ReadOnlySpan<T> rows)
    {
        while (!rows.IsEmpty)
        {
            BufferSet<T> chunk = _chunk ??= new BufferSet<T>(program, 1, program.OperatorBytes, isOutput: true);
            int taken = (int)Math.Min(rows.Length, _chunkRows - chunk.RowsIn(0));
            foreach (ref readonly T row in rows[..taken])
            {
                chunk.Add(0, in row);
            }

            rows = rows[taken..];
            chunk.Settle();
            if (chunk.RowsIn(0) == _chunkRows)
            {
                Seal();
                _chunkRows = Math.Min(_chunkRows + (_chunkRows / 4), LargestChunkRows);
            }
        }

        program.Pulse();
    }

    public VertexOutput Finish()
    {
        Seal();
        return pipe.Finish();
    }

    public void Dispose() => _chunk?.Dispose();

    private void Seal()
    {
        if (_chunk is not null)
        {
            VertexOutput rows = _chunk.Detach(freeze: false);
            _chunk = null;
            program.Step = -1;
            pipe.Write(_partition, rows);
        }
    }
}
