using System.Net;
using System.Numerics;
using System.Text;
using System.Text.Json;
using System.Text.Json.Serialization;
using System.Text.RegularExpressions;
using DryadNet.Outputs;
using DryadNet.Storage.Json;
using DryadNet.Storage.Tests.Files;

namespace DryadNet.Storage.Tests.Formats;

/// <summary>What is written as JSON Lines reads back equal, or the write is refused.</summary>
public sealed class JsonWriteTests : IDisposable
{
    private readonly TempFolder _folder = new();

    public void Dispose() => _folder.Dispose();

    [Fact]
    public void SingleValues_ComeBack()
    {
        Assert.Equal("a\nb", Again(new StringBuilder("a\nb")).ToString());
        Assert.Equal("""{"a":[1,null]}""", Again(JsonElement.Parse("{\"a\":\n[1,null]}")).GetRawText());
        Assert.Equal(JsonValueKind.Null, Again(JsonElement.Parse("null")).ValueKind);
        Assert.Equal(IPAddress.Loopback, Again(IPAddress.Loopback));
        Assert.Equal(new Complex(0.1, -2), Again(new Complex(0.1, -2)));
        Assert.Equal(new Uri("https://example.org/a?b"), Again(new Uri("https://example.org/a?b")));
        Assert.Equal(new Version(1, 2, 3), Again(new Version(1, 2, 3)));
        Assert.Equal([0.1f, float.NaN], Again<ReadOnlyMemory<float>>(new[] { 0.1f, float.NaN }).ToArray());
        Assert.Equal((1, new Vector2(2, 3), KeyValuePair.Create('a', "b")), Again((1, new Vector2(2, 3), KeyValuePair.Create('a', "b"))));
        Assert.Equal(new Dictionary<string, int> { ["😀"] = 1 }, Again(new Dictionary<string, int> { ["😀"] = 1 }));
    }

    [Fact]
    public void MembersWithoutAPublicSetter_ComeBack()
    {
        var basket = new Basket();
        basket.Add(3);
        Basket read = Again(basket);

        Assert.Equal((3, 3), (read.Total, Assert.Single(read.Items)));
        Assert.Equal(new Point(1, 2), Again(new Point(1, 2)));
    }

    [Fact]
    public void NullOrZeroThatTheOptionsLeaveOut_IsWrittenIfTheMemberHasAnotherDefault()
    {
        var options = new JsonSerializerOptions { DefaultIgnoreCondition = JsonIgnoreCondition.WhenWritingDefault };
        var row = new Defaulted(0, null) { Size = 0 };

        Assert.Equal(row, Again(row, options));
        Assert.Equal("""{"Value":{"Level":null,"Size":0}}""" + "\n", File.ReadAllText(_folder["a.jsonl"]));
    }

    [Fact]
    public void ExtensionData_ComesBackUnlessItIsNamedLikeAMember()
    {
        Open read = Again(new Open(1) { Rest = new() { ["id"] = JsonElement.Parse("[2]") } });

        Assert.Equal((1, "[2]"), (read.Id, read.Rest["id"].GetRawText()));
        Scans.Refuses(() => Again(new Open(1) { Rest = new() { ["Id"] = JsonElement.Parse("2") } }), "extension data 'Id'");
    }

    [Fact]
    public void Subclass_IsRefusedUntilItsBaseNamesIt()
    {
        Scans.Refuses(() => Again<Plain>(new Fancy(1, 2)), "Fancy", "JsonDerivedType");
        Scans.Refuses(() => Again<List<Plain>>([new Plain(1), new Fancy(1, 2)]), "Fancy", "JsonDerivedType");
        Assert.Equal(new Named(1, 2), Again<Naming>(new Named(1, 2)));
    }

    [Fact]
    public void Fields_AreRefusedUntilTheOptionsIncludeThem()
    {
        Scans.Refuses(() => Again((1, 2), new()), "Item1", "IncludeFields");
        Assert.Equal((1, 2), Again((1, 2), new() { IncludeFields = true }));
    }

    [Fact]
    public void WhatWouldReadBackAsSomethingElse_IsRefused()
    {
        Scans.Refuses(() => Again(new Stack<int>([1, 2])), "reversed");
        Scans.Refuses(() => Again(Enumerable.Range(0, 2).GroupBy(i => i).First()), "key");
        Scans.Refuses(() => Again(new Page { Number = 1 }), "Number");
        Scans.Refuses(() => Again(new Regex("a+")), "Regex", "JsonConverter");
        Scans.Refuses(() => Again(new Secret(1)), "Secret", "JsonConverter");
        Scans.Refuses(() => Again("a\uD800"), "surrogate");
        Scans.Refuses(() => Again('\uDC00'), "surrogate");
        Scans.Refuses(() => Again(new Dictionary<string, int> { ["\uD800"] = 1 }), "surrogate");
        Scans.Refuses(() => Again(new Label(null)), "Text", "question mark");
        Scans.Refuses(() => Again(new int[1, 1]), "JSON");
        Scans.Refuses(() => Again(default(JsonElement)), "JSON");
        Assert.Empty(_folder.Files());
    }

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void AppendToAFolder_TakesNewNullableMembers_AndRefusesOtherTypes(bool asCsv)
    {
        var append = new WriteOptions { Mode = WriteMode.Append };
        OutputTarget target = asCsv ? new CsvTarget(_folder["a/"], new(), append) : new JsonLinesTarget(_folder["a/"], null, append);
        Scans.Write(target, [new Plain(1)]);
        Scans.Write(target, [new Grown(2, 3)]);

        Assert.Contains("no column in common", Assert.Throws<DryadException>(() => Scans.Write(target, [new Label("x")])).Message);
        Assert.Contains("lack 'C'", Assert.Throws<DryadException>(() => Scans.Write(target, [new { A = 1, C = 2 }])).Message);
        Assert.Equal(
            [new(1, null), new(2, 3)],
            StorageJob.ReadAll<Grown>(
                asCsv ? new Csv.CsvSource<Grown>(_folder["a"], new()) : new JsonLinesSource<Grown>(_folder["a"], null)
            )
        );
    }

    private T Again<T>(T value, JsonSerializerOptions? options = null)
    {
        Scans.Write(new JsonLinesTarget(_folder["a.jsonl"], options, new() { Mode = WriteMode.Replace }), [new Box<T>(value)]);
        return StorageJob.ReadAll<Box<T>>(new JsonLinesSource<Box<T>>(_folder["a.jsonl"], options)).Single().Value;
    }

    private sealed record Box<T>(T Value);

    private sealed record Label(string Text);

    private sealed record Grown(int A, int? B);

    private sealed record Defaulted(int Id, int? Level = 3)
    {
        public int Size { get; init; } = 4;
    }

    private sealed record Open(int Id)
    {
        [JsonExtensionData]
        public Dictionary<string, JsonElement> Rest { get; set; }
    }

    private record Plain(int A);

    private sealed record Fancy(int A, int B) : Plain(A);

    [JsonDerivedType(typeof(Named), "name")]
    private record Naming(int A);

    private sealed record Named(int A, int B) : Naming(A);

    private readonly struct Point(int x, int y)
    {
        public int X { get; } = x;

        public int Y { get; } = y;
    }

    private sealed class Basket
    {
        public int Total { get; private set; }

        public List<int> Items { get; } = [];

        public void Add(int item)
        {
            Items.Add(item);
            Total += item;
        }
    }

    private sealed class Page : List<int>
    {
        public int Number { get; init; }
    }

    private sealed class Secret(int value)
    {
        public bool IsZero => value == 0;
    }
}
