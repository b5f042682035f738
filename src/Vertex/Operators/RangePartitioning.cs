using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>A sampled row with only its keys set. Its place breaks ties, so that even equal keys can be split into even ranges.</summary>
internal struct Sample<T> : IRow<Sample<T>>
    where T : struct, IRow<T>
{
    public T Row;
    public long Position;

    /// <summary>How many rows it stands for.</summary>
    public double Weight;
    public long Partition;

    public static int TextCount => T.TextCount;

    public static ref Utf8Text TextAt(ref Sample<T> row, int index) => ref T.TextAt(ref row.Row, index);
}

/// <summary>Takes evenly spaced rows of each partition: every n-th, where n doubles whenever there are too many.</summary>
internal sealed class Sampler<T>(StageProgram program) : BatchSink<T>, IStageOutput, IDisposable
    where T : struct, IRow<T>
{
    private readonly PartitionWriter<Sample<T>> _writer = new(program);
    private RowList<T> _kept = new();
    private RowList<T> _spare = new();
    private long _seen;
    private long _stride = 1;

    /// <summary>How many rows to take of each partition, at the least.</summary>
    public int Wanted { get; } =
        Math.Max(16, program.Context.Buckets!.Value * 16 / program.Context.Job.Slots / program.Context.PartitionCount);

    public void StartPartition(int partition) => _writer.StartPartition(partition);

    /// <summary>Ends a partition, which holds <paramref name="scale"/> times the rows that were seen.</summary>
    public void EndPartition(double scale)
    {
        Flush();
        for (int i = 0; i < _kept.Count; i++)
        {
            _writer.Append() = new Sample<T>
            {
                Row = _kept[i],
                Partition = program.Partition,
                Position = (long)(i * _stride * scale),
                Weight = _stride * scale,
            };
        }

        _writer.Flush();
        _kept.Clear();
        (_seen, _stride) = (0, 1);
    }

    public VertexOutput Finish() => _writer.Finish();

    public void Dispose()
    {
        _writer.Dispose();
        _kept.Dispose();
        _spare.Dispose();
    }

    protected override void Process(ReadOnlySpan<T> rows)
    {
        long end = _seen + rows.Length;
        while (_kept.Count * _stride < end)
        {
            _kept.Add(rows.Slice((int)((_kept.Count * _stride) - _seen), 1));
            if (_kept.Count == 2 * Wanted)
            {
                for (int i = 0; i < _kept.Count; i += 2)
                {
                    _spare.Add(_kept.Span.Slice(i, 1));
                }

                _kept.Clear();
                (_kept, _spare, _stride) = (_spare, _kept, 2 * _stride);
            }
        }

        _seen = end;
    }
}

internal static class RangeBoundaries
{
    /// <summary>Writes the sample that starts each range but the first.</summary>
    public static void Choose<T, TOps>(StageProgram program, TOps ops, int step, PartitionWriter<Sample<T>> output)
        where T : struct, IRow<T>
        where TOps : struct, IOrdering<T>
    {
        using RowList<Sample<T>> samples = ReadAll<T>(program, 0);
        program.Step = step;
        int[] order = new int[samples.Count];
        double total = 0;
        for (int i = 0; i < order.Length; i++)
        {
            order[i] = i;
            total += samples[i].Weight;
        }

        // Samples arrive in the order of their places.
        Array.Sort(order, (a, b) => ops.Compare(in samples[a].Row, in samples[b].Row) is var by and not 0 ? by : a.CompareTo(b));
        int buckets = program.Context.Buckets!.Value,
            chosen = 1;
        double before = 0;
        foreach (int index in order)
        {
            for (; chosen < buckets && before >= total * chosen / buckets; chosen++)
            {
                output.Append() = samples[index];
            }

            before += samples[index].Weight;
        }

        output.Flush();
    }

    public static RowList<Sample<T>> ReadAll<T>(StageProgram program, int input)
        where T : struct, IRow<T>
    {
        RowList<Sample<T>> samples = program.Own(new RowList<Sample<T>>());
        using RowReader<Sample<T>> reader = program.Open<Sample<T>>(input);
        while (reader.Next())
        {
            samples.Add(reader.Batch);
        }

        return samples;
    }

    /// <summary>The range of a key among boundaries that the user gave: how many of them are at or below it.</summary>
    public static int Find<TKey>(IReadOnlyList<TKey> boundaries, TKey key, IComparer<TKey>? comparer)
    {
        comparer ??= Comparer<TKey>.Default;
        (int low, int high) = (0, boundaries.Count);
        while (low < high)
        {
            int middle = (low + high) / 2;
            (low, high) = comparer.Compare(boundaries[middle], key) <= 0 ? (middle + 1, high) : (low, middle);
        }

        return low;
    }

    /// <summary><see cref="Find"/> with no call through an interface.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static int FindInDefaultOrder<TKey>(TKey[] boundaries, TKey key)
        where TKey : struct
    {
        (int low, int high) = (0, boundaries.Length);
        while (low < high)
        {
            int middle = (low + high) >>> 1;
            (low, high) = Comparer<TKey>.Default.Compare(boundaries[middle], key) <= 0 ? (middle + 1, high) : (low, middle);
        }

        return low;
    }
}

/// <summary>Sends a row to the range after the last boundary at or below it.</summary>
internal struct RangeRouter<T, TOps> : IRouter<T>
    where T : struct, IRow<T>
    where TOps : struct, IOrdering<T>
{
    private readonly RowList<Sample<T>> _boundaries;
    private readonly ulong[] _prefixes;
    private readonly bool _splitsTies;
    private TOps _ops;
    private long _partition;
    private long _position;

    public RangeRouter(StageProgram program, TOps ops, int boundaryInput, bool splitsTies)
    {
        (_ops, _splitsTies) = (ops, splitsTies);
        _boundaries = RangeBoundaries.ReadAll<T>(program, boundaryInput);
        _prefixes = new ulong[_boundaries.Count];
        for (int i = 0; i < _prefixes.Length; i++)
        {
            _prefixes[i] = _ops.Prefix(in _boundaries[i].Row);
        }
    }

    public void StartPartition(int partition) => (_partition, _position) = (partition, 0);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public int Route(in T row, int buckets)
    {
        _position++;
        ulong[] prefixes = _prefixes;
        if (prefixes.Length == 0)
        {
            return 0;
        }

        // Without branches, which a random key would mispredict at every other step.
        ulong prefix = _ops.Prefix(in row);
        int below = 0;
        for (int length = prefixes.Length, half; length > 1; length -= half)
        {
            half = length / 2;
            below += half & -Unsafe.BitCast<bool, byte>(prefixes[below + half - 1] < prefix);
        }

        below += Unsafe.BitCast<bool, byte>(prefixes[below] < prefix);
        return below < prefixes.Length && prefixes[below] == prefix ? RouteTie(in row, prefix, below) : below;
    }

    private int RouteTie(in T row, ulong prefix, int low)
    {
        for (int high = _prefixes.Length; low < high;)
        {
            int middle = (low + high) / 2;
            ref Sample<T> boundary = ref _boundaries[middle];
            int order = _prefixes[middle] > prefix ? 1 : _ops.Compare(in boundary.Row, in row);
            if (order == 0 && _splitsTies)
            {
                order =
                    boundary.Partition != _partition
                        ? boundary.Partition.CompareTo(_partition)
                        : boundary.Position.CompareTo(_position - 1);
            }

            (low, high) = order <= 0 ? (middle + 1, high) : (low, middle);
        }

        return low;
    }
}
