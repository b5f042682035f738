using System.Buffers;
using System.Text.Json;
using DryadNet.Storage.Json;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Untyped;

/// <summary>Finds the properties of each line's object, and gives their values as the JSON text that they are.</summary>
internal sealed class JsonRowReader : PieceReader
{
    private readonly PieceReader _lines;
    private readonly string _uri;
    private readonly RowColumns _columns;
    private readonly JsonReaderOptions _syntax;
    private readonly bool _isArray;
    private readonly JsonProperties _properties;
    private readonly BareLiterals _literals = new();
    private readonly TextArena _texts = new();
    private readonly TextArena _folderTexts = new();
    private readonly int[] _lineOfRow = new int[BatchColumn.Rows];
    private readonly object[] _requested;

    // For each column and then for the other properties: its values if they are wanted, and its value where a line lacks it.
    private readonly Utf8Text[]?[] _values;
    private readonly (Utf8Text[] Values, Utf8Text Absent)[] _wanted;
    private readonly ArrayBufferWriter<byte> _others = new();

    // The name that was last seen at each place in an object, which is nearly always the next object's too.
    private (byte[]? Name, int Column)[] _expected = [];
    private DryadException? _failure;
    private int _rows;

    public JsonRowReader(
        FilePiece piece,
        RecordMap map,
        RowColumns columns,
        JsonReaderOptions syntax,
        bool isArray,
        ScanRequest request,
        VertexContext context
    )
    {
        (_uri, _columns, _syntax, _isArray) = (piece.File.Uri, columns, syntax, isArray);
        _properties = new JsonProperties(syntax);
        var folders = new FolderColumns(map, piece.File);
        List<(Utf8Text[], Utf8Text)> wanted = [];
        _values = new Utf8Text[]?[columns.Count + 1];
        _requested = Array.ConvertAll(
            request.Fields,
            field =>
            {
                if (field < columns.Count && columns[field].Rule is not JsonRule)
                {
                    return folders.Column(field, _folderTexts);
                }

                Utf8Text[] values = _values[field] = new Utf8Text[BatchColumn.Rows];
                wanted.Add((values, folders.Value(field) is string folder ? _folderTexts.Add(JsonRule.Quote(folder)) : default));
                return new Texts(values);
            }
        );
        _wanted = [.. wanted];
        _lines = JsonInput.Open(piece, isArray, syntax, context);
    }

    public override double Progress => _lines.Progress;

    /// <summary>Where bad lines go, if they are not to fail the job.</summary>
    public List<Reject>? Rejects { get; init; }

    /// <summary>The value on a line, or nothing if it is blank or a comment.</summary>
    public static ReadOnlySpan<byte> ValueIn(ReadOnlySpan<byte> line, BareLiterals literals, JsonReaderOptions syntax)
    {
        ReadOnlySpan<byte> text = literals.Quoted(JsonLinesReader.Trim(line));
        return syntax.CommentHandling == JsonCommentHandling.Skip && JsonErrors.IsComment(text) ? default : text;
    }

    public override int Read()
    {
        _texts.Clear();
        for (_rows = 0; _rows == 0 && _failure is null && Rejects is null or [] && _lines.Read() > 0;)
        {
            ReadOnlySpan<Utf8Text> lines = _lines.Column<Utf8Text>(0);
            for (int line = 0; line < lines.Length && _failure is null; line++)
            {
                Take(in lines[line], line);
            }
        }

        return _rows > 0 || _failure is null ? _rows : throw _failure;
    }

    public override ReadOnlySpan<T> Column<T>(int index) => BatchColumn.Values<T>(_requested[index], _rows);

    public override long Position(int row) => _lines.Position(_lineOfRow[row]);

    public override string? Locate(int row) => _lines.Locate(_lineOfRow[row]);

    public override void Dispose()
    {
        _lines.Dispose();
        _texts.Dispose();
        _folderTexts.Dispose();
    }

    private void Take(in Utf8Text original, int line)
    {
        ReadOnlySpan<byte> text = ValueIn(original.Bytes, _literals, _syntax);
        try
        {
            if (!text.IsEmpty)
            {
                Parse(text);
                _lineOfRow[_rows++] = line;
            }
        }
        catch (Exception e) when (e is JsonMisfit or JsonException or DryadException)
        {
            var errors = new JsonErrors(_uri, _lines.Position(line), _isArray, _syntax);
            _failure = Rejects is null ? errors.Of(text, "", e) : null;
            Rejects?.Add(new Reject(_rows, errors.Rejected(original, text, "", e)));
        }
    }

    private void Parse(ReadOnlySpan<byte> json)
    {
        if (!_properties.Read(json))
        {
            throw new JsonMisfit("A DryadRow takes an object. Read other values into their own type, or into a JsonElement.");
        }

        foreach ((Utf8Text[] values, Utf8Text absent) in _wanted)
        {
            values[_rows] = absent;
        }

        _others.ResetWrittenCount();
        ReadOnlySpan<JsonProperties.Property> found = _properties.Found;
        for (int place = 0; place < found.Length; place++)
        {
            ref readonly JsonProperties.Property property = ref found[place];
            ReadOnlySpan<byte> name = json[property.NameStart..property.NameEnd];
            int column =
                place < _expected.Length && name.SequenceEqual(_expected[place].Name) ? _expected[place].Column : Expect(place, name);
            if (_values[column] is not { } values)
            {
                continue;
            }

            if (column < _columns.Count)
            {
                values[_rows] = json[property.ValueStart] == 'n' ? default : _texts.Add(json[property.ValueStart..property.ValueEnd]);
            }
            else
            {
                _others.Write(_others.WrittenCount == 0 ? "{"u8 : ","u8);
                _others.Write(json[property.NameStart..property.ValueEnd]);
            }
        }

        if (_others.WrittenCount > 0)
        {
            _others.Write("}"u8);
            _values[^1]![_rows] = _texts.Add(_others.WrittenSpan);
        }
    }

    /// <summary>The column of the property with this quoted name, or the number of columns if it has none.</summary>
    private int Expect(int place, ReadOnlySpan<byte> quoted)
    {
        string name = (string)JsonRule.Parse(quoted)!;
        int column = _columns.IndexOf(name) is >= 0 and int found ? found : _columns.Count;
        if (column < _columns.Count && _columns[column].Rule is not JsonRule)
        {
            throw new JsonMisfit(
                $"The property {ColumnNames.Quote(name)} is named like a folder, which the first rows took their value from. Read into a record."
            );
        }

        Array.Resize(ref _expected, place < _expected.Length ? _expected.Length : 2 * (place + 1));
        _expected[place] = (quoted.ToArray(), column);
        return column;
    }

    private sealed record Texts(Utf8Text[] Values) : IBatchColumn<Utf8Text>;
}
