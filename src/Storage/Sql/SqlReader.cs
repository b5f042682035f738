using System.Data.Common;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Sql;

/// <summary>Streams one SELECT of the requested columns.</summary>
internal sealed class SqlReader(SqlAddress table, SqlSplit split, RecordMap map, ScanRequest request, VertexContext context) : SplitReader
{
    private const int BatchTextBytes = 4 << 20;

    private readonly int[] _selected = [.. request.Fields.Distinct().Where(field => split.Columns[field] is not null)];
    private readonly TextArena _texts = new();
    private readonly TextArena _defaults = new();
    private SqlCells[] _cells = [];
    private object[] _columns = [];
    private SqlDatabase? _database;
    private DbCommand? _command;
    private DbDataReader? _reader;
    private long _rowsRead;
    private int _rows;
    private bool _ended;

    public override double Progress => _ended ? 1 : Math.Min((double)_rowsRead / Math.Max(split.Rows, 1), 1);

    public override int Read()
    {
        context.Cancellation.ThrowIfCancellationRequested();
        _texts.Clear();
        int cell = -1;
        try
        {
            DbDataReader reader = _reader ??= Start();
            for (_rows = 0; _rows < BatchColumn.Rows && _texts.Bytes < BatchTextBytes && HasRow(reader); _rows++)
            {
                for (cell = 0; cell < _cells.Length; cell++)
                {
                    _cells[cell].Read(reader, cell, _rows);
                }

                cell = -1;
            }
        }
        catch (Exception e) when (cell >= 0 && Conversion.IsMisfit(e))
        {
            throw new DryadException(
                $"The column '{split.Columns[_selected[cell]]!.Name}' of the table {_database!.Name} cannot fill the "
                    + $"member {map.Members[_selected[cell]]}. {e.Message}",
                e
            );
        }
        catch (Exception e) when (SqlDatabase.IsFailure(e))
        {
            context.Cancellation.ThrowIfCancellationRequested();
            throw SqlDatabase.Failure("read", table, split.Database, e);
        }

        _rowsRead += _rows;
        context.BytesRead += (_rows * _cells.Length * sizeof(long)) + _texts.Bytes;
        return _rows;
    }

    public override ReadOnlySpan<T> Column<T>(int index) => BatchColumn.Values<T>(_columns[index], _rows);

    public override string Locate(int row) => $"the table {_database?.Name}";

    public override void Dispose()
    {
        // Closing a reader would otherwise fetch all the rows that are left.
        if (!_ended)
        {
            _database?.Cancel();
        }

        try
        {
            _reader?.Dispose();
        }
        catch (Exception e) when (!_ended && (SqlDatabase.IsFailure(e) || e is OperationCanceledException))
        {
            // It is the answer to the cancellation.
        }

        _command?.Dispose();
        _database?.Dispose();
        _texts.Dispose();
        _defaults.Dispose();
    }

    private bool HasRow(DbDataReader reader)
    {
        _ended = _ended || !reader.Read();
        return !_ended;
    }

    private DbDataReader Start()
    {
        _cells = Array.ConvertAll(_selected, field => SqlCells.For(map.Members[field], _texts));
        _columns = Array.ConvertAll(
            request.Fields,
            field =>
                Array.IndexOf(_selected, field) is >= 0 and int cell
                    ? _cells[cell]
                    : BatchColumn.Constant(map.Members[field], map.Members[field].Default, _defaults)
        );
        _database = new SqlDatabase(table, split.Database, context.Cancellation);
        if (split.Bounds.Length > 0 && !table.IsReplayed && _database.Dialect.EnterSnapshot(_database, context.Job) != split.Snapshot)
        {
            // Where the worker that listed the ranges was lost, another attempt has them listed again.
            throw SqlDialect.SnapshotEnded();
        }

        var filter = new SqlFilter(_database.Dialect, split.Columns, map.Members);
        filter.Add(request.Conditions);
        if (split.Bounds.Length > 0)
        {
            filter.AddRange(split.CutBy!, split.Bounds, split.Range);
        }

        string list =
            _selected.Length == 0 ? "1" : string.Join(", ", _selected.Select(field => _database.Dialect.Selection(split.Columns[field]!)));
        _command = _database.Command($"SELECT {list} FROM {_database.Table}{filter.Where()}", filter.Parameters);
        return _command.ExecuteReader();
    }
}
