using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Csv;

/// <summary>The rows of CSV files, each file with its own header and separator.</summary>
internal sealed record CsvSource<T> : FileSource, IRejectingSource
{
    private readonly CsvOptions _options;
    private readonly int _codePage;

    public CsvSource(string uri, CsvOptions options)
        : base(uri)
    {
        CsvSink.Validate(options);
        (_options, _codePage) = (options with { Encoding = null }, TextInput.CodePageOf(options.Encoding));
    }

    protected override string OperatorName => "ReadCsv";

    private static RecordMap Map => RecordMap.Of(typeof(T));

    public override SourceSchema Schema()
    {
        RecordMap.RequireScalars(typeof(T), typeof(T) == typeof(string[]) ? [] : Map.Members, "CSV");
        return new SourceSchema(Map.Shape());
    }

    public PieceReader OpenPiece(FilePiece piece, ScanRequest request, VertexContext context, List<Reject> rejects) =>
        OpenReader(piece, request, context, explainsSkips: false, rejects);

    protected override IReadOnlyList<InputFile> Select(IReadOnlyList<InputFile> files, ScanRequest request, VertexContext context) =>
        FolderColumns.Prune(Map, files, request, file => _options.HasHeader ? LayoutOf(file)?.Names : null);

    protected override IEnumerable<FilePiece> Cut(InputFile file, long targetBytes, ScanRequest request, VertexContext context)
    {
        // CsvBounds knows a quote that opens a cell by the one byte before it.
        if (
            file.Length <= targetBytes
            || !TextInput.CanCut(file, _codePage)
            || LayoutOf(file) is not { Dialect: { IsPadded: false, HasEscapes: false } } layout
        )
        {
            yield return FilePiece.Whole(file);
            yield break;
        }

        long lines = 0;
        foreach (FilePiece piece in FilePiece.Cut(file, targetBytes))
        {
            context.Cancellation.ThrowIfCancellationRequested();
            yield return new CsvPiece(file, piece.Start, piece.End, layout) { RowsBefore = NumbersRows ? lines : null };
            lines += NumbersRows ? LineBounds.Count(file, piece.Start, piece.End) : 0;
        }
    }

    protected override PieceReader OpenPiece(FilePiece piece, ScanRequest request, VertexContext context)
    {
        if (_options.SkipBadRows && piece.Start == 0)
        {
            RequireGoodRow(piece.File, context);
        }

        return OpenReader(piece, request, context, explainsSkips: false);
    }

    /// <summary>When every row is bad, the fault lies in the options or the members, and skipping would only hide it.</summary>
    private void RequireGoodRow(InputFile file, VertexContext context)
    {
        (long bytesRead, long rowsSkipped) = (context.BytesRead, context.RowsSkipped);
        using CsvReader reader = OpenReader(FilePiece.Whole(file), new ScanRequest([], []), context, explainsSkips: true);
        if (reader.Read() == 0 && reader.FirstSkipped is { } first)
        {
            throw new DryadException($"SkipBadRows would skip every row of '{file.Uri}'. The first: {first.Message}");
        }

        (context.BytesRead, context.RowsSkipped) = (bytesRead, rowsSkipped);
    }

    private CsvReader OpenReader(
        FilePiece piece,
        ScanRequest request,
        VertexContext context,
        bool explainsSkips,
        List<Reject>? rejects = null
    )
    {
        var folders = new FolderColumns(Map, piece.File);
        CsvInput input = piece is CsvPiece part ? Open(part, context) : Open(piece.File);
        try
        {
            CsvLayout? layout = (piece as CsvPiece)?.Layout ?? Header(input, folders);
            CsvOptions options = rejects is null ? _options : _options with { SkipBadRows = true };
            return new CsvReader(input, layout, Map, folders, options, request, context)
            {
                ExplainsSkips = explainsSkips,
                Rejects = rejects,
            };
        }
        catch
        {
            input.Dispose();
            throw;
        }
    }

    private CsvLayout? LayoutOf(InputFile file)
    {
        using CsvInput input = Open(file);
        return Header(input, new FolderColumns(Map, file));
    }

    private CsvLayout? Header(CsvInput input, FolderColumns folders) =>
        new CsvHeader(input, Map, folders, _options, _codePage) { IsUntyped = RowColumns is not null }.Read();

    private CsvInput Open(InputFile file) => new(file.OpenRaw(), _codePage, () => 0);

    private CsvInput Open(CsvPiece piece, VertexContext context)
    {
        (InputFile file, CsvLayout layout) = (piece.File, piece.Layout);

        // A last line with no line end was counted with one.
        long dataStart = Math.Min(layout.Bytes, file.Length);
        CsvBounds bounds = context.Job.Share(
            $"records of {file} {dataStart} {layout.Dialect}",
            () => new CsvBounds(dataStart, layout.Dialect.Separator)
        );
        long start,
            end;
        using (InputStream probe = file.OpenRaw())
        {
            start = bounds.NextStart(probe, piece.Start);
            end = start >= piece.End ? start : bounds.NextStart(probe, piece.End);
        }

        InputStream stored = file.OpenRaw();
        (stored.Position, stored.End) = (start, end);
        return new CsvInput(
            stored,
            _codePage,
            () =>
                start == dataStart
                    ? layout.Lines
                    : (piece.RowsBefore ?? 0) + LineBounds.Count(file, piece.RowsBefore is null ? 0 : piece.Start, start)
        );
    }
}

/// <summary>Part of a file whose header has been read.</summary>
internal sealed record CsvPiece(InputFile File, long Start, long End, CsvLayout Layout) : FilePiece(File, Start, End);
