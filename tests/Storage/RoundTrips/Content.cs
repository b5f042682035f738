using System.Collections;
using System.Globalization;
using System.Net;
using System.Numerics;
using System.Text;
using System.Text.Json;
using System.Text.Json.Nodes;
using System.Text.RegularExpressions;
using DryadNet.Vertex;

namespace DryadNet.Storage.Tests.RoundTrips;

/// <summary>A value as text, with all that the manual says a format keeps of it.</summary>
internal static class Content
{
    public static string Of(object? value, Format format, bool isFolderName = false)
    {
        bool isMicros = format is Format.Parquet or Format.Postgres && !isFolderName;
        long Cut(long ticks) => isMicros ? ticks / TimeSpan.TicksPerMicrosecond : ticks;
        string Inner(object? inner) => Of(inner, format, isFolderName);

        return value switch
        {
            null => "null",
            string or char or StringBuilder =>
                $"'{string.Concat(value.ToString().Select(c => c is >= ' ' and <= '~' ? $"{c}" : $"\\u{(int)c:x4}"))}'",
            DateTime time when format == Format.Postgres => $"{Cut(time.Ticks)}",
            DateTime { Kind: DateTimeKind.Local } time when format != Format.Table && !isMicros => Inner(time.ToUniversalTime()),
            DateTime time => $"{Cut(time.Ticks)} {time.Kind}",
            DateTimeOffset time => $"{Cut(time.UtcTicks)} {(isMicros ? default : time.Offset)}",
            TimeOnly time => $"{Cut(time.Ticks)}",
            TimeSpan span => $"{(format == Format.Postgres ? Cut(span.Ticks) : span.Ticks)}",
            decimal number => (
                format == Format.Parquet && !isFolderName ? decimal.Round(number, 18, MidpointRounding.AwayFromZero) : number
            ).ToString("G29", CultureInfo.InvariantCulture),
            0.0 or 0f => "0",
            Half half => Inner((float)half),
            Uri uri => uri.OriginalString,
            JsonElement { ValueKind: JsonValueKind.Undefined } => "no JSON",
            JsonElement or JsonNode or JsonDocument => $"JSON {JsonSerializer.Serialize(value)}",
            IFormattable formattable and not Vector3 => formattable.ToString(null, CultureInfo.InvariantCulture),
            MemoryStream stream => Inner(stream.ToArray()),
            Labelled list => $"{list.Label} {Inner(list.ToArray())}",
            bool or Regex or IPAddress or System.Xml.Linq.XElement => $"{value}",
            ReadOnlyMemory<float> memory => Inner(memory.ToArray()),
            Memory<byte> memory => Inner(memory.ToArray()),
            System.Collections.Immutable.ImmutableArray<int> { IsDefault: true } => "no array",
            IGrouping<int, int> group => $"{group.Key} {Inner(group.ToArray())}",
            IEnumerable items => $"{(items as Array)?.Rank - 1:#}[{string.Join(", ", items.Cast<object>().Select(Inner))}]",
            _ =>
                $"{value.GetType().Name}({string.Join(", ", value.GetType().InstanceFields().Select(field => Inner(field.GetValue(value))))})",
        };
    }
}
