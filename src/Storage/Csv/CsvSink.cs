using System.Text;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Csv;

/// <summary>CSV with \n after each row, quoted only where a cell needs it.</summary>
internal sealed record CsvSink : FileSink
{
    private readonly CsvOptions _options;
    private readonly int _codePage;
    private readonly bool _hasBom;
    private readonly string[] _names;
    private readonly Type _elementType;

    public CsvSink(string uri, CsvOptions options, WriteOptions write, Type elementType)
        : base(uri, write, elementType)
    {
        Validate(options);
        _elementType = elementType;
        (_options, _codePage) = (options with { Encoding = null }, TextInput.CodePageOf(options.Encoding));
        _hasBom = options.ForSpreadsheet || options.Encoding?.Preamble.IsEmpty == false;
        Member[] members = Written();
        RecordMap.RequireScalars(elementType, members, "CSV");
        _names = options.HasHeader ? Array.ConvertAll(members, member => member.Column) : [];
    }

    public override string Extension => ".csv";

    protected override string OperatorName => "WriteCsv";

    public static void Validate(CsvOptions options)
    {
        string? problem =
            options.Separator is '"' or '\r' or '\n' or > '\x7F' ? "Separator must be an ASCII character other than a quote or a line end"
            : options.SkipLines < 0 ? "SkipLines cannot be negative"
            : options.NullValues.Contains(null) ? "NullValues cannot hold a null"
            : null;
        if (problem is not null)
        {
            throw new DryadPlanException($"CsvOptions.{problem}.");
        }
    }

    public override FormatWriter<T> OpenFormat<T>(Stream stream, VertexContext context) =>
        new CsvWriter<T>(OutputTo(stream), CsvCell<T>.All(Written(), _options.Culture));

    public override Member[]? SeparateMembers() => PartitionBy.Length == 0 ? MemberValues.IfSeparable(_elementType, Written()) : null;

    public override byte[] Header()
    {
        using var bytes = new MemoryStream();
        bytes.Write(_hasBom ? TextInput.EncodingOf(_codePage).Preamble : []);
        using var header = new CsvWriter<string[]>(OutputTo(bytes), CsvCell<string[]>.All([], _options.Culture));
        header.Write(_names.Length > 0 ? [_names] : []);
        header.Finish();
        return bytes.ToArray();
    }

    public override byte[] Continue(InputFile existing)
    {
        Encoding encoding = TextInput.EncodingOf(_codePage);
        if (_names.Length > 0)
        {
            string[] names = HeaderOf(existing) ?? [];
            if (!names.Select(ColumnNames.Simplify).SequenceEqual(_names.Select(ColumnNames.Simplify)))
            {
                throw new DryadException(
                    $"Cannot append to '{Uri}': "
                        + $"its columns are {ColumnNames.List(names)}, and the new rows have {ColumnNames.List(_names)}. "
                        + "Write the same columns in the same order, with the file's Separator, or write another file."
                );
            }
        }

        return encoding.GetBytes("\n") is [_] ? LinesSink.MissingLineEnd(existing)
            : EndsInLineEnd(existing) ? []
            : encoding.GetBytes("\n");
    }

    public override StoredColumn[]? Columns() => _names.Length > 0 ? StoredColumn.Of(_elementType, PartitionBy) : null;

    public override StoredColumn[]? ColumnsOf(InputFile part, long rows) =>
        HeaderOf(part) is { } names ? Array.ConvertAll(names, name => new StoredColumn(name)) : null;

    private Member[] Written() => _elementType == typeof(string[]) ? [] : RecordMap.Written(_elementType, PartitionBy);

    private string[]? HeaderOf(InputFile file)
    {
        RecordMap any = RecordMap.Of(typeof(string[]));
        using var input = new CsvInput(file.OpenRaw(), _codePage, () => 0);
        CsvOptions options = _options with { Separator = _options.Separator ?? ',' };
        return new CsvHeader(input, any, new FolderColumns(any, file), options, _codePage).Read()?.Names;
    }

    private CsvOutput OutputTo(Stream stream) =>
        new(stream, _options, _codePage, Uri, showsSeparator: _names.Length > 1 || _options.Separator is not null);

    private bool EndsInLineEnd(InputFile existing)
    {
        using var text = new TextInput(existing.OpenRaw(), _codePage);
        byte[] buffer = new byte[1 << 16];
        byte last = (byte)'\n';
        for (int read; (read = text.Read(buffer)) > 0;)
        {
            last = buffer[read - 1];
        }

        return last == '\n';
    }
}
