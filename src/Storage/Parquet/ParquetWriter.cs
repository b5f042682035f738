using DryadNet.Storage.Mapping;
using DryadNet.Vertex;
using ParquetSharp.Schema;

namespace DryadNet.Storage.Parquet;

internal sealed class ParquetWriter<T> : FormatWriter<T>
{
    private const int BatchBytes = 1 << 20;

    private readonly BatchMemory _batch = new(BatchBytes);
    private readonly Shredder<T> _shredder;
    private readonly ParquetOutput _output;
    private int _batchRows;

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
        _output = new ParquetOutput(stream, arrange?.Invoke(schema) ?? schema, _shredder.Leaves.Length, compression, filesAtOnce, context);
    }

    public override string? Note => _output.Footer?.ToString();

    /// <inheritdoc cref="ParquetOutput.Metadata"/>
    public ParquetSharp.FileMetaData Metadata => _output.Metadata;

    public override void Write(ReadOnlySpan<T> elements)
    {
        foreach (T element in elements)
        {
            _shredder.Add(element, 0);
            if (++_batchRows == BatchColumn.Rows || _batch.Bytes + _batch.Arena.Bytes >= BatchBytes)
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

        _output.Finish();
    }

    public override void Dispose()
    {
        _output.Dispose();
        _batch.Dispose();
        base.Dispose();
    }

    private void FlushBatch()
    {
        _output.MakeRoom(_batchRows, 0);
        for (int column = 0; column < _shredder.Leaves.Length; column++)
        {
            _shredder.Leaves[column].Flush(_output.Column(column), _output.Kinds(column));
        }

        _output.Wrote(_batchRows, _batch.Bytes + _batch.Arena.Bytes);
        _batch.Clear();
        _batchRows = 0;
    }
}
