using System.Text;
using System.Text.Json;
using DryadNet.Storage.Json;

namespace DryadNet.Storage.Tests.Formats;

public sealed class JsonPropertiesTests
{
    private const string NoObject = "no object";
    private const string Noise = "\"\\{}[],: \t\n\u0001-+.eE019tfn/*é";

    private static readonly string[] Names = ["a", "", "a name of more than sixteen bytes", "\\u00e9", "é"];

    private static readonly string[] Values =
    [
        .. "0 -0 7 -12 0.5 1e5 1.25E-10 12345678901234567890123 true false null \"\" \"x\" \"\\\"\" \"\\\\\" [] [1,[2]] {\"b\":{}}".Split(
            ' '
        ),
        "\"a text of more than sixteen bytes, é\"",
    ];

    [Theory]
    [InlineData(0, false)]
    [InlineData(1, false)]
    [InlineData(2, true)]
    public void SoundAndDamagedObjects_AreReadAsByJsonDocument(int depth, bool isLenient)
    {
        var random = new Random(depth);
        var syntax = new JsonDocumentOptions
        {
            MaxDepth = depth,
            AllowTrailingCommas = isLenient,
            CommentHandling = isLenient ? JsonCommentHandling.Skip : JsonCommentHandling.Disallow,
        };
        var properties = new JsonProperties(
            new()
            {
                MaxDepth = depth,
                AllowTrailingCommas = isLenient,
                CommentHandling = syntax.CommentHandling,
            }
        );
        string Space() => random.Next(4) == 0 ? " " : "";
        string Property() => $"{Space()}\"{random.GetItems(Names, 1)[0]}\"{Space()}:{Space()}{random.GetItems(Values, 1)[0]}{Space()}";
        for (int round = 0; round < 4000; round++)
        {
            string text = $"{{{string.Join(',', Enumerable.Range(0, random.Next(5)).Select(_ => Property()))}}}";

            // The sound object comes first, so that the damaged one is read with its names expected.
            string sound = Outcome(() => Found(text, properties));
            Assert.Equal(Outcome(() => Expected(text, syntax)), sound);
            string[] names = sound == NoObject ? [] : NamesIn(text, properties);
            int place = random.Next(text.Length);
            text =
                round % 4 == 0
                    ? text
                    : text.Remove(place, random.Next(2)).Insert(place, Noise.Substring(random.Next(Noise.Length), random.Next(2)));

            Assert.Equal((text, Outcome(() => Expected(text, syntax))), (text, Outcome(() => Found(text, properties))));
            if (properties.HasSameNames && sound != NoObject && Outcome(() => Expected(text, syntax)) != NoObject)
            {
                Assert.Equal(names, NamesIn(text, properties));
            }
        }
    }

    private static string[] NamesIn(string text, JsonProperties properties) =>
        [.. properties.Found.ToArray().Select(each => Encoding.UTF8.GetString(Encoding.UTF8.GetBytes(text)[each.NameStart..each.NameEnd]))];

    private static string Outcome(Func<IEnumerable<string>?> read)
    {
        try
        {
            return read() is { } found ? string.Join('|', found) : NoObject;
        }
        catch (JsonException)
        {
            return NoObject;
        }
    }

    private static IEnumerable<string>? Expected(string text, JsonDocumentOptions syntax) =>
        JsonElement.Parse(text, syntax) is { ValueKind: JsonValueKind.Object } element
            ? element
                .EnumerateObject()
                .Select(property =>
                    $"\"{Encoding.UTF8.GetString(System.Runtime.InteropServices.JsonMarshal.GetRawUtf8PropertyName(property))}\"={property.Value.GetRawText()}"
                )
            : null;

    private static IEnumerable<string>? Found(string text, JsonProperties properties)
    {
        byte[] json = Encoding.UTF8.GetBytes(text);
        string Cut(int start, int end) => Encoding.UTF8.GetString(json[start..end]);
        return properties.Read(json)
            ? properties.Found.ToArray().Select(each => $"{Cut(each.NameStart, each.NameEnd)}={Cut(each.ValueStart, each.ValueEnd)}")
            : null;
    }
}
