using System.Linq.Expressions;
using System.Text;
using System.Text.Json;
using System.Text.Json.Serialization;
using DryadNet.Outputs;
using DryadNet.Storage.Json;
using DryadNet.Storage.Tests.Files;

namespace DryadNet.Storage.Tests.Formats;

public sealed class JsonLinesTests : IDisposable
{
    private static readonly JsonSerializerOptions Snake = new()
    {
        PropertyNamingPolicy = JsonNamingPolicy.SnakeCaseLower,
        WriteIndented = true,
    };
    private readonly TempFolder _folder = new();

    public void Dispose() => _folder.Dispose();

    [Theory]
    [InlineData("a.jsonl", false)]
    [InlineData("a.jsonl.zst", true)]
    [InlineData("parts.gz/", false)]
    public void EveryType_ComesBack(string name, bool snakeCase)
    {
        Wide[] rows = Wide.Samples(3000);
        Scans.Write(new JsonLinesTarget(_folder[name], snakeCase ? Snake : null, new()), rows[..10], [], rows[10..]);

        Assert.Equal(rows, StorageJob.ReadAll<Wide>(new JsonLinesSource<Wide>(_folder[name], snakeCase ? Snake : null), 50_000));
    }

    [Fact]
    public void DuckDb_ReadsOurPartitionedFolder_AndWeReadWhatItWrites()
    {
        Event[] rows = [new(1, "a/b", [1, 2]), new(2, "ż\n", []), new(3, "a/b", null)];
        Scans.Write(new JsonLinesTarget(_folder["ours/"], null, new() { PartitionBy = ["Kind"] }), rows);
        Scans.Duck(
            $"COPY (FROM read_json('{_folder["ours"]}/**/*.jsonl', hive_partitioning = true) ORDER BY Id) TO "
                + $"'{_folder["theirs.jsonl"]}' (FORMAT json)"
        );
        var source = new JsonLinesSource<Event>(_folder["ours"], null);

        Assert.Equivalent(rows, StorageJob.ReadAll<Event>(new JsonLinesSource<Event>(_folder["theirs.jsonl"], null)), strict: true);
        Assert.Equivalent(rows, StorageJob.ReadAll<Event>(source), strict: true);
        Assert.Equal([1, 3], Scans.Column<int>(source, "Id", Scans.Where(source, "Kind", ExpressionType.Equal, "a/b")));
    }

    [Fact]
    public void CutAtEveryOffset_GivesEachValueOnce()
    {
        string path = _folder.Write(
            "a.jsonl",
            "\uFEFF{\"id\":1,\"kind\":\"é\\n\"}\r\n\r\n  { \"KIND\": null, \"x\": {\"id\": [7]}, \"\\u0069d\": \"2\" } \n{\"id\":3}"
        );
        var source = (DataSource)new JsonLinesSource<Event>(path, null).WithSource<Event>();

        Assert.Equal(
            [(new(1, "é\n", null), 1), (new(2, null, null), 3), (new Event(3, null, null), 4L)],
            StorageJob.ReadAll<Sourced<Event>>(source, 1).Select(row => (row.Value, row.Position))
        );
        File.WriteAllText(path, "{\"id\":4}\r\n", Encoding.Unicode);
        Assert.Equal(4, Assert.Single(StorageJob.ReadAll<Sourced<Event>>(source, 1)).Value.Id);
    }

    [Fact]
    public void Elements_AreThoseOfTheSerializer()
    {
        Same<Defaults>(hasColumns: true, """{"A":1}""", """{"A":2,"B":3,"C":null,"D":0,"A":5}""");
        Same<Initialized>(hasColumns: true, """{"Id":1}""", """{"Id":2,"n":"x","Size":0}""");
        Same<WithList>(hasColumns: false, """{"Id":1}""", """{"Id":2,"Items":[3]}""");
        Same<Converted>(hasColumns: false, """{"Color":"Blue","other":[1]}""");
        Same<Animal>(hasColumns: false, """{"$type":"dog","Name":"Rex","Tricks":2}""", "null");
        Same<Dictionary<string, int[]>>(hasColumns: false, """{"a":[1]}""");
        Same<JsonElement>(hasColumns: false, """[1,{"a":null}]""");
        Same<string>(hasColumns: false, "\"a\\tb\"", "null");

        void Same<T>(bool hasColumns, params string[] lines)
        {
            var options = new JsonSerializerOptions();
            var source = new JsonLinesSource<T>(_folder.Write("a.jsonl", string.Join('\n', lines)), options);
            Assert.Equal(hasColumns, source.Schema().Shape.Parameters[0].Name != "Value");
            Assert.Equal(
                lines.Select(line => JsonSerializer.Serialize(JsonSerializer.Deserialize<T>(line))),
                StorageJob.ReadAll<T>(source).Select(row => JsonSerializer.Serialize(row))
            );
        }
    }

    [Fact]
    public void Folders_AlsoFillTypesThatAreReadWhole()
    {
        _folder.Write("color=Blue/a.jsonl", "{}\n{\"x\":1}\n{\"color\":\"Green\"}");

        Assert.Equal(
            [Color.Blue, Color.Blue, Color.Green],
            StorageJob.ReadAll<Converted>(new JsonLinesSource<Converted>(_folder.Path, new())).Select(row => row.Color)
        );
    }

    [Fact]
    public void UnusedProperties_DecideWhichLinesAreBad()
    {
        var source = new JsonLinesSource<Event>(_folder.Write("a.jsonl", """{"id":1,"sizes":[1,"many"]}"""), null);

        Scans.Refuses(() => Scans.Column<int>(source, "Id"), "a.jsonl", "line 1", "'Sizes[1]'");
        Scans.Refuses(() => StorageJob.ReadAll<Event>(source), "a.jsonl", "line 1", "'Sizes[1]'");
    }

    [Theory]
    [InlineData("{\"id\":1}\n\n{\"id\":2", "line 3")]
    [InlineData("{\"id\":1}{\"id\":2}", "line 1|column 9")]
    [InlineData("[\n{\"id\":1}\n]", "line 1|one whole")]
    [InlineData("[{\"id\":1},{\"id\":2}]", "line 1|one JSON document")]
    [InlineData("{\"id\":1}\n{\"id\":1.5}", "line 2|'Id'")]
    [InlineData("{\"key\":1}\n{\"name\":2}", "line 1|'Id'|'key'|JsonPropertyName")]
    [InlineData("{\"id\":1,\"knid\":\"x\"}", "Kind|'knid'|misspelling")]
    public void BadLinesAndNames_AreRefused(string text, string words) =>
        Scans.Refuses(
            () => StorageJob.ReadAll<Event>(new JsonLinesSource<Event>(_folder.Write("a.jsonl", text), null)),
            ["a.jsonl", .. words.Split('|')]
        );

    [Fact]
    public void NginxStatus_GivesTheKnownAnswers()
    {
        List<Status> rows = StorageJob.ReadAll<Status>(
            new JsonLinesSource<Status>(TestEnvironment.Data("logs/nginx-plus-status.jsonl"), Snake)
        );

        Assert.Equal((500, 1539, 18_882_283), (rows.Count, rows.Sum(row => row.Connections.Active), rows.Max(row => row.Requests.Total)));
        Assert.Equal(205_543, rows[0].ServerZones["hg.nginx.org"].Requests);
    }

    private sealed record Event(int Id, string? Kind, int[]? Sizes);

    private sealed record Defaults(int A, int B = 7, string? C = "c", Color? D = Color.Blue);

    private sealed record WithList
    {
        public int Id { get; set; }

        public List<int> Items { get; set; } = [9];
    }

    private sealed class Initialized
    {
        public required int Id { get; init; }

        [JsonPropertyName("n")]
        public string Name { get; set; } = "none";

        public double Size { get; set; } = 1.5;
    }

    private sealed record Converted([property: JsonConverter(typeof(JsonStringEnumConverter))] Color Color)
    {
        [JsonExtensionData]
        public Dictionary<string, JsonElement> Rest { get; set; }
    }

    [JsonDerivedType(typeof(Dog), "dog")]
    private record Animal(string Name);

    private sealed record Dog(string Name, int Tricks) : Animal(Name);

    private sealed record Status(Connections Connections, Requests Requests, Dictionary<string, Zone> ServerZones);

    private sealed record Connections(int Active);

    private sealed record Requests(long Total);

    private sealed record Zone(long Requests);
}
