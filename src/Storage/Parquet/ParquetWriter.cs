using DryadNet.Storage.Mapping;
using DryadNet.Vertex;
using ParquetSharp.Schema;

namespace DryadNet.Storage.Parquet;

internal sealed class ParquetWriter<T> : FormatWriter<T>
{
    private const int BatchBytes = 1 << 20;
    private const int BatchRows = 8192;
    private const int LongestStep = 256;

    private readonly BatchMemory _batch = new(BatchBytes);
    private readonly Shredder<T> _shredder;
    private readonly Func<ParquetOutput> _open;
    private ParquetOutput? _output;
    private int _batchRows;

    // How many elements are taken before the batch's size is looked at. It stays small while elements are large.
    private int _step = 1;

    public ParquetWriter(
        Stream stream,
        Member[] members,
        CompressionKind compression,
        int filesAtOnce,
        VertexContext context,
        Func<GroupNode, GroupNode>? arrange = null
    )
    {
        _shredder = Shredder.ForRows<T>(members, _batch);
        var schema = (GroupNode)_shredder.Node;
        schema = arrange?.Invoke(schema) ?? schema;
        Shredder.ILeaf[] leaves = _shredder.Leaves;

        // The file is opened at the first batch, which shows how each column is best encoded.
        _open = () =>
            new ParquetOutput(stream, schema, leaves.Length, compression, filesAtOnce, context, leaves.Select(leaf => leaf.Judge()));
    }

    public override string? Note => Output.Footer?.ToString();

    /// <inheritdoc cref="ParquetOutput.End"/>
    public ReadOnlySpan<byte> End => Output.End;

    private ParquetOutput Output => _output ??= _open();

    private long Bytes => _batch.Bytes + _batch.Arena.Bytes;

    public override void Write(ReadOnlySpan<T> elements)
    {
        while (!elements.IsEmpty)
        {
            (int count, long before) = (Math.Min(elements.Length, Math.Min(_step, BatchRows - _batchRows)), Bytes);
            _shredder.AddRows(elements[..count]);
            elements = elements[count..];
            _batchRows += count;
            _step = Bytes - before > BatchBytes / 8 ? Math.Max(count / 2, 1) : Math.Clamp(2 * count, _step, LongestStep);
            if (_batchRows == BatchRows || Bytes >= BatchBytes)
            {
                FlushBatch();
            }
        }
    }

    public override void Finish()
    {
        if (_batchRows > 0)
        {
            FlushBatch();
        }

        Output.Finish();
    }

    public override void Dispose()
    {
        _output?.Dispose();
        _batch.Dispose();
        base.Dispose();
    }

    private void FlushBatch()
    {
        Output.MakeRoom(_batchRows, 0);
        for (int column = 0; column < _shredder.Leaves.Length; column++)
        {
            _shredder.Leaves[column].Flush(Output.Column(column), Output.Kinds(column));
        }

        Output.Wrote(_batchRows, Bytes);
        _batch.Clear();
        _batchRows = 0;
    }
}
