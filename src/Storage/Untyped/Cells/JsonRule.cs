using System.Text;
using System.Text.Json;
using DryadNet.Vertex;

namespace DryadNet.Storage.Untyped;

/// <summary>Cells that are well-formed JSON values other than null. An object is a row, and an array is an array of values.</summary>
internal sealed record JsonRule(TextType Suggested) : TextRule(Suggested)
{
    private const int MostDepth = 1000;

    /// <summary>The reader has held the text to the user's options.</summary>
    public static JsonReaderOptions Lenient { get; } =
        new()
        {
            AllowTrailingCommas = true,
            CommentHandling = JsonCommentHandling.Skip,
            MaxDepth = MostDepth,
        };

    public override TextTypes Types => TextTypes.Invariant;

    /// <summary>The value on whose first token the reader stands. The reader moves to its last.</summary>
    public static object? Read(ref Utf8JsonReader reader)
    {
        switch (reader.TokenType)
        {
            case JsonTokenType.StartObject:
                OrderedDictionary<string, object?> cells = [];
                while (reader.Read() && reader.TokenType == JsonTokenType.PropertyName)
                {
                    string name = StringOf(ref reader);
                    reader.Read();
                    cells[name] = Read(ref reader);
                }

                return new DryadRow(cells);
            case JsonTokenType.StartArray:
                List<object?> items = [];
                while (reader.Read() && reader.TokenType != JsonTokenType.EndArray)
                {
                    items.Add(Read(ref reader));
                }

                return items.ToArray();
            case JsonTokenType.Number:
                return TextTypes.Invariant.ReadNumber(reader.ValueSpan) ?? Encoding.UTF8.GetString(reader.ValueSpan);
            default:
                return reader.TokenType switch
                {
                    JsonTokenType.String => StringOf(ref reader),
                    JsonTokenType.Null => null,
                    var token => token == JsonTokenType.True,
                };
        }
    }

    public static object? Parse(ReadOnlySpan<byte> json)
    {
        var reader = new Utf8JsonReader(json, Lenient);
        reader.Read();
        return Read(ref reader);
    }

    /// <summary>A row of the cells but the last, and of the properties of the object that the last holds.</summary>
    public static DryadRow WithOthers(RowColumns columns, object?[] cells)
    {
        if (cells[^1] is not string json)
        {
            return new DryadRow(columns, cells[..^1]);
        }

        var others = (DryadRow)Parse(Encoding.UTF8.GetBytes(json))!;
        return new DryadRow(
            new RowColumns([.. columns.All, .. others.Layout.All], isOpen: true),
            [.. cells[..^1], .. others.Columns.Select((_, index) => others.StoredAt(index))]
        );
    }

    /// <summary>For generated code: <see cref="Content"/>, which lies in the cell or in the arena.</summary>
    public static Utf8Text Unquote(Utf8Text cell, TextArena arena)
    {
        ReadOnlySpan<byte> json = cell.Bytes;
        return json is not [(byte)'"', ..] ? cell
            : json.Contains((byte)'\\') ? arena.Add(Unescape(json))
            : cell.Slice(1, json.Length - 2);
    }

    /// <summary>The JSON string that escapes only what it must.</summary>
    public static string Quote(string text) =>
        $"\"{string.Concat(text.Select(c => c is '"' or '\\' or < ' ' ? $"\\u{(int)c:x4}" : c.ToString()))}\"";

    public override string Text(string cell) =>
        cell[0] != '"' ? cell
        : cell.Contains('\\') ? Unescape(Encoding.UTF8.GetBytes(cell))
        : cell[1..^1];

    public override ReadOnlySpan<byte> Content(ReadOnlySpan<byte> cell) =>
        cell[0] != '"' ? cell
        : cell.Contains((byte)'\\') ? Encoding.UTF8.GetBytes(Unescape(cell))
        : cell[1..^1];

    /// <summary>Whether the cell is a string that stays one, although its content may spell a value of the suggested type.</summary>
    public bool IsOnlyText(ReadOnlySpan<byte> cell) =>
        cell[0] == '"'
        && !(Suggested is TextType.Date or TextType.Time or TextType.Offset)
        && !(Suggested == TextType.Double && TextTypes.IsFloatName(cell[1..^1]));

    protected override object? Value(string cell)
    {
        byte[] json = Encoding.UTF8.GetBytes(cell);
        return (IsOnlyText(json) || json[0] is (byte)'{' or (byte)'[' ? null : Types.Read(Suggested, Content(json))) ?? Parse(json);
    }

    protected override bool IsPlain(ReadOnlySpan<byte> cell) =>
        cell[0] == '"'
            ? !cell.Contains((byte)'\\') && (Suggested != TextType.Date || cell is [_, _, _, _, _, (byte)'-', _, _, (byte)'-', _, _, _])
            : cell[0] is (byte)'t' or (byte)'f' || base.IsPlain(cell);

    protected override string Respell(string cell) => Spell(Value(cell));

    private static string Spell(object? value) =>
        value switch
        {
            null => "null",
            string or DateOnly => Quote(CellValues.Spell(value)),
            DryadRow row => $"{{{string.Join(',', row.Columns.Select((name, index) => $"{Quote(name)}:{Spell(row.ValueAt(index))}"))}}}",
            object?[] items => $"[{string.Join(',', items.Select(Spell))}]",
            _ => CellValues.Spell(CellEquality.Normal(value)),
        };

    private static string Unescape(ReadOnlySpan<byte> json)
    {
        var reader = new Utf8JsonReader(json);
        reader.Read();
        return StringOf(ref reader);
    }

    private static string StringOf(ref Utf8JsonReader reader)
    {
        try
        {
            return reader.GetString()!;
        }
        catch (InvalidOperationException e)
        {
            throw new DryadException($"A JSON string cannot be read: {e.Message}", e);
        }
    }
}
