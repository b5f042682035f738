using System.Data.Common;
using System.Globalization;
using System.Linq.Expressions;
using System.Net;
using System.Text;
using System.Text.Encodings.Web;
using System.Text.Json;
using System.Text.Json.Nodes;
using System.Text.Json.Serialization;
using System.Text.RegularExpressions;
using System.Xml.Linq;
using static DryadNet.Vertex.Tests.Travel;

namespace DryadNet.Vertex.Tests;

public sealed partial class SurrogateCodecTests
{
    [Fact]
    public void Values_ArriveEqual()
    {
        object[] values =
        [
            typeof(Dictionary<string, SurrogateCodecTests[,]>),
            typeof(List<>),
            typeof(string).GetProperty("Length"),
            typeof(Uri).Assembly,
            new Func<IEnumerable<int>, int>(Enumerable.First).Method,
            typeof(List<int>).GetConstructor([typeof(int)]),
            new Uri("https://example.com/a b?c"),
            new Uri("a/b", UriKind.Relative),
            IPAddress.Loopback,
            IPAddress.Parse("::1"),
            new Version(1, 2),
            XName.Get("a", "b"),
            StringComparer.Create(new CultureInfo("tr-TR"), CompareOptions.IgnoreNonSpace),
            CultureInfo.GetCultureInfo("de-DE").TextInfo,
            new RegionInfo("FR"),
            Encoding.UTF8,
            new UTF8Encoding(false, true),
            Encoding.BigEndianUnicode,
            Encoding.ASCII,
        ];
        Assert.All(values, value => Assert.All(EveryWay(value), copy => Assert.Equal(value, copy)));
    }

    [Fact]
    public void WellKnownInstances_ArriveAsThemselves()
    {
        object[] values =
        [
            DBNull.Value,
            CultureInfo.InvariantCulture,
            CultureInfo.GetCultureInfo("fr-FR"),
            TimeZoneInfo.Utc,
            Factory.Instance,
            Suit.Hearts,
        ];
        Assert.All(values, value => Assert.All(EveryWay(value), copy => Assert.Same(value, copy)));
    }

    [Fact]
    public void Clone_OfAStaticThatCanChange_IsANewObject() => Assert.NotSame(Suit.Clubs, Codec<Suit>.Clone(Suit.Clubs));

    [Fact]
    public void Static_ThatDiffersBetweenProcesses_KeepsTheSendersValue() =>
        Assert.Equal($"{Environment.ProcessId}", OtherProcess.Run(ReadProcessId, Convert.ToBase64String(Codec.Serialize(Origin.Here))));

    [Fact]
    public void Regex_KeepsItsSettings()
    {
        var used = new Regex("a+", RegexOptions.IgnoreCase, TimeSpan.FromSeconds(9));
        Assert.Matches(used, "A");
        Assert.All(EveryWay(used), copy => Assert.Equal(("Aa", used.MatchTimeout), (copy.Match("bAa").Value, copy.MatchTimeout)));
        Assert.All(EveryWay(Digits()), copy => Assert.Equal("12", copy.Match("a12").Value));
    }

    [Theory]
    [InlineData("")]
    [InlineData("de-DE")]
    [InlineData("ja-JP")]
    [InlineData("th-TH")]
    [InlineData("ar-SA")]
    [InlineData("ru-RU")]
    public void Culture_KeepsWhatTheUserChanged(string name)
    {
        var culture = new CultureInfo(name)
        {
            NumberFormat = { NumberDecimalSeparator = "!" },
            DateTimeFormat = { ShortDatePattern = "yyyy+MMMM+d" },
        };
        Assert.All(EveryWay(culture), copy => Assert.Equal(Format(culture), Format(copy)));

        static string Format(CultureInfo culture) =>
            string.Format(culture, "{0} {1:d} {1:F} {2}", 1.5, new DateTime(2020, 3, 4), culture.Name);
    }

    [Fact]
    public void EncodingsAndTimeZones_BehaveAsBefore()
    {
        TimeZoneInfo zone = TimeZoneInfo.FindSystemTimeZoneById("Europe/Dublin");
        DateTime[] instants =
        [
            .. Enumerable.Range(0, 2000).Select(i => new DateTime(1960, 1, 1, 0, 0, 0, DateTimeKind.Utc).AddHours(i * 401)),
        ];

        Assert.Equal(instants.Select(zone.GetUtcOffset), instants.Select(AsCapture(zone).GetUtcOffset));
        Assert.Equal("€", AsCapture(CodePagesEncodingProvider.Instance.GetEncoding(1252)).GetString([0x80]));
        Assert.Equal("é", AsCapture(Encoding.Latin1).GetString([0xE9]));
    }

    [Fact]
    public void JsonOptions_ThatWereUsed_GiveTheSameText()
    {
        JsonSerializerOptions[] all =
        [
            JsonSerializerOptions.Default,
            JsonSerializerOptions.Web,
            GeneratedJson.Default.Options,
            new()
            {
                WriteIndented = true,
                PropertyNamingPolicy = JsonNamingPolicy.SnakeCaseLower,
                Converters = { new JsonStringEnumConverter() },
            },
            new() { Encoder = JavaScriptEncoder.UnsafeRelaxedJsonEscaping, ReferenceHandler = ReferenceHandler.IgnoreCycles },
            new() { Encoder = JavaScriptEncoder.Create(System.Text.Unicode.UnicodeRanges.All) },
        ];
        var row = new Row("<é>", DayOfWeek.Friday);
        Assert.All(
            all,
            options =>
            {
                string expected = JsonSerializer.Serialize(row, options);
                Assert.All(EveryWay(options), copy => Assert.Equal(expected, JsonSerializer.Serialize(row, copy)));
            }
        );
    }

    [Fact]
    public void Documents_TravelAsTheirText()
    {
        object[] values =
        [
            JsonElement.Parse("[1.0, {}]")[0],
            JsonNode.Parse("""{"a":[1]}""")["a"],
            XElement.Parse("<a b='1'><c/></a>"),
            new StringBuilder("ab"),
        ];
        Assert.All(values, value => Assert.All(EveryWay(value), copy => Assert.Equal(value.ToString(), copy.ToString())));
        Assert.Single(AsElement(new JsonArray(1)));
        Assert.Equal(1, (int)AsElement(new JsonObject { ["a"] = 1 })["a"]);
    }

    [Fact]
    public void Xml_KeepsItsTextAndDeclaration()
    {
        var element = new XElement("a", new XAttribute("b", "1\r\n\t2"), new XElement("c", " "), "x\r\ny\rz\u0001");
        var document = new XDocument(new XDeclaration("1.0", "utf-8", "yes"), new XDocumentType("a", null, "a.dtd", null), element);

        Assert.All(EveryWay(element), copy => Assert.True(XNode.DeepEquals(element, copy)));
        Assert.All(
            EveryWay(document),
            copy =>
                Assert.Equal(
                    ($"{document.Declaration}", "a.dtd", element.Value),
                    ($"{copy.Declaration}", copy.DocumentType.SystemId, copy.Root.Value)
                )
        );
    }

    [Fact]
    public void CollectionsWhoseViewsWereUsed_HaveNoCycle()
    {
        var queue = new PriorityQueue<string, int>([("b", 2), ("a", 1)]);
        var sorted = new System.Collections.SortedList { ["a"] = 1 };
        Assert.Equal((2, 1, 1), (queue.UnorderedItems.Count, sorted.Keys.Count, sorted.Values.Count));

        Assert.Equal("a", AsElement(queue).Peek());
        Assert.Equal(1, AsElement(sorted)["a"]);
    }

    [Fact]
    public void StatefulObjects_GoOnWhereTheyWere()
    {
        var random = new Random(5);
        random.Next();
        Expression<Func<int, int>> tree = x => Math.Abs(x) + 1;
        Exception error = Assert.Throws<FormatException>(() => int.Parse("x"));

        Assert.Equal(AsCapture(random).Next(), random.Next());
        Assert.Equal(3, AsCapture(new Lazy<int>(() => 3)).Value);
        Assert.Equal(3, AsCapture(tree).Compile()(-2));
        Assert.All(EveryWay(error), copy => Assert.Equal(error.Message, copy.Message));
    }

    private static string ReadProcessId(string input) => $"{Codec.Deserialize<Origin>(Convert.FromBase64String(input)).ProcessId}";

    [GeneratedRegex(@"\d+")]
    private static partial Regex Digits();

    private sealed record Row(string SomeText, DayOfWeek Day);

    private sealed record Origin(int ProcessId)
    {
        public static readonly Origin Here = new(Environment.ProcessId);
    }

    [JsonSerializable(typeof(Row))]
    [JsonSourceGenerationOptions(PropertyNamingPolicy = JsonKnownNamingPolicy.KebabCaseLower)]
    private sealed partial class GeneratedJson : JsonSerializerContext;

    private sealed class Suit(string name)
    {
        public static readonly Suit Clubs = new("clubs");
        public static readonly Suit Hearts = new("hearts");

        public List<string> Names { get; } = [name];
    }

    private sealed class Factory : DbProviderFactory
    {
        public static readonly Factory Instance = new();
    }
}
