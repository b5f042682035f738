namespace DryadNet.Vertex;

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
