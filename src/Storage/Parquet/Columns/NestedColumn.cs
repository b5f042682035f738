using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Parquet;

/// <summary>
/// A column of lists, maps or structs. Only decoding shows how large its rows are, so it is decoded when a batch starts. Rows that another
/// column leaves out of the batch wait for the next.
/// </summary>
internal sealed class NestedColumn<T>(Member member, ParquetNode node, ParquetFile file, long batchBytes) : ParquetColumn<T>
{
    private readonly BatchMemory _memory = new(batchBytes);
    private readonly T[] _values = new T[Selection.MostRows];
    private RowGroupColumns? _columns;
    private Assembler<T>? _assembler;
    private Exception? _misfitOfNext;

    // The rows of the row group that are in _values, and where the batch starts among them.
    private long _firstRow;
    private int _filled;
    private int _offset;

    public override void Open(RowGroupFooter group)
    {
        _columns?.Dispose();
        Array.Clear(_values, 0, _filled);
        (_columns, _assembler, _firstRow, _filled) = (new RowGroupColumns(file, group), null, 0, 0);
    }

    public override int Start(long row, int wanted)
    {
        if (row >= _firstRow + _filled && _misfitOfNext is null)
        {
            Fill(row, wanted);
        }

        _offset = (int)Math.Min(row - _firstRow, _filled);
        Misfit = _offset < _filled ? null : (0, _misfitOfNext!);
        return Math.Min(wanted, _filled - _offset);
    }

    public override ColumnVector<T> Vector(Selection rows) => new(_values.AsSpan(_offset.._filled));

    public override void Dispose()
    {
        _columns?.Dispose();
        _memory.Dispose();
    }

    private void Fill(long row, int wanted)
    {
        long decodedRow = _firstRow + _filled;
        Array.Clear(_values, 0, _filled);
        _memory.Clear();
        (_firstRow, _filled) = (row, 0);
        try
        {
            _assembler ??= Assembler.ForMember<T>(member, node, _columns!, _memory);
            foreach (Assembler.ILeaf leaf in row > decodedRow ? _assembler.Leaves : [])
            {
                leaf.SkipRows(decodedRow, row);
            }

            for (; _filled < wanted && !_memory.IsFull; _filled++)
            {
                _values[_filled] = _assembler.Read();
            }
        }
        catch (Exception e) when (Conversion.IsMisfit(e))
        {
            _misfitOfNext = e;
        }
    }
}
