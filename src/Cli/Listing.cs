using System.CommandLine;
using System.Globalization;
using System.Text.Json;
using System.Text.Json.Nodes;
using System.Text.Json.Serialization;
using DryadNet.Watching;

namespace DryadNet.Cli;

/// <summary>Prints listings, for people or as JSON.</summary>
internal static class Listing
{
    private static readonly JsonSerializerOptions JsonOptions = new(JsonSerializerDefaults.Web)
    {
        WriteIndented = true,
        Converters = { new JsonStringEnumConverter(JsonNamingPolicy.KebabCaseLower) },
    };

    public static Option<bool> JsonOption() => new("--json") { Description = "Print JSON." };

    public static JsonNode ToJson<T>(T value) => JsonSerializer.SerializeToNode(value, JsonOptions)!;

    public static void Json<T>(T value) => Console.WriteLine(JsonSerializer.Serialize(value, JsonOptions));

    /// <summary>A row may have one cell more than the header. That is a note, and gets an indented line of its own.</summary>
    public static void Table(string[] header, IEnumerable<object[]> rows)
    {
        string[][] lines = [header, .. rows.Select(row => Array.ConvertAll(row, Cell))];
        int[] widths = [.. header.Select((_, column) => lines.Max(line => line[column].Length))];
        foreach (string[] line in lines)
        {
            Console.WriteLine(string.Join("  ", line.Zip(widths, (cell, width) => cell.PadRight(width))).TrimEnd());
            if (line.ElementAtOrDefault(header.Length) is { Length: > 0 } note)
            {
                Console.WriteLine($"  {note}");
            }
        }
    }

    /// <summary>A value on one line. Text from a job cannot send the terminal commands.</summary>
    public static string Cell(object value) =>
        value switch
        {
            Enum name => JsonNamingPolicy.KebabCaseLower.ConvertName(name.ToString()),
            TimeSpan time => Figures.Time(time),
            DateTimeOffset moment => Figures.Moment(moment),
            _ => SafeText.Line(Convert.ToString(value, CultureInfo.InvariantCulture)!),
        };
}
