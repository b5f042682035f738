using DryadNet.Storage;
using DryadNet.Storage.Csv;
using DryadNet.Storage.Delta;
using DryadNet.Storage.Untyped;
using DryadNet.Vertex;

namespace DryadNet.Cli;

internal enum DataFormat
{
    Csv,
    Jsonl,
    Json,
    Parquet,
    Delta,
}

/// <summary>Files that this process reads as untyped rows, without the engine.</summary>
internal sealed class DataInput : IDisposable
{
    private const int ProbedBytes = 4096;

    private readonly InputFile? _first;

    public DataInput(string uri, DataFormat? format, CsvOptions csv)
    {
        (Uri, Csv) = (uri, csv);
        string path = Uris.Resolve(uri);
        if (format == DataFormat.Delta || (format is null && IsDelta(path)))
        {
            Format = DataFormat.Delta;
            return;
        }

        _first = FileListing.List(path).FirstOrDefault(file => file.Length > 0);
        Format = format ?? (_first is null ? DataFormat.Csv : FormatOf(_first));
        if (Format == DataFormat.Csv && csv is { HasHeader: true, SkipLines: null } && StartsWithData())
        {
            Csv = csv with { HasHeader = false };
        }
    }

    /// <summary>As the user gave it.</summary>
    public string Uri { get; }

    public DataFormat Format { get; }

    public CsvOptions Csv { get; set; }

    public VertexContext Context { get; } = LoneContext.Create("tool", new DryadOptions(), CancellationToken.None);

    public RowSource Source =>
        Format switch
        {
            DataFormat.Csv => new CsvRowSource(Uri, Csv),
            DataFormat.Delta => new DeltaRowSource(DeltaTable.Open(Uris.AsFolder(Uris.Resolve(Uri)))),
            DataFormat.Parquet => new ParquetRowSource(Uri),
            _ => new JsonRowSource(Uri, options: null, isArray: Format == DataFormat.Json),
        };

    /// <summary>That of the first file, if it is CSV.</summary>
    public CsvLayout? Layout => _first is null ? null : (Source as CsvRowSource)?.LayoutOf(_first);

    public SourceColumns Survey(long rows) => Source.Survey(Context, rows);

    public void Dispose() => Context.Job.Dispose();

    private static bool IsDelta(string path) =>
        !path.Contains('*')
        && (path.EndsWith('/') || FileSystem.For(path).Find(path) is null)
        && DeltaTable.TryOpen(Uris.AsFolder(path)) is not null;

    private static DataFormat FormatOf(InputFile file)
    {
        string name = file.IsCompressed ? Path.GetFileNameWithoutExtension(file.Uri) : file.Uri;
        string extension = Path.GetExtension(name).ToUpperInvariant();
        if (extension is ".CSV" or ".TSV" or ".PARQUET" or ".JSONL" or ".NDJSON")
        {
            return extension is ".CSV" or ".TSV" ? DataFormat.Csv
                : extension == ".PARQUET" ? DataFormat.Parquet
                : DataFormat.Jsonl;
        }

        using var text = new StreamReader(file.OpenRead());
        char[] start = new char[ProbedBytes];
        return start.AsSpan(0, text.ReadBlock(start)).TrimStart() switch
        {
            ['P', 'A', 'R', '1', ..] => DataFormat.Parquet,
            ['{', ..] => DataFormat.Jsonl,
            ['[', ..] => DataFormat.Json,
            _ => extension == ".JSON" ? DataFormat.Json : DataFormat.Csv,
        };
    }

    /// <summary>Whether the first line starts with a number, for which a query would be told to set HasHeader.</summary>
    private bool StartsWithData() =>
        _first is not null
        && new CsvRowSource(Uri, Csv with { SkipLines = 0 }).LayoutOf(_first) is { Original: [var first, ..] }
        && CsvHeader.IsNumber(first, Csv);
}
