using System.Runtime.CompilerServices;
using System.Text;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Csv;

/// <summary>Reads the rows of an input: finds the cells of a batch, then parses each column that is needed in a loop of its own.</summary>
internal sealed unsafe class CsvReader : PieceReader
{
    private const string OrSkip = "To skip such rows, set CsvOptions.SkipBadRows.";

    private readonly CsvInput _input;
    private readonly CsvLayout? _layout;
    private readonly CsvOptions _options;
    private readonly VertexContext _context;
    private readonly bool _anyWidth;
    private readonly CsvRows _rows = new();
    private readonly TextArena _batchTexts = new();
    private readonly TextArena _folderTexts = new();
    private readonly List<(CsvColumn Parser, Member Member, int Column)> _parsed = [];
    private readonly object[] _columns = [];
    private DryadException? _failure;
    private long _batchLine;
    private long _countedBytes;

    /// <summary>The input stands at a record. A null layout is that of an empty file.</summary>
    public CsvReader(
        CsvInput input,
        CsvLayout? layout,
        RecordMap map,
        FolderColumns folders,
        CsvOptions options,
        ScanRequest request,
        VertexContext context
    )
    {
        (_input, _layout, _options, _context, _anyWidth) = (input, layout, options, context, map.Type == typeof(string[]));
        if (layout is null)
        {
            return;
        }

        int[] places =
            options.HasHeader && !map.ByPosition
                ? ColumnNames.Bind(map, layout.Names, $"'{input.Uri}'", folders.Fills)
                : ColumnNames.BindByPosition(map, layout.Names.Length, folders.Fills);

        // Which rows are bad must not depend on which columns the query uses.
        Dictionary<int, object> columns = (
            options.SkipBadRows ? Enumerable.Range(0, places.Length) : request.Fields.Distinct()
        ).ToDictionary(field => field, Create);
        _columns = Array.ConvertAll(request.Fields, field => columns[field]);

        object Create(int field)
        {
            if (places[field] < 0)
            {
                return folders.Column(field, _folderTexts);
            }

            _parsed.Add((CsvColumn.For(map.Members[field], places[field], options, _batchTexts), map.Members[field], places[field]));
            return _parsed[^1].Parser;
        }
    }

    public override double Progress => _input.Progress;

    public static DryadException Unclosed(CsvInput input) =>
        new(
            $"The record on line {input.LineNumber(input.Lines)} of '{input.Uri}' has a quote that is never closed. "
                + "A quote at the start of a cell needs a closing one, and quotes between them are doubled."
        );

    public override int Read()
    {
        while (_failure is null && Scan())
        {
            _batchTexts.Clear();
            CheckRows();
            ParseColumns();
            if (_rows.Count > 0)
            {
                return _rows.Count;
            }
        }

        return _failure is null ? 0 : throw _failure;
    }

    public override ReadOnlySpan<T> Column<T>(int index) => BatchColumn.Values<T>(_columns[index], _rows.Count);

    public override long Position(int row) => _input.LineNumber(_batchLine + _rows.Rows[row].Line);

    public override string Locate(int row) => $"{_input.Uri}, line {Position(row)}";

    public override void Dispose()
    {
        _input.Dispose();
        _batchTexts.Dispose();
        _folderTexts.Dispose();
    }

    private bool Scan()
    {
        while (_layout is not null)
        {
            _context.Cancellation.ThrowIfCancellationRequested();
            _rows.Scan(_input.Start, _input.Window.Length, _layout.Separator, BatchColumn.Rows);
            if (_rows.Used.Bytes > 0)
            {
                _batchLine = _input.Lines;
                _input.Advance(_rows.Used.Bytes, _rows.Used.Lines);
                return true;
            }

            bool more = _input.Extend();
            _context.BytesRead += _input.BytesRead - _countedBytes;
            _countedBytes = _input.BytesRead;
            if (!more)
            {
                return _input.Window.IsEmpty ? false : throw Unclosed(_input);
            }
        }

        return false;
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    private void CheckRows()
    {
        Span<CsvRow> rows = _rows.Rows.AsSpan(0, _rows.Count);
        int width = _layout!.Names.Length,
            kept = 0;
        bool mayBeLong = _rows.Used.Bytes > CsvInput.MaxRecordBytes;
        for (int row = 0; row < rows.Length && _failure is null; row++)
        {
            if (mayBeLong && _rows.Record(row).Length > CsvInput.MaxRecordBytes)
            {
                _failure = _input.TooLong(_batchLine + rows[row].Line);
            }
            else if (!rows[row].IsMalformed && (rows[row].Cells == width || _anyWidth))
            {
                rows[kept++] = rows[row];
            }
            else if (_options.SkipBadRows)
            {
                _context.RowsSkipped++;
            }
            else
            {
                _failure = BadShape(row, width);
            }
        }

        _rows.Count = kept;
    }

    private void ParseColumns()
    {
        HashSet<int>? bad = null;
        foreach ((CsvColumn parser, Member member, int column) in _parsed)
        {
            for (int row = parser.Parse(_rows, 0); row < _rows.Count; row = parser.Parse(_rows, row + 1))
            {
                if (!_options.SkipBadRows)
                {
                    (_failure, _rows.Count) = (BadValue(row, column, member, parser.Advice), row);
                    break;
                }

                (bad ??= []).Add(row);
            }
        }

        if (bad is not null)
        {
            int kept = 0;
            foreach (int row in Enumerable.Range(0, _rows.Count).Except(bad))
            {
                _rows.Rows[kept++] = _rows.Rows[row];
            }

            _rows.Count = kept;
            _context.RowsSkipped += bad.Count;
            ParseColumns();
        }
    }

    private DryadException BadShape(int row, int width)
    {
        string problem = _rows.Rows[row].IsMalformed
            ? "has text after the closing quote of a cell. Quotes inside a quoted cell must be doubled"
            : $"has {_rows.Rows[row].Cells} cells, but the {(_options.HasHeader ? "header" : "first row")} has {width}. "
                + "A cell that holds the separator needs quotes; if the separator is another, set CsvOptions.Separator";
        ReadOnlySpan<byte> record = _rows.Record(row);
        return new DryadException(
            $"'{_input.Uri}', line {Position(row)}, {problem}. {OrSkip} The row "
                + $"is {ColumnNames.Quote(Encoding.UTF8.GetString(record[..Math.Min(record.Length, 500)]))}."
        );
    }

    private DryadException BadValue(int row, int column, Member member, string? advice)
    {
        string text = _rows.Decode(row, column);
        string name = _options.HasHeader ? $" ({ColumnNames.Quote(_layout!.Names[column])})" : "";
        advice =
            _options.NullValues.Contains(text.Trim()) ? "For missing values, make the member nullable."
            : Types.IsNumber(member.ValueType) && !text.Any(char.IsDigit)
                ? "If it stands for a missing value, add it to CsvOptions.NullValues."
            : advice;
        return new DryadException(
            $"'{_input.Uri}', line {Position(row)}, column {column + 1}{name}: {ColumnNames.Quote(text)} cannot be read into {member}. "
                + $"{advice} {OrSkip}".TrimStart()
        );
    }
}
