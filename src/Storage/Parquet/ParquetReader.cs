using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Parquet;

/// <summary>Reads the requested columns of a range of row groups. A batch is the rows of a window that every column has filled.</summary>
internal sealed class ParquetReader : PieceReader
{
    private const int BatchBytes = 8 << 20;
    private const int LeastColumnBytes = 64 << 10;

    private readonly ParquetFile _file;
    private readonly RowGroupFilter _filter;
    private readonly VertexContext _context;
    private readonly TextArena _folderTexts = new();
    private readonly List<(ParquetColumn Column, Member Member, string Name)> _decoded = [];
    private readonly object[] _columns;
    private readonly long[] _deleted;
    private readonly int _firstGroup;
    private readonly int _endGroup;
    private RowGroupColumns? _group;
    private int _nextGroup;
    private long _groupRows;
    private long _rowsLeft;
    private long _rowsBefore;
    private long _countedBytes;
    private int _windowRows;
    private int _first;
    private int _rows;

    /// <summary>It disposes the file.</summary>
    public ParquetReader(ParquetFile file, ParquetPiece piece, RecordMap map, ScanRequest request, VertexContext context)
    {
        (_file, _context, _rowsBefore) = (file, context, piece.RowsBefore ?? 0);
        (_firstGroup, _nextGroup, _endGroup) = (piece.FirstGroup, piece.FirstGroup, Math.Min(piece.EndGroup, file.RowGroups));
        _deleted = file.View?.DeletedRows() ?? [];
        _filter = new RowGroupFilter(file, map, new FolderColumns(map, piece.File), request.Conditions);
        _columns = Array.ConvertAll(
            file.IsEmpty ? [] : request.Fields,
            field =>
            {
                if (_filter.Nodes[field] is not { } node)
                {
                    return _filter.Folders.Column(field, _folderTexts);
                }

                var memory = new BatchMemory(Math.Max(BatchBytes / request.Fields.Length, LeastColumnBytes));
                _decoded.Add((ParquetColumn.For(map.Members[field], node, memory), map.Members[field], node.Name));
                return _decoded[^1].Column;
            }
        );
    }

    public override double Progress =>
        (_nextGroup - _firstGroup - ((double)_rowsLeft / Math.Max(_groupRows, 1))) / Math.Max(_endGroup - _firstGroup, 1);

    public override int Read()
    {
        while (ReadAny() > 0)
        {
            int next = Array.BinarySearch(_deleted, _rowsBefore);
            int rows =
                next >= 0 ? 1
                : ~next < _deleted.Length ? (int)Math.Min(_rows, _deleted[~next] - _rowsBefore)
                : _rows;
            (_rowsLeft, _rows) = (_rowsLeft + _rows - rows, rows);
            if (next < 0)
            {
                break;
            }
        }

        return _rows;
    }

    private int ReadAny()
    {
        _context.Cancellation.ThrowIfCancellationRequested();
        (_rowsBefore, _first) = (_rowsBefore + _rows, _first + _rows);
        try
        {
            if (_first == _windowRows)
            {
                (_first, _windowRows) = (0, _rowsLeft == 0 && !NextGroup() ? 0 : (int)Math.Min(_rowsLeft, BatchColumn.Rows));
            }

            _rows = _windowRows == 0 ? 0 : FillColumns();
        }
        catch (Exception e) when (ParquetFile.IsFailure(e))
        {
            throw _file.Unreadable(e);
        }

        _rowsLeft -= _rows;
        _context.BytesRead += _file.BytesRead - _countedBytes;
        _countedBytes = _file.BytesRead;
        return _rows;
    }

    public override ReadOnlySpan<T> Column<T>(int index) => BatchColumn.Values<T>(_columns[index], _first + _rows)[_first..];

    public override long Position(int row) => _rowsBefore + row + 1;

    public override string Locate(int row) => $"{_file.Uri}, row {Position(row)}";

    public override void Dispose()
    {
        _group?.Dispose();
        _file.Dispose();
        _decoded.ForEach(each => each.Column.Dispose());
        _folderTexts.Dispose();
    }

    private int FillColumns()
    {
        int end = _windowRows;
        foreach ((ParquetColumn column, Member member, string name) in _decoded)
        {
            column.Reach(_first, _windowRows);
            end =
                column.Filled > _first
                    ? Math.Min(end, column.Filled)
                    : throw new DryadException(
                        $"The column '{name}' of '{_file.Uri}' cannot fill the member {member} in row {Position(0)}. {column.Misfit!.Message}",
                        column.Misfit
                    );
        }

        return end - _first;
    }

    private bool NextGroup()
    {
        while (_nextGroup < _endGroup)
        {
            _group?.Dispose();
            _group = new RowGroupColumns(_file, _nextGroup++);
            if (_filter.MayMatch(_group.MetaData))
            {
                _groupRows = _rowsLeft = _group.MetaData.NumRows;
                _decoded.ForEach(each => each.Column.Open(_group));
                return true;
            }

            _rowsBefore += _group.MetaData.NumRows;
        }

        return false;
    }
}
