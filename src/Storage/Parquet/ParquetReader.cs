using DryadNet.Storage.Mapping;
using DryadNet.Vertex;
using ParquetSharp;

namespace DryadNet.Storage.Parquet;

/// <summary>Reads the requested columns of a range of row groups.</summary>
internal sealed class ParquetReader : PieceReader
{
    private readonly ParquetFile _file;
    private readonly RowGroupFilter _filter;
    private readonly VertexContext _context;
    private readonly TextArena _batchTexts = new();
    private readonly TextArena _folderTexts = new();
    private readonly List<(ParquetColumn Column, Member Member, string Name)> _decoded = [];
    private readonly object[] _columns;
    private readonly int _firstGroup;
    private readonly int _endGroup;
    private RowGroupColumns? _group;
    private int _nextGroup;
    private long _groupRows;
    private long _rowsLeft;
    private long _rowsBefore;
    private long _countedBytes;
    private int _rows;

    /// <summary>It disposes the file.</summary>
    public ParquetReader(ParquetFile file, ParquetPiece piece, RecordMap map, ScanRequest request, VertexContext context)
    {
        (_file, _context, _rowsBefore) = (file, context, piece.RowsBefore ?? 0);
        (_firstGroup, _nextGroup, _endGroup) = (piece.FirstGroup, piece.FirstGroup, Math.Min(piece.EndGroup, file.RowGroups));
        _filter = new RowGroupFilter(file, map, new FolderColumns(map, piece.File), request.Conditions);
        _columns = Array.ConvertAll(
            request.Fields,
            field =>
            {
                if (_filter.Nodes[field] is not { } node)
                {
                    return _filter.Folders.Column(field, _folderTexts);
                }

                _decoded.Add((ParquetColumn.For(map.Members[field], node), map.Members[field], node.Name));
                return _decoded[^1].Column;
            }
        );
    }

    public override double Progress =>
        (_nextGroup - _firstGroup - ((double)_rowsLeft / Math.Max(_groupRows, 1))) / Math.Max(_endGroup - _firstGroup, 1);

    public override int Read()
    {
        _context.Cancellation.ThrowIfCancellationRequested();
        _rowsBefore += _rows;
        _batchTexts.Clear();
        int current = 0;
        try
        {
            bool opens = _rowsLeft == 0;
            _rows = opens && !NextGroup() ? 0 : (int)Math.Min(_rowsLeft, BatchColumn.Rows);
            for (; _rows > 0 && current < _decoded.Count; current++)
            {
                if (opens)
                {
                    _decoded[current].Column.Open(_group!);
                }

                _decoded[current].Column.Read(_rows);
            }
        }
        catch (Exception e) when (ParquetFile.IsFailure(e))
        {
            throw _file.Unreadable(e);
        }
        catch (Exception e) when (Conversion.IsMisfit(e) && current < _decoded.Count)
        {
            throw new DryadException(
                $"The column '{_decoded[current].Name}' of '{_file.Uri}' cannot fill the member {_decoded[current].Member} "
                    + $"in rows {Position(0)} to {Position(_rows - 1)}. {e.Message}",
                e
            );
        }

        _rowsLeft -= _rows;
        _context.BytesRead += _file.BytesRead - _countedBytes;
        _countedBytes = _file.BytesRead;
        return _rows;
    }

    public override ReadOnlySpan<T> Column<T>(int index) => BatchColumn.Values<T>(_columns[index], _rows);

    public override long Position(int row) => _rowsBefore + row + 1;

    public override string Locate(int row) => $"{_file.Uri}, row {Position(row)}";

    public override void Dispose()
    {
        _group?.Dispose();
        _file.Dispose();
        _batchTexts.Dispose();
        _folderTexts.Dispose();
    }

    private bool NextGroup()
    {
        while (_nextGroup < _endGroup)
        {
            _group?.Dispose();
            _group = new RowGroupColumns(_file.Reader.RowGroup(_nextGroup++), _file.Schema, _batchTexts, _file.Uri);
            RowGroupMetaData group = _group.Group.MetaData;
            if (_filter.MayMatch(group))
            {
                _groupRows = _rowsLeft = group.NumRows;
                return true;
            }

            _rowsBefore += group.NumRows;
        }

        return false;
    }
}
