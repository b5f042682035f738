using System.Runtime.CompilerServices;
using System.Text.Json;
using System.Text.Json.Serialization.Metadata;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Json;

/// <summary>
/// Reads a value from each line that is not blank. Members that the query does not use are checked, so that the same lines are bad for
/// every query.
/// </summary>
internal sealed partial class JsonLinesReader : PieceReader
{
    private readonly PieceReader _lines;
    private readonly bool _isArray;
    private readonly string _uri;
    private readonly JsonContract _contract;
    private readonly JsonScope _scope;
    private readonly BareLiterals _literals = new();
    private readonly TextArena _texts = new();
    private readonly int[] _lineOfRow = new int[BatchColumn.Rows];
    private readonly int[] _requested;
    private readonly JsonColumn[] _columns;
    private readonly bool[] _isUsed;
    private readonly Lazy<object?>?[] _folders;
    private readonly JsonMembers? _members;
    private readonly JsonShape? _whole;
    private readonly JsonNames _names;
    private DryadException? _failure;
    private bool _needsAMatch;
    private bool _wasLastLineGood;
    private int _rows;
    private int _field;

    public JsonLinesReader(FilePiece piece, JsonContract contract, bool isArray, ScanRequest request, VertexContext context)
    {
        JsonSerializerOptions options = contract.Info.Options;
        (_uri, _contract, _isArray, _requested) = (piece.File.Uri, contract, isArray, request.Fields);
        _names = new JsonNames(piece.File, isArray, options, context);
        _scope = new JsonScope(options, _names.Include) { IsLenient = piece.File.IsUncheckedPart };
        var folders = new FolderColumns(contract.Named ?? contract.Map, piece.File);
        _folders = [.. contract.Fields.Select((_, field) => contract.Named is not null && folders.Fills(field) ? Folder(field) : null)];
        if (contract.HasColumns)
        {
            _members = new JsonMembers(contract, _scope);
            _columns = [.. contract.Fields.Select(field => JsonColumn.For(field.Member.Type, _scope.ShapeOf(field), _scope, _texts))];
            foreach ((JsonColumn column, JsonField field) in _columns.Zip(contract.Fields))
            {
                column.TakesNull = field.TakesNull;
            }
        }
        else
        {
            _whole = _scope.ShapeOf(contract.Info.Type);
            _whole = _whole is JsonObjectShape ? new JsonObjectShape(contract, _scope) { Folders = FoldersAsJson() } : _whole;
            _columns = [JsonColumn.For(contract.Info.Type, _whole, _scope, _texts)];
        }

        _isUsed = [.. _columns.Select((_, field) => request.Fields.Contains(field))];
        _needsAMatch =
            contract is { Named: not null, Info.PolymorphismOptions: null }
            && !contract.Info.Properties.Any(property => property.IsExtensionData)
            && contract.Fields.Where((field, index) => field.IsInput && _folders[index] is null).Any();
        _lines = JsonInput.Open(piece, isArray, _scope.Syntax, context);

        Lazy<object?> Folder(int field) => new(() => folders.Value(field));
    }

    public override double Progress => _lines.Progress;

    /// <summary>Where bad lines go, if they are not to fail the job.</summary>
    public List<Reject>? Rejects { get; init; }

    /// <summary>Control-Z ends files from DOS, and files that were joined have a byte order mark in the middle.</summary>
    public static ReadOnlySpan<byte> Trim(ReadOnlySpan<byte> line)
    {
        line = line.Trim(" \t\x1A"u8);
        return line is [0xEF, 0xBB, 0xBF, .. var rest] ? rest : line;
    }

    public override int Read()
    {
        _texts.Clear();
        for (_rows = 0; _rows == 0 && _failure is null && Rejects is null or [] && _lines.Read() > 0;)
        {
            ParseLines();
        }

        return _rows > 0 || _failure is null ? _rows : throw _failure;
    }

    public override ReadOnlySpan<T> Column<T>(int index) => BatchColumn.Values<T>(_columns[_requested[index]], _rows);

    public override long Position(int row) => _lines.Position(_lineOfRow[row]);

    public override string? Locate(int row) => _lines.Locate(_lineOfRow[row]);

    public override void Dispose()
    {
        _lines.Dispose();
        _texts.Dispose();
        _scope.Dispose();
    }

    private static bool IsBadLine(Exception e) =>
        e is JsonMisfit or JsonException or InvalidOperationException or NotSupportedException or FormatException;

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

    private Dictionary<string, Lazy<byte[]>> FoldersAsJson() =>
        _contract
            .Fields.Zip(_folders, (field, folder) => (field.Property, Folder: folder))
            .Where(each => each.Folder is not null)
            .ToDictionary(
                each => each.Property.Name,
                each => new Lazy<byte[]>(() =>
                    JsonSerializer.SerializeToUtf8Bytes(each.Folder!.Value, each.Property.PropertyType, OptionsFor(each.Property))
                )
            );

    private void ParseLines()
    {
        ReadOnlySpan<Utf8Text> lines = _lines.Column<Utf8Text>(0);
        for (int line = 0; line < lines.Length && _failure is null; line++)
        {
            if (_members is not null && _wasLastLineGood && !_needsAMatch && ParseRun(lines, line, _members) is > 0 and int run)
            {
                line += run - 1;
                continue;
            }

            ReadOnlySpan<byte> text = _literals.Quoted(Trim(lines[line].Bytes));
            if (text.IsEmpty || (_scope.Syntax.CommentHandling == JsonCommentHandling.Skip && JsonErrors.IsComment(text)))
            {
                continue;
            }

            try
            {
                (_field, _wasLastLineGood, _scope.MayHaveEscapes) = (-1, false, text.Contains((byte)'\\'));
                if (_members is null)
                {
                    ParseWhole(text);
                }
                else
                {
                    ParseObject(text, _members);
                }

                _failure = _needsAMatch ? MatchNames(text) : null;
                if (_failure is null)
                {
                    _lineOfRow[_rows++] = line;
                    _wasLastLineGood = true;
                }
            }
            catch (Exception e) when (IsBadLine(e))
            {
                var errors = new JsonErrors(_uri, _lines.Position(line), _isArray, _scope.Syntax);
                string place = _field < 0 ? "" : _contract.Fields[_field].Property.Name;
                _failure = Rejects is null ? errors.Of(text, place, e) : null;
                Rejects?.Add(new Reject(_rows, errors.Rejected(lines[line], text, place, e)));
            }
        }
    }

    /// <summary>The error for a file that has properties, as this line may show, but none for any member on any line.</summary>
    private DryadException? MatchNames(ReadOnlySpan<byte> text)
    {
        List<string> names = [];
        JsonNames.Visit(text, _scope.Syntax, mostDepth: 1, names.Add);
        names.RemoveAll(name => name.StartsWith('$') || _contract.Reserved.Contains(name));
        _needsAMatch = names.Count == 0;
        JsonField[] fields = _contract.Fields;
        return _needsAMatch || names.Exists(name => fields.Any(field => field.Looseness(name) is not null)) || _names.IncludeAny(fields)
            ? null
            : ColumnNames.NoneFits(_uri, names, fields.Select(field => field.Property.Name), "JsonPropertyName");
    }

    private void ParseWhole(ReadOnlySpan<byte> text)
    {
        if (_whole is not JsonObjectShape || text is not [(byte)'{', .., (byte)'}'])
        {
            var reader = new Utf8JsonReader(text, _scope.Syntax);
            reader.Read();
            text = text[JsonScope.Skip(ref reader)];

            // It throws if anything follows the value.
            reader.Read();
        }

        Type type = _contract.Info.Type;
        if (_whole!.IsNull(text) && (!type.IsValueType || Nullable.GetUnderlyingType(type) is not null))
        {
            _columns[0].Set(null, _rows);
        }
        else
        {
            Take(0, text, _rows);
        }
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    private void ParseObject(ReadOnlySpan<byte> text, JsonMembers members)
    {
        members.Match(text);
        for (int field = 0; field < _columns.Length; field++)
        {
            if (members.Has(field))
            {
                _field = field;
                Fill(field, text[members.ValueOf(field)], _rows, members);
                _field = -1;
                continue;
            }

            if (_folders[field] is null)
            {
                members.AllowAbsent(field);
            }

            _columns[field].Set(AbsentValue(field), _rows);
        }
    }

    private object? AbsentValue(int field) => _folders[field] is { } folder ? folder.Value : _contract.Fields[field].Member.Default;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private void Fill(int field, ReadOnlySpan<byte> value, int row, JsonMembers members)
    {
        JsonMembers.Content content = members.ContentOf(field, value);
        if (content == JsonMembers.Content.Value)
        {
            Take(field, value, row);
        }
        else
        {
            _columns[field].Set(content == JsonMembers.Content.Null ? null : _contract.Fields[field].Member.Default, row);
        }
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private void Take(int field, ReadOnlySpan<byte> value, int row)
    {
        if (_isUsed[field])
        {
            _columns[field].Read(value, row);
        }
        else
        {
            _columns[field].Check(value, row);
        }
    }
}
