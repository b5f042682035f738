using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>Reads the split that is a stage's current partition, or only a sample of it.</summary>
internal sealed class SourceScan : BatchSource
{
    private readonly StageProgram _program;
    private readonly DataSource _source;
    private readonly ScanRequest _request;
    private readonly IReadOnlyList<Split> _splits;
    private readonly bool _isSample;
    private int _next;
    private SplitReader? _reader;

    public SourceScan(StageProgram program, DataSource source, ScanRequest request, int input, int? sampleRows = null)
    {
        (_program, _source, _request, _isSample) = (program, source, request, sampleRows is not null);
        Split split = program.ReadSingle<Cell<Split>>(input).Value;
        program.Context.NoteSplit(split);
        _splits = sampleRows is int rows ? source.Sample(split, rows) : [split];
        Scale = _isSample ? Math.Max(1, split.Bytes / Math.Max(1, _splits.Sum(piece => (double)piece.Bytes))) : 1;
    }

    /// <summary>How many times larger the split is than what is read of it.</summary>
    public double Scale { get; }

    /// <summary>The rows in the current batch.</summary>
    public int Count { get; private set; }

    public ColumnVector<T> Vector<T>(int index, Selection rows)
    {
        _program.Step = _program.ReadStep;
        return _reader!.Vector<T>(index, rows);
    }

    public override bool Next()
    {
        VertexContext context = _program.Context;
        long bytesRead = context.BytesRead,
            rowsSkipped = context.RowsSkipped;
        _program.Pulse();
        _program.Step = _program.ReadStep;
        while ((Count = _reader?.Read() ?? 0) == 0)
        {
            Dispose();
            if (_next == _splits.Count)
            {
                break;
            }

            _reader = _source.Open(_splits[_next++], _request, context);
            _program.Locate = _reader.Locate;
        }

        if (_isSample)
        {
            // These rows are read again.
            (context.BytesRead, context.RowsSkipped) = (bytesRead, rowsSkipped);
        }

        context.Skipped += new Jobs.SkippedData { BadRows = context.RowsSkipped - rowsSkipped };
        context.ReportSkipped();
        context.SourceRows = (context.SourceRows ?? 0) + (_isSample ? 0 : Count);
        context.Progress = (_program.Partition - context.FirstPartition + (_reader?.Progress ?? 1)) / context.PartitionCount;
        return Count > 0;
    }

    public override void Dispose()
    {
        _program.Locate = null;
        _reader?.Dispose();
        _reader = null;
    }
}
