using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>Chooses the bucket of each row of a shuffle.</summary>
internal interface IRouter<T>
{
    void StartPartition(int partition);

    int Route(in T row, int buckets);
}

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
    private readonly PipeWriter<T>? _pipe = program.Context.Pipe is { } pipe ? new PipeWriter<T>(program, pipe) : null;
    private long _wanted = program.Context.PrefixRows ?? long.MaxValue;
    private int _current;

    protected BufferSet<T> Buffers { get; } =
        new(program, partitions ?? program.Context.PartitionCount, program.OperatorBytes, isOutput: true);

    public virtual void StartPartition(int partition)
    {
        _current = partition - program.Context.FirstPartition;
        _pipe?.StartPartition(_current);
    }

    public VertexOutput Finish() => _pipe?.Finish() ?? Buffers.Detach(freeze: isTable && !program.Context.Job.IsDistributed);

    public void Dispose()
    {
        _pipe?.Dispose();
        Buffers.Dispose();
    }

    protected override void Process(ReadOnlySpan<T> rows)
    {
        if (_pipe is not null)
        {
            _pipe.Write(rows);
            return;
        }

        rows = rows[..(int)Math.Min(rows.Length, _wanted)];
        BufferSet<T> buffers = Buffers;
        foreach (ref readonly T row in rows)
        {
            buffers.Add(_current, in row);
        }

        program.Pulse();
        buffers.Settle();
        if ((_wanted -= rows.Length) == 0)
        {
            throw new PrefixEnded(endsSequence: false);
        }
    }
}

/// <summary>Writes a bucket for each partition of the next stage, unless the job manager made the output pointwise.</summary>
internal sealed class ShuffleWriter<T, TRouter> : PartitionWriter<T>
    where T : struct, IRow<T>
    where TRouter : struct, IRouter<T>
{
    private readonly StageProgram _program;
    private readonly int _step;
    private TRouter _router;
    private long _untilSample = KeySampler.FirstGap;

    public ShuffleWriter(StageProgram program, TRouter router, int step)
        : base(program, partitions: program.Context.Buckets) => (_program, _router, _step) = (program, router, step);

    public override void StartPartition(int partition)
    {
        base.StartPartition(partition);
        _router.StartPartition(partition);
    }

    protected override void Process(ReadOnlySpan<T> rows)
    {
        if (_program.Context.Buckets is not int buckets)
        {
            base.Process(rows);
            return;
        }

        _program.Step = _step;
        BufferSet<T> buffers = Buffers;
        foreach (ref readonly T row in rows)
        {
            buffers.Add(_router.Route(in row, buckets), in row);
        }

        if ((_untilSample -= rows.Length) < 0)
        {
            SampleKey(rows);
        }

        _program.Step = -1;
        _program.Pulse();
        buffers.Settle();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private void SampleKey(ReadOnlySpan<T> rows)
    {
        if (_router is not IKeyRouter<T> keys)
        {
            _untilSample = long.MaxValue;
            return;
        }

        KeySampler sampler = _program.Context.ShuffledKeys ??= new KeySampler();
        ref readonly T row = ref rows[sampler.Choose(rows.Length)];
        (int hash, long passed) = (keys.Route(in row, int.MaxValue), sampler.Gap - _untilSample);
        if (sampler.Repeats(hash, passed))
        {
            sampler.Name(hash, passed, keys.KeyOf(in row));
        }

        _untilSample = sampler.Gap;
    }
}

/// <summary>Deals the rows out in turn. Each partition starts at another bucket, so that short ones spread too.</summary>
internal struct RoundRobinRouter<T> : IRouter<T>
{
    private uint _next;

    public void StartPartition(int partition) => _next = (uint)partition;

    public int Route(in T row, int buckets) => (int)(_next++ % (uint)buckets);
}
