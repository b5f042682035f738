using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Parquet;

/// <summary>
/// Reads the requested columns of a piece. It goes through the ranges of rows that the filter leaves, in batches that end wherever a column
/// needs them to, such as at the end of a page. Values are decoded when they are asked for.
/// </summary>
internal sealed class ParquetReader : PieceReader
{
    private const int BatchBytes = 8 << 20;
    private const int LeastColumnBytes = 64 << 10;

    private readonly ParquetFile _file;
    private readonly RowGroupFilter _filter;
    private readonly VertexContext _context;
    private readonly RecordMap _map;
    private readonly int[] _fields;
    private readonly List<ParquetColumn> _columns = [];
    private readonly List<RowRange> _ranges = [];
    private readonly long[] _deleted;
    private readonly int _endGroup;
    private readonly long _firstRow;
    private readonly long _endRow;
    private RowGroupFooter? _group;
    private Selection? _all;
    private DryadException? _failure;
    private int _nextGroup;
    private int _nextRange;
    private int _nextDeleted;
    private long _countedBytes;

    // The batch: its first row in the file, and its length.
    private long _row;
    private int _rows;

    /// <summary>It disposes the file.</summary>
    public ParquetReader(ParquetFile file, ParquetPiece piece, RecordMap map, ScanRequest request, VertexContext context)
    {
        (_file, _context, _map, _fields) = (file, context, map, request.Fields);
        (_nextGroup, _endGroup) = (piece.FirstGroup, Math.Min(piece.EndGroup, file.RowGroups));
        (_firstRow, _endRow) = piece.RowsIn(file.Footer);
        (_row, _deleted) = (_firstRow, file.View?.DeletedRows() ?? []);
        _filter = new RowGroupFilter(file, map, new FolderColumns(map, piece.File), request.Conditions);
        foreach (int field in file.IsEmpty ? [] : _fields)
        {
            _columns.Add(
                _filter.Nodes[field] is { } node
                    ? ParquetColumn.For(map.Members[field], node, file, Math.Max(BatchBytes / _fields.Length, LeastColumnBytes))
                    : ParquetColumn.Constant(map.Members[field], _filter.Folders.Value(field))
            );
        }
    }

    public override double Progress => (double)(_row - _firstRow) / Math.Max(_endRow - _firstRow, 1);

    public override int Read()
    {
        _context.Cancellation.ThrowIfCancellationRequested();
        if (_failure is null)
        {
            try
            {
                _row += _rows;
                _rows = StartBatch();
            }
            catch (Exception e) when (ParquetFile.IsFailure(e))
            {
                throw _file.Unreadable(e);
            }
        }

        CountBytes();
        return _failure is null ? _rows : throw _failure;
    }

    public override ColumnVector<T> Vector<T>(int index, Selection rows)
    {
        var column = (ParquetColumn<T>)_columns[index];
        try
        {
            int selected = rows.Count;
            ColumnVector<T> vector = selected == 0 ? default : column.Vector(rows);
            _failure = rows.Count < selected ? Misfit(index) : _failure;
            return vector;
        }
        catch (Exception e) when (ParquetFile.IsFailure(e))
        {
            // No rows come from a damaged page. The next Read reports it, where a file that has changed meanwhile is told apart.
            _failure = _file.Unreadable(e);
            rows.EndBefore(0);
            return default;
        }
    }

    public override ReadOnlySpan<T> Column<T>(int index)
    {
        (_all ??= new Selection()).SelectAll(_failure is null ? _rows : 0);
        ColumnVector<T> vector = Vector<T>(index, _all);
        return _failure is null ? ((ParquetColumn<T>)_columns[index]).Expand(vector, _rows, _row) : throw _failure;
    }

    public override long Position(int row) => _row + row + 1;

    public override string Locate(int row) => $"{_file.Uri}, row {Position(row)}";

    public override void Dispose()
    {
        CountBytes();
        _columns.ForEach(column => column.Dispose());
        _file.Dispose();
    }

    private void CountBytes()
    {
        _context.BytesRead += _file.BytesRead - _countedBytes;
        _countedBytes = _file.BytesRead;
    }

    /// <summary>Counts what the filter has left out of the piece's rows in the current row group.</summary>
    private void CountSkipped(long rows)
    {
        foreach (RowRange range in _ranges)
        {
            rows -= range.End - range.First;
        }

        _context.Skipped += new Jobs.SkippedData { RowGroups = rows > 0 && rows == _group!.Rows ? 1 : 0, Rows = rows };
    }

    private DryadException Misfit(int index)
    {
        (int row, Exception cause) = _columns[index].Misfit!.Value;
        return new DryadException(
            $"The column '{_filter.Nodes[_fields[index]]!.Name}' of '{_file.Uri}' cannot fill the member {_map.Members[_fields[index]]} "
                + $"in row {Position(row)}. {cause.Message}",
            cause
        );
    }

    private int StartBatch()
    {
        int rows = (int)Math.Min(NextRows(), Selection.MostRows);
        for (int index = 0; index < _columns.Count && rows > 0; index++)
        {
            rows = _columns[index].Start(_row - _group!.FirstRow, rows);
            _failure = rows == 0 ? Misfit(index) : null;
        }

        return rows;
    }

    /// <summary>Moves to the next row that is wanted, and returns how many are wanted from there on without a gap.</summary>
    private long NextRows()
    {
        while (_nextRange < _ranges.Count || NextGroup())
        {
            long end = _group!.FirstRow + _ranges[_nextRange].End;
            _row = Math.Max(_row, _group.FirstRow + _ranges[_nextRange].First);
            for (; _nextDeleted < _deleted.Length && _deleted[_nextDeleted] <= _row && _row < end; _nextDeleted++)
            {
                _row += _deleted[_nextDeleted] == _row ? 1 : 0;
            }

            if (_row < end)
            {
                return Math.Min(end, _nextDeleted < _deleted.Length ? _deleted[_nextDeleted] : end) - _row;
            }

            _nextRange++;
        }

        return 0;
    }

    private bool NextGroup()
    {
        _ranges.Clear();
        for (_nextRange = 0; _nextGroup < _endGroup && _ranges.Count == 0; _nextGroup++)
        {
            _context.Cancellation.ThrowIfCancellationRequested();
            _group = _file.Footer.RowGroups[_nextGroup];
            (long first, long end) = (Math.Max(_firstRow - _group.FirstRow, 0), Math.Min(_endRow - _group.FirstRow, _group.Rows));
            _filter.FindRows(_group, first, end, _ranges);
            CountSkipped(Math.Max(end - first, 0));
        }

        if (_ranges.Count == 0)
        {
            return false;
        }

        _group!.CheckRows();
        foreach (ParquetColumn column in _columns)
        {
            column.Open(_group);
        }

        return true;
    }
}
