using DryadNet.Storage.Mapping;
using DryadNet.Vertex;
using ParquetSharp;
using ParquetSharp.Schema;

namespace DryadNet.Storage.Parquet;

internal sealed class ParquetWriter<T> : FormatWriter<T>
{
    private const int BatchBytes = 1 << 20;

    private readonly TextArena _arena = new();
    private readonly Shredder<T> _shredder;
    private readonly ParquetOutput _output;
    private RowGroupWriter? _group;
    private ColumnWriter[] _columns = [];
    private int _batchRows;
    private int _groupRows;
    private long _groupBytes;

    public ParquetWriter(Stream stream, Member[] members, CompressionKind compression)
    {
        _shredder = Shredder.ForRows<T>(members, _arena);
        _output = new ParquetOutput(stream, (GroupNode)_shredder.Node, compression);
    }

    public override void Write(ReadOnlySpan<T> elements)
    {
        foreach (T element in elements)
        {
            _shredder.Add(element, 0);
            if (++_batchRows == BatchColumn.Rows || _arena.Bytes > BatchBytes)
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

        CloseGroup();
        _output.Finish();
    }

    public override void Dispose()
    {
        _output.Dispose();
        _arena.Dispose();
        base.Dispose();
    }

    private void FlushBatch()
    {
        if (_group is null)
        {
            _group = _output.Writer.AppendBufferedRowGroup();
            _columns = [.. Enumerable.Range(0, _shredder.Leaves.Length).Select(_group.Column)];
        }

        for (int column = 0; column < _columns.Length; column++)
        {
            _groupBytes += _shredder.Leaves[column].Flush(_columns[column]);
        }

        (_groupRows, _groupBytes, _batchRows) = (_groupRows + _batchRows, _groupBytes + _arena.Bytes, 0);
        _arena.Clear();
        if (_groupRows >= ParquetOutput.RowGroupRows || _groupBytes >= ParquetOutput.RowGroupBytes)
        {
            CloseGroup();
        }
    }

    private void CloseGroup()
    {
        _group?.Close();
        _output.Check();
        (_group, _groupRows, _groupBytes) = (null, 0, 0);
    }
}
