using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>Writes one partition for each that the vertex computes.</summary>
/// <param name="program">The attempt.</param>
/// <param name="isTable">Whether later jobs read the rows.</param>
/// <param name="partitions">How many it writes, if not one for each of the vertex's.</param>
internal class PartitionWriter<T>(StageProgram program, bool isTable = false, int? partitions = null)
    : BatchSink<T>,
        IStageOutput,
        IDisposable
    where T : struct, IRow<T>
{
    private readonly PipeWriter? _pipe = program.Context.Pipe is { } pipe ? new PipeWriter(program, pipe) : null;
    private long _wanted = program.Context.PrefixRows ?? long.MaxValue;
    private int _current;
    private int _offeredRows = program.Context.Pipe is null ? int.MaxValue : 1;

    protected BufferSet<T> Buffers { get; } =
        new(program, partitions ?? program.Context.PartitionCount, program.OperatorBytes, isOutput: true);

    public virtual void StartPartition(int partition)
    {
        _current = partition - program.Context.FirstPartition;
        _pipe?.StartPartition(_current);
    }

    /// <summary>Called after each row of a result, so that a row that took long to make does not wait for a full batch.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Offer()
    {
        if (Gathered >= _offeredRows)
        {
            FlushAndReturn(program);
        }
    }

    public VertexOutput Finish() => _pipe?.Finish() ?? Buffers.Detach(freeze: isTable && !program.Context.Job.IsDistributed);

    public void Dispose()
    {
        _pipe?.Dispose();
        Buffers.Dispose();
    }

    protected override void Process(ReadOnlySpan<T> rows)
    {
        program.Step = Jobs.SiteFigures.Output;
        if (_pipe is not null)
        {
            for (int taken; !rows.IsEmpty; rows = rows[taken..])
            {
                taken = Math.Min(rows.Length, _pipe.Room);
                _pipe.Chunk ??= new BufferSet<T>(program, 1, program.OperatorBytes, isOutput: true);
                Unsafe.As<BufferSet<T>>(_pipe.Chunk).AddRange(0, rows[..taken]);
                _pipe.OnAdded();
            }

            _offeredRows = _pipe.Pace(_offeredRows);
            program.Pulse();
            return;
        }

        rows = rows[..(int)Math.Min(rows.Length, _wanted)];
        Buffers.AddRange(_current, rows);
        program.Pulse();
        Buffers.Settle();
        if ((_wanted -= rows.Length) == 0)
        {
            throw new PrefixEnded(endsSequence: false);
        }
    }
}
