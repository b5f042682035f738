using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>Writes a bucket for each partition of the next stage, unless the job manager made the output pointwise.</summary>
internal sealed class ShuffleWriter<T, TRouter> : PartitionWriter<T>
    where T : struct, IRow<T>
    where TRouter : struct, IRouter<T>
{
    private const int ShortestCopiedRun = 16;

    private readonly int[] _targets = new int[MaxBatchRows];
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
        Scatter(rows, buckets, buffers);
        if ((_untilSample -= rows.Length) < 0)
        {
            SampleKey(rows);
        }

        _program.Step = Jobs.SiteFigures.Output;
        _program.Pulse();
        buffers.Settle();
    }

    /// <summary>Adds each row to its bucket. Rows that are nearly sorted go to ranges in long runs, and those are copied at once.</summary>
    private void Scatter(ReadOnlySpan<T> rows, int buckets, BufferSet<T> buffers)
    {
        Span<int> targets = _targets.AsSpan(0, rows.Length);
        (int runs, int previous) = (0, -1);
        for (int i = 0; i < rows.Length; i++)
        {
            int target = targets[i] = _router.Route(in rows[i], buckets);
            runs += target != previous ? 1 : 0;
            previous = target;
        }

        if (runs * ShortestCopiedRun > rows.Length)
        {
            for (int i = 0; i < rows.Length; i++)
            {
                buffers.Add(targets[i], in rows[i]);
            }

            return;
        }

        for (int start = 0, length; start < rows.Length; start += length)
        {
            length = targets[start..].IndexOfAnyExcept(targets[start]) is >= 0 and int next ? next : rows.Length - start;
            buffers.AddRange(targets[start], rows.Slice(start, length));
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private void SampleKey(ReadOnlySpan<T> rows)
    {
        if (!_program.Context.Job.Settings.SamplesKeys || _router is not IKeyRouter<T> keys)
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
