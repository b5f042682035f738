using System.Globalization;
using System.Text;
using System.Text.Unicode;
using DryadNet.Storage.Mapping;

namespace DryadNet.Storage.Untyped;

/// <summary>Prints elements as a table, with a column for each of their members or cells.</summary>
internal static class RowTable
{
    private const int WidestCell = 40;

    public static void Print(IEnumerable<object?> elements, IEnumerable<string> knownColumns, TextWriter writer)
    {
        Dictionary<string, object?>[] rows = [.. elements.Select(CellsOf)];
        string[] names = [.. knownColumns.Union(rows.SelectMany(row => row.Keys))];
        (string[] Cells, int Width, bool IsNumber)[] columns = Array.ConvertAll(
            names,
            name =>
            {
                object?[] values = Array.ConvertAll(rows, row => row.GetValueOrDefault(name));
                string[] cells = [Fit(name), .. values.Select(value => Fit(Spell(value)))];
                return (cells, cells.Max(Length), values.OfType<object>().DefaultIfEmpty("").All(value => Types.IsNumber(value.GetType())));
            }
        );
        for (int line = 0; line <= rows.Length && names.Length > 0; line++)
        {
            writer.WriteLine(string.Join("  ", columns.Select(column => Pad(column.Cells[line], column.Width, column.IsNumber))).TrimEnd());
            if (line == 0)
            {
                writer.WriteLine(string.Join("  ", columns.Select(column => new string('-', column.Width))));
            }
        }
    }

    /// <summary>The columns that elements of a type have, also when there are none.</summary>
    public static IEnumerable<string> ColumnsOf(Type element) =>
        element == typeof(DryadRow) || element == typeof(object) ? [] : MembersOf(element).Select(member => member.Name);

    private static Member[] MembersOf(Type type) =>
        (Nullable.GetUnderlyingType(type) ?? type) is var plain
        && RecordMap.Declared(plain).Length > 0
        && !plain.IsAssignableTo(typeof(System.Text.Json.JsonElement))
            ? RecordMap.Readable(plain)
            : [new Member(null, type)];

    private static Dictionary<string, object?> CellsOf(object? element) =>
        element switch
        {
            null => [],
            DryadRow row => row.Columns.Index().ToDictionary(column => column.Item, column => row.ValueAt(column.Index)),
            _ => MembersOf(element.GetType()).ToDictionary(member => member.Name, member => member.ValueOf(element)),
        };

    private static string Spell(object? value) =>
        value switch
        {
            string text => text,
            byte[] bytes => Utf8.IsValid(bytes) && !bytes.AsSpan().ContainsAnyInRange((byte)0, (byte)31)
                ? Encoding.UTF8.GetString(bytes)
                : "0x" + Convert.ToHexString(bytes),
            _ when value is null || CellValues.IsScalar(value) => CellValues.Spell(value),
            System.Collections.IEnumerable items => $"[{string.Join(", ", items.Cast<object?>().Take(WidestCell).Select(Spell))}]",
            _ => Convert.ToString(value, CultureInfo.InvariantCulture) ?? "",
        };

    /// <summary>On one line, and without the characters that a terminal takes for commands.</summary>
    private static string Fit(string text)
    {
        var line = new StringInfo(
            string.Concat(
                text.Take(8 * WidestCell)
                    .Select(c =>
                        c switch
                        {
                            '\n' => "\\n",
                            '\r' => "\\r",
                            '\t' => "\\t",
                            _ => char.IsControl(c) ? $"\\u{(int)c:x4}" : c.ToString(),
                        }
                    )
            )
        );
        return line.LengthInTextElements <= WidestCell ? line.String : line.SubstringByTextElements(0, WidestCell - 1) + "…";
    }

    private static int Length(string text) => new StringInfo(text).LengthInTextElements;

    private static string Pad(string text, int width, bool isRight) =>
        new string(' ', width - Length(text)) is var spaces && isRight ? spaces + text : text + spaces;
}
