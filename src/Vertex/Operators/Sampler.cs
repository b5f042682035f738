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
        program.Step = Jobs.SiteFigures.Output;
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
