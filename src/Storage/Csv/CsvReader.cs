using System.Runtime.CompilerServices;
using System.Text;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Csv;

/// <summary>
/// Reads the rows of an input: finds the cells of a batch, then goes through each member's column in a loop of its own. Columns that the
/// query does not use are checked, so that the same rows are bad for every query.
/// </summary>
internal sealed unsafe class CsvReader : PieceReader
{
    private readonly CsvInput _input;
    private readonly CsvLayout? _layout;
    private readonly CsvOptions _options;
    private readonly VertexContext _context;
    private readonly CsvRows _rows = new();
    private readonly TextArena _batchTexts = new();
    private readonly TextArena _folderTexts = new();
    private readonly List<(CsvColumn Parser, Member Member, int Column, bool IsUsed)> _parsed = [];
    private readonly object[] _columns = [];
    private readonly int _fewestCells;
    private readonly int _mostCells = int.MaxValue;
    private DryadException? _failure;
    private long _batchLine;
    private long _countedBytes;

    // What is left of a bad record of several lines. A stray quote may have joined good rows, so each line is read as a row.
    private int _lineByLineBytes;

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
        (_input, _layout, _options, _context) = (input, layout, options, context);
        if (layout is null)
        {
            return;
        }

        int[] places =
            (options.HasHeader || layout.Original is not null) && !map.ByPosition
                ? ColumnNames.Bind(map, layout.Names, $"'{input.Uri}'", folders.Fills)
                : ColumnNames.BindByPosition(map, layout.Names.Length, folders.Fills);
        if (map.Type != typeof(string[]))
        {
            _fewestCells = Math.Max(places.Max(), Array.FindLastIndex(layout.Names, name => !string.IsNullOrWhiteSpace(name))) + 1;
            _mostCells = layout.Names.Length;
        }

        bool mayMarkRows = CsvNulls.MayMarkRows(map, places, layout, options);
        object[] columns = [.. map.Members.Select(Create)];
        _columns = Array.ConvertAll(request.Fields, field => columns[field]);

        object Create(Member member, int field)
        {
            if (places[field] < 0)
            {
                return folders.Column(field, _folderTexts);
            }

            var nulls = new CsvNulls(member, options, mayMarkRows && places[field] == 0);
            CsvColumn parser = CsvColumn.For(member, places[field], nulls, options, _batchTexts, folders.File);
            _parsed.Add((parser, member, places[field], request.Fields.Contains(field)));
            return parser;
        }
    }

    public override double Progress => _input.Progress;

    /// <summary>Whether to say in <see cref="FirstSkipped"/> what was wrong, which may take counting the lines before the input.</summary>
    public bool ExplainsSkips { get; init; }

    public DryadException? FirstSkipped { get; private set; }

    /// <summary>Where the rows that are skipped go, if they are not just to be counted.</summary>
    public List<Reject>? Rejects { get; init; }

    private CsvErrors Errors => new(_input.Uri, _layout!, _options);

    public override int Read()
    {
        while (_failure is null && Scan())
        {
            _batchTexts.Clear();
            CheckRows();
            ParseColumns();
            PlaceRejects();
            if (_rows.Count > 0 || Rejects is [_, ..])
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
            _rows.EndsAtEveryLine = _lineByLineBytes > 0;
            _rows.Scan(_input.Start, _rows.EndsAtEveryLine ? _lineByLineBytes : _input.Window.Length, _layout.Dialect, BatchColumn.Rows);
            if (_rows.Used.Bytes > 0)
            {
                _batchLine = _input.Lines;
                return true;
            }

            bool more = _input.Extend();
            _context.BytesRead += _input.BytesRead - _countedBytes;
            _countedBytes = _input.BytesRead;
            if (!more && _input.Window.IsEmpty)
            {
                return false;
            }

            if (!more)
            {
                _lineByLineBytes = _options.SkipBadRows ? _input.Window.Length : throw CsvErrors.Unclosed(_input, _options);
            }
        }

        return false;
    }

    /// <summary>Keeps the rows that have the right cells, and moves the input past them.</summary>
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    private void CheckRows()
    {
        Span<CsvRow> rows = _rows.Rows.AsSpan(0, _rows.Count);
        (int bytes, int lines) = _rows.Used;
        int width = _layout!.Names.Length,
            kept = 0;
        bool mayBeLong = bytes > CsvInput.MaxRecordBytes;
        _lineByLineBytes -= _rows.EndsAtEveryLine ? bytes : 0;
        for (int row = 0; row < rows.Length && _failure is null; row++)
        {
            if (mayBeLong && _rows.Record(row).Length > CsvInput.MaxRecordBytes)
            {
                _failure = _input.TooLong(_batchLine + rows[row].Line);
            }
            else if (!rows[row].IsMalformed && (rows[row].Cells == width || HasCellsThatCount(row)))
            {
                rows[kept++] = rows[row];
            }
            else if (!_options.SkipBadRows)
            {
                _failure = Errors.BadShape(_rows, row, Position(row));
            }
            else if ((Rejects is null || rows[row].IsMalformed) && _rows.Record(row).ContainsAny((byte)'\n', (byte)'\r'))
            {
                (bytes, lines) = (_rows.StartOf(row), rows[row].Line);
                _lineByLineBytes = _rows.Record(row).Length + CsvInput.LineLength(_input.Window[(bytes + _rows.Record(row).Length)..]);
                break;
            }
            else
            {
                Skip(row, column: -1, member: null);
            }
        }

        _rows.Count = kept;
        _input.Advance(bytes, lines);
    }

    // A separator at the end of the header or of a row adds a cell that does not count.
    private bool HasCellsThatCount(int row)
    {
        for (int column = _mostCells; column < _rows.Rows[row].Cells; column++)
        {
            if (_rows.Raw(row, column).Trim(" \t"u8) is not ([] or [(byte)'"', (byte)'"']))
            {
                return false;
            }
        }

        return _rows.Rows[row].Cells >= _fewestCells;
    }

    /// <summary>Accounts for a bad row: one whose cell does not fit a member, or without a member, one that has the wrong cells.</summary>
    private void Skip(int row, int column, Member? member)
    {
        _context.RowsSkipped += Rejects is null ? 1 : 0;
        if (Rejects is null && (!ExplainsSkips || FirstSkipped is not null))
        {
            return;
        }

        long line = Position(row);
        DryadException error = member is null ? Errors.BadShape(_rows, row, line) : Errors.BadValue(_rows, row, line, column, member);
        string? name = member is not null && _options.HasHeader ? _layout!.Names[column] : member?.Name;
        FirstSkipped ??= error;
        Rejects?.Add(new Reject(0, new ReadError(_input.Uri, line, name, Encoding.UTF8.GetString(_rows.Record(row)), error.Message)));
    }

    /// <summary>Rejects are found a column at a time, and only then is it known which rows are left.</summary>
    private void PlaceRejects()
    {
        Rejects?.Sort((left, right) => left.Error.Line.CompareTo(right.Error.Line));
        for (int i = 0, row = 0; i < Rejects?.Count; i++)
        {
            while (row < _rows.Count && Position(row) < Rejects[i].Error.Line)
            {
                row++;
            }

            Rejects[i] = Rejects[i] with { RowsBefore = row };
        }
    }

    private void ParseColumns()
    {
        HashSet<int>? bad = null;
        foreach ((CsvColumn parser, Member member, int column, bool isUsed) in _parsed)
        {
            for (int row = 0; (row = isUsed ? parser.Parse(_rows, row) : parser.Check(_rows, row)) < _rows.Count; row++)
            {
                if (!_options.SkipBadRows)
                {
                    (_failure, _rows.Count) = (Errors.BadValue(_rows, row, Position(row), column, member), row);
                    break;
                }

                if ((bad ??= []).Add(row))
                {
                    Skip(row, column, member);
                }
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
            ParseColumns();
        }
    }
}
