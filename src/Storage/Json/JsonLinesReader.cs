using System.Buffers;
using System.Text;
using System.Text.Json;
using System.Text.Json.Serialization.Metadata;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Json;

/// <summary>Reads a value from each line that is not blank.</summary>
internal sealed class JsonLinesReader : PieceReader
{
    private readonly LineReader _lines;
    private readonly string _uri;
    private readonly JsonReaderOptions _syntax;
    private readonly bool _ignoresCase;
    private readonly TextArena _batchTexts = new();
    private readonly TextArena _folderTexts = new();
    private readonly int[] _lineOfRow = new int[BatchColumn.Rows];
    private readonly ArrayBufferWriter<byte> _joined = new();
    private readonly Property[] _properties = [];
    private readonly JsonColumn? _whole;
    private readonly byte[] _folderProperties = [];
    private readonly object[] _columns;
    private DryadException? _failure;
    private int _rows;

    public JsonLinesReader(FilePiece piece, JsonContract contract, ScanRequest request, VertexContext context)
    {
        JsonSerializerOptions options = contract.Info.Options;
        (_uri, _syntax, _ignoresCase) = (piece.File.Uri, SyntaxOf(options), options.PropertyNameCaseInsensitive);
        var folders = new FolderColumns(contract.Named ?? contract.Map, piece.File);
        if (contract.HasColumns)
        {
            Dictionary<int, Property> properties = contract
                .Properties.Index()
                .Where(each => !folders.Fills(each.Index) && (each.Item.IsRequired || request.Fields.Contains(each.Index)))
                .ToDictionary(
                    each => each.Index,
                    each => new Property(
                        each.Item.Name,
                        each.Item.IsRequired,
                        JsonColumn.For(each.Item.PropertyType, options, contract.Defaults[each.Index], _batchTexts)
                    )
                );
            _properties = [.. properties.Values];
            _columns = Array.ConvertAll(
                request.Fields,
                field => properties.GetValueOrDefault(field)?.Column ?? folders.Column(field, _folderTexts)
            );
        }
        else
        {
            _whole = JsonColumn.For(contract.Info.Type, options, null, _batchTexts);
            _columns = Array.ConvertAll(request.Fields, _ => (object)_whole);
            _folderProperties = FolderProperties(contract, folders);
        }

        _lines = new LineReader(piece, TextInput.Utf8CodePage, context);
    }

    public override double Progress => _lines.Progress;

    public static JsonReaderOptions SyntaxOf(JsonSerializerOptions options) =>
        new()
        {
            AllowTrailingCommas = options.AllowTrailingCommas,
            CommentHandling = options.ReadCommentHandling,
            MaxDepth = options.MaxDepth,
        };

    public override int Read()
    {
        _batchTexts.Clear();
        for (_rows = 0; _rows == 0 && _failure is null && _lines.Read() > 0;)
        {
            ParseLines();
        }

        return _rows > 0 || _failure is null ? _rows : throw _failure;
    }

    public override ReadOnlySpan<T> Column<T>(int index) => BatchColumn.Values<T>(_columns[index], _rows);

    public override long Position(int row) => _lines.Position(_lineOfRow[row]);

    public override string Locate(int row) => _lines.Locate(_lineOfRow[row]);

    public override void Dispose()
    {
        _lines.Dispose();
        _batchTexts.Dispose();
        _folderTexts.Dispose();
    }

    /// <summary>The folders' values as the end of an object, without its opening brace.</summary>
    private static byte[] FolderProperties(JsonContract contract, FolderColumns folders)
    {
        var text = new ArrayBufferWriter<byte>();
        using (var writer = new Utf8JsonWriter(text))
        {
            writer.WriteStartObject();
            foreach ((int member, JsonPropertyInfo property) in contract.Properties.Index().Where(each => folders.Fills(each.Index)))
            {
                writer.WritePropertyName(property.Name);
                JsonSerializer.Serialize(writer, folders.Value(member), property.PropertyType, OptionsFor(property));
            }

            writer.WriteEndObject();
        }

        return text.WrittenCount > 2 ? text.WrittenSpan[1..].ToArray() : [];
    }

    private static JsonSerializerOptions OptionsFor(JsonPropertyInfo property)
    {
        if (property.CustomConverter is null)
        {
            return property.Options;
        }

        var options = new JsonSerializerOptions(property.Options);
        options.Converters.Insert(0, property.CustomConverter);
        return options;
    }

    private void ParseLines()
    {
        ReadOnlySpan<Utf8Text> lines = _lines.Lines;
        Property? current = null;
        for (int line = 0; line < lines.Length && _failure is null; line++)
        {
            ReadOnlySpan<byte> text = lines[line].Bytes.TrimEnd(" \t\x1A"u8);
            if (text.IsEmpty)
            {
                continue;
            }

            var reader = new Utf8JsonReader(_folderProperties.Length > 0 && text[^1] == '}' ? WithFolders(text) : text, _syntax);
            try
            {
                reader.Read();
                if (_whole is null)
                {
                    ParseObject(ref reader, ref current);
                }
                else
                {
                    _whole.Read(ref reader, _rows);
                }

                // It throws if anything follows the value.
                reader.Read();
                _lineOfRow[_rows++] = line;
            }
            catch (Exception e) when (e is JsonException or InvalidOperationException or NotSupportedException or FormatException)
            {
                _failure = Bad(line, text, current?.Name, e);
            }
        }
    }

    private ReadOnlySpan<byte> WithFolders(ReadOnlySpan<byte> text)
    {
        text = text[..^1].TrimEnd(" \t"u8);
        _joined.ResetWrittenCount();
        _joined.Write(text);
        _joined.Write(text is [.., (byte)'{' or (byte)','] ? default : ","u8);
        _joined.Write(_folderProperties);
        return _joined.WrittenSpan;
    }

    private void ParseObject(ref Utf8JsonReader reader, ref Property? current)
    {
        if (reader.TokenType != JsonTokenType.StartObject)
        {
            throw new JsonException("Each line must hold one whole object.");
        }

        while (reader.Read() && reader.TokenType == JsonTokenType.PropertyName)
        {
            Property? property = Find(ref reader);
            reader.Read();
            if (property is null)
            {
                reader.Skip();
                continue;
            }

            current = property;
            property.Column.Read(ref reader, _rows);
            (property.IsSeen, current) = (true, null);
        }

        foreach (Property property in _properties)
        {
            if (!property.IsSeen)
            {
                property.Column.SetMissing(
                    property.IsRequired ? throw new JsonException($"The required property '{property.Name}' is missing.") : _rows
                );
            }

            property.IsSeen = false;
        }
    }

    private Property? Find(ref Utf8JsonReader reader)
    {
        ReadOnlySpan<byte> name = reader.ValueSpan;
        string? decoded = reader.ValueIsEscaped || (_ignoresCase && !Ascii.IsValid(name)) ? reader.GetString() : null;
        foreach (Property property in _properties)
        {
            if (
                decoded is not null
                    ? decoded.Equals(property.Name, _ignoresCase ? StringComparison.OrdinalIgnoreCase : StringComparison.Ordinal)
                    : name.Length == property.Utf8Name.Length
                        && (name.SequenceEqual(property.Utf8Name) || (_ignoresCase && Ascii.EqualsIgnoreCase(name, property.Utf8Name)))
            )
            {
                return property;
            }
        }

        return null;
    }

    private DryadException Bad(int line, ReadOnlySpan<byte> text, string? property, Exception cause)
    {
        // The serializer's own positions count from the value that it was given.
        string reason = cause.Message.Split([" Path: ", " LineNumber: "], 2, StringSplitOptions.None)[0];
        string path = (cause as JsonException)?.Path?.TrimStart('$') ?? "";
        string place =
            property is not null || path.Length > 0 ? $", property '{(property + path).TrimStart('.')}'"
            : cause is JsonException { BytePositionInLine: long column } ? $", column {column + 1}"
            : "";
        return new DryadException(
            $"'{_uri}', line {_lines.Position(line)}{place}: {reason} "
                + "JSON Lines has one whole value on each line, and this one "
                + $"is {ColumnNames.Quote(Encoding.UTF8.GetString(text[..Math.Min(text.Length, 500)]))}.",
            cause
        );
    }

    private sealed record Property(string Name, bool IsRequired, JsonColumn Column)
    {
        public byte[] Utf8Name { get; } = Encoding.UTF8.GetBytes(Name);

        public bool IsSeen { get; set; }
    }
}
