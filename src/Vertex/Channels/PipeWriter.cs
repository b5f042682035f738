using System.Diagnostics;

namespace DryadNet.Vertex;

/// <summary>Cuts rows into the chunks of a pipe. It is not generic, so that a new type of row has less to compile.</summary>
internal sealed class PipeWriter : IDisposable
{
    private static readonly long SlowBatchTicks = Stopwatch.Frequency / 1000;

    private readonly StageProgram _program;
    private readonly RowPipe _pipe;
    private long _lastWritten;
    private int _partition;

    public PipeWriter(StageProgram program, RowPipe pipe)
    {
        (_program, _pipe) = (program, pipe);
        program.Context.BetweenBatches += SealIfDue;
    }

    /// <summary>The chunk that is being filled, which the caller makes if there is none.</summary>
    public BufferSet? Chunk { get; set; }

    public int Room => (int)(_pipe.ChunkRows - (Chunk?.RowsIn(0) ?? 0));

    public void StartPartition(int partition)
    {
        Seal();
        _partition = partition;
    }

    public void OnAdded()
    {
        Chunk!.Settle();
        if (Room == 0)
        {
            Seal();
        }

        SealIfDue();
    }

    /// <summary>How many rows to gather before the next write: about a millisecond's worth, going by the time since the last.</summary>
    public int Pace(int rows)
    {
        (long before, _lastWritten) = (_lastWritten, Stopwatch.GetTimestamp());
        return _lastWritten - before > SlowBatchTicks ? Math.Max(rows / 4, 1) : Math.Min(rows * 2, 1 << 10);
    }

    public VertexOutput Finish()
    {
        Seal();
        return _pipe.Finish();
    }

    public void Dispose() => Chunk?.Dispose();

    private void SealIfDue()
    {
        if (Chunk is not null && _pipe.IsDue(Chunk.BytesIn(0)))
        {
            Seal();
        }
    }

    private void Seal()
    {
        if (Chunk is not null)
        {
            (int step, _program.Step) = (_program.Step, Jobs.SiteFigures.Output);
            VertexOutput rows = Chunk.Detach(freeze: false);
            Chunk = null;
            _program.Step = Jobs.SiteFigures.Waiting;
            _pipe.Write(_partition, rows);
            _program.Step = step;
        }
    }
}
