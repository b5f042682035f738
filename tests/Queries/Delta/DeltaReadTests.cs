using System.ComponentModel.DataAnnotations.Schema;
using System.Linq.Expressions;
using System.Text.Json;
using System.Text.Json.Nodes;

namespace DryadNet.Tests.Delta;

public sealed class DeltaReadTests : DeltaTests
{
    [Fact]
    public void PublicTables_GiveTheirKnownAnswers()
    {
        IQueryable<T> Public<T>(string name, long? version = null) => Context.ReadDelta<T>(TestEnvironment.Data($"delta/{name}"), version);

        Assert.Equal([5, 7, 9], Public<long>("simple_table").ToArray().Order());
        Assert.Equal([5, 20, 5, 5, 3], Enumerable.Range(0, 5).Select(version => Public<long>("simple_table", version).Count()));
        Assert.Equal((11, 45), (Public<int>("simple_table_with_checkpoint").Count(), Public<int>("simple_table_with_checkpoint").Sum()));
        Assert.Equal(Enumerable.Range(1, 8), Public<int>("table-with-dv-small"));
        Assert.Equal(8, Public<int>("table-with-dv-small").Count());
        Assert.Equal(10, Public<int>("table-with-dv-small", 0).Count());
        Assert.Equal(5, Public<Company>("table_with_column_mapping").Count(row => row.SuperName.Length > 0));
        Assert.Equal(4, Public<Company>("table_with_column_mapping").Count(row => row.Code == "BMS"));
        Assert.Equal(["A/A", "B B"], Public<Special>("delta-0.8.0-special-partition").Select(row => row.X).ToArray().Order());
        Assert.Equal([null, "A"], Public<Nulls>("delta-0.8.0-null-partition").Select(row => row.K).ToArray().Order());
    }

    [Fact]
    public void Query_ReadsTheVersionOfItsCall()
    {
        Write(Items(0, 3));
        IQueryable<Item> before = Context.ReadDelta<Item>(Table);
        Write(Items(3, 2), Append);
        Assert.Equal(Items(0, 3), before);
        Assert.Equal(Items(0, 5), Read<Item>());
        Fails("has no version 2. Its latest is 1", () => Read<Item>(2));
        Fails("is not a Delta table", () => Context.ReadDelta<Item>(Folder.Path));
        Fails("no column for the member Day", () => Read<Sale>());
        Fails("ReadDelta", () => _ = Context.ReadParquet<Item>(Table).Count());
    }

    [Fact]
    public void Conditions_SkipFilesByStatistics_AndKeepEveryMatch()
    {
        Contexts.RequireEngine();
        var start = new DateTime(2025, 1, 1, 0, 0, 0, DateTimeKind.Utc);
        Measured[] rows =
        [
            .. Enumerable
                .Range(0, 30)
                .Select(i => new Measured(
                    i,
                    $"{i:D2}{new string('x', 80)}",
                    start.AddHours(i).AddMicroseconds(7),
                    i + 0.5m,
                    i == 3 ? double.NaN : i,
                    i < 20 ? null : i
                )),
        ];
        Context.From(rows, 3).WriteDelta(Table);
        (string last, DateTime end) = (rows[29].Text, rows[29].At);
        Expression<Func<Measured, bool>>[] ofLastFile =
        [
            row => row.Id >= 20,
            row => row.Text == last,
            row => row.At >= end,
            row => row.Price == 29.5m,
            row => row.Late != null,
            row => row.Id == 21 || row.Id == 25,
        ];
        Assert.Equal(29, Context.ReadDelta<Measured>(Table).Count(row => row.Real != 4));
        Assert.Equal(20, Context.ReadDelta<Measured>(Table).Count(row => row.Late == null));

        // A file that is looked at would now fail the job.
        Array.ForEach(Actions(0, "add")[..2], add => File.Delete(Path.Combine(Table, (string)add["path"])));
        Assert.All(
            ofLastFile,
            condition => Assert.Equal(rows.AsQueryable().Where(condition), Context.ReadDelta<Measured>(Table).Where(condition))
        );
        Fails("is missing", () => _ = Context.ReadDelta<Measured>(Table).Count(row => row.Id >= 19));
    }

    [Fact]
    public void StatisticsAsSparkCutsThem_LoseNoRow()
    {
        var time = new DateTime(2025, 1, 1, 0, 0, 0, 1, 500, DateTimeKind.Utc);
        Write([new Measured(1, "abcdef", time, 0.1m, 1, null)]);
        JsonNode add = Actions(0, "add")[0];
        add["stats"] =
            """{"numRecords":1,"minValues":{"Text":"abc","At":"2025-01-01T01:00:00.001+01:00","Price":0.10000000000000001,"Id":"?"},"maxValues":{"Text":"abc","At":"2025-01-01T00:00:00.001Z","Real":"NaN"}}""";
        Commit(1, new { add });
        Assert.Single(
            Context
                .ReadDelta<Measured>(Table)
                .Where(row => row.Text == "abcdef" && row.At == time && row.Price == 0.1m && row.Id == 1 && row.Real > 0)
        );
    }

    [Theory]
    [InlineData("parts")]
    [InlineData("v2 json")]
    [InlineData("v2 parquet")]
    public void CheckpointOfEachKind_StandsForTheCommitsBeforeIt(string kind)
    {
        Write(Items(0, 2));
        Write(Items(2, 2), Append);
        Row[] files = [.. Enumerable.Range(0, 2).Select(version => new Row(add: Actions(version, "add")[0].Deserialize<Add>()))];
        Row[] header =
        [
            new(metaData: Actions(0, "metaData")[0].Deserialize<Meta>()),
            new(protocol: new(3, 7, ["v2Checkpoint"], ["v2Checkpoint"])),
        ];
        if (kind == "parts")
        {
            Context.From<Row>([header[0], files[1]]).WriteParquet(Log(1, ".checkpoint.0000000001.0000000002.parquet"));
            Context.From<Row>([files[0], header[1]]).WriteParquet(Log(1, ".checkpoint.0000000002.0000000002.parquet"));
        }
        else
        {
            Context.From(files).Select(row => new { row.add }).WriteParquet(Path.Combine(Table, "_delta_log", "_sidecars", "a b.parquet"));
            IQueryable<Row> top = Context.From<Row>([.. header, new(sidecar: new("a%20b.parquet"))]);
            string name = Log(1, $".checkpoint.{Guid.NewGuid()}");
            _ = kind == "v2 json" ? top.WriteJsonLines(name + ".json") : top.WriteParquet(name + ".parquet");
        }

        File.Delete(Log(0));
        Commit(2, new { remove = new { files[0].add.path, dataChange = true } });

        // Its other part was never written.
        Context.From(header).WriteParquet(Log(2, ".checkpoint.0000000001.0000000002.parquet"));
        Assert.Equal(Items(0, 4), ById(1));
        Assert.Equal(Items(2, 2), ById());
        Fails("The oldest version that is left is 1", () => ById(0));
    }

    [Fact]
    public void TableThatAPipelineMadeWithoutASchema_IsReadOnceItHasOne()
    {
        Write(Items(0, 2));
        File.Move(Log(0), Log(1));
        Commit(0, new { protocol = Actions(1, "protocol")[0] }, new { metaData = new { id = Actions(1, "metaData")[0]["id"] } });
        Assert.Equal(Items(0, 2), Read<Item>());
        Fails("has no schema yet", () => Read<Item>(0));
    }

    [Fact]
    public void InlineDeletionVector_OfTheProtocolsExample_DropsItsRows()
    {
        Write(Items(0, 30));
        JsonNode add = Actions(0, "add")[0];
        add["deletionVector"] = JsonNode.Parse(
            """{"storageType":"i","pathOrInlineDv":"wi5b=000010000siXQKl0rr91000f55c8Xg0@@D72lkbi5=-{L","sizeInBytes":40,"cardinality":6}"""
        );
        Commit(1, new { add }, new { remove = new { path = add["path"], dataChange = true } });
        long[] deleted = [3, 4, 7, 11, 18, 29];
        Assert.Equal(Items(0, 30).Where(item => !deleted.Contains(item.Id)), Read<Item>());
        Assert.Equal(11, Context.ReadDelta<Item>(Table).WithSource().Single(row => row.Value.Id == 10).Position);
    }

    [Theory]
    [InlineData("name")]
    [InlineData("id")]
    public void ColumnMapping_FollowsRenamesAndDrops_AtEveryDepth(string mode)
    {
        static object Field(string name, object type, int id, string physical) =>
            new
            {
                name,
                type,
                nullable = true,
                metadata = new Dictionary<string, object>
                {
                    ["delta.columnMapping.id"] = id,
                    ["delta.columnMapping.physicalName"] = physical,
                },
            };
        static object Struct(params object[] fields) => new { type = "struct", fields };
        object Metadata(string second, int id, string physical) =>
            new
            {
                metaData = new
                {
                    id = "table",
                    partitionColumns = Array.Empty<string>(),
                    configuration = new Dictionary<string, string> { ["delta.columnMapping.mode"] = mode },
                    schemaString = JsonSerializer.Serialize(
                        Struct(
                            Field("Name", "string", id, physical),
                            Field(
                                "Parts",
                                new
                                {
                                    type = "array",
                                    elementType = Struct(Field(second, "long", 3, "c")),
                                    containsNull = true,
                                },
                                2,
                                "b"
                            )
                        )
                    ),
                },
            };

        Commit(0, new { protocol = new { minReaderVersion = 2, minWriterVersion = 5 } }, Metadata("Size", 1, "Name"));
        Write([new { Name = "dropped", Parts = new[] { new { Size = 7 } } }], Append);
        Commit(2, Metadata("Length", 4, "col-new"));
        Write([new Whole("added again", [new(8)])], Append);
        Assert.Equal([(null, 7), ("added again", 8)], Read<Whole>().Select(row => (row.Name, row.Parts.Single().Length)));
    }

    [Fact]
    public void PartitionValues_ComeFromTheLog_InEveryType()
    {
        Write(
            [
                new
                {
                    Id = 1,
                    At = DateTimeOffset.UnixEpoch,
                    Flag = true,
                    Rate = 0m,
                    Code = 0,
                },
            ],
            new() { PartitionBy = ["At", "Flag", "Rate", "Code"] }
        );
        JsonNode add = Actions(0, "add")[0];
        add["partitionValues"] = JsonNode.Parse("""{"At":"2021-09-08 11:11:11.5","Flag":"false","Rate":"1.2E+1","Code":""}""");
        Commit(1, new { add });
        var expected = new Partitioned(1, new DateTime(2021, 9, 8, 11, 11, 11, 500), false, 12, null);
        Assert.Equal(
            expected,
            Context.ReadDelta<Partitioned>(Table).Single(row => row.At == expected.At && row.Rate == 12 && row.Code == null)
        );
        Assert.Equal(DateTimeKind.Utc, Read<Partitioned>()[0].At.Kind);
    }

    [Theory]
    [InlineData(3, "catalogManaged", "reader feature catalogManaged")]
    [InlineData(4, "deletionVectors", "reader version 4")]
    public void UnknownReaderFeature_IsRefusedByName(int version, string feature, string message)
    {
        Write(Items(0, 1));
        Commit(1, new { protocol = new Protocol(version, 7, [feature], [feature]) });
        Fails(message, () => Context.ReadDelta<Item>(Table));
        Fails(message, () => Write(Items(1, 1), Append));
        Assert.Single(Read<Item>(0));
    }

    [Theory]
    [InlineData("gap", "gap, as the commit of version 1")]
    [InlineData("first", "gap, as the commit of version 0")]
    [InlineData("empty", "00000000000000000001.json is empty")]
    [InlineData("cut", "no valid action on line 2")]
    [InlineData("cut at a line", "was written with 1")]
    [InlineData("tail", "gap, as the commit of version 3")]
    [InlineData("checksum", "checksum file counts 4")]
    [InlineData("no path", "no valid action on line 1")]
    [InlineData("checkpoint", "its checkpoint cannot be read")]
    [InlineData("missing data", "is missing, although version 2")]
    [InlineData("cut data", "is damaged")]
    [InlineData("other data", "the log of its Delta table says")]
    public void Damage_IsAnErrorThatSaysSo(string damage, string message)
    {
        Array.ForEach([0, 10, 20], first => Write(Items(first, first + 1), Append));
        string Data(int version) => Path.Combine(Table, (string)Actions(version, "add")[0]["path"]);
        Action cause = damage switch
        {
            "gap" => () => File.Delete(Log(1)),
            "first" => () => File.Delete(Log(0)),
            "empty" => () => File.WriteAllText(Log(1), ""),
            "cut" => () => File.WriteAllText(Log(1), File.ReadAllText(Log(1))[..^20]),
            "cut at a line" => () => File.WriteAllLines(Log(1), File.ReadAllLines(Log(1))[..1]),
            "tail" => () => Folder.Write("table/_delta_log/_last_checkpoint", """{"version":3,"size":6}"""),
            "checksum" => () => File.WriteAllText(Log(2, ".crc"), """{"numFiles":4}"""),
            "no path" => () => Commit(3, new { add = new { size = 1 } }),
            "checkpoint" => () => File.WriteAllText(Log(1, ".checkpoint.parquet"), "PAR1 and no more"),
            "missing data" => () => File.Delete(Data(1)),
            "cut data" => () => File.WriteAllBytes(Data(1), File.ReadAllBytes(Data(1))[..^30]),
            _ => () => File.Copy(Data(0), Data(1), overwrite: true),
        };
        cause();
        Fails(message, () => _ = Context.ReadDelta<Item>(Table).Count());
    }

    [Fact]
    public void DeletionVectorThatIsDamagedOrMissing_IsAnError()
    {
        CopyPublicTable("table-with-dv-small");
        string path = Directory.GetFiles(Table, "*.bin").Single();
        byte[] bytes = File.ReadAllBytes(path);
        bytes[^6] ^= 1;
        File.WriteAllBytes(path, bytes);
        Fails("checksum", () => Read<int>());
        File.Delete(path);
        Fails($"'{path}' is missing", () => Read<int>());
    }

    public sealed record Company([property: Column("Company Very Short")] string Code, string SuperName);

    public sealed record Special(string X, long Y);

    public sealed record Nulls(string K, long V);

    public sealed record Measured(int Id, string Text, DateTime At, decimal Price, double Real, int? Late);

    public sealed record Partitioned(int Id, DateTime At, bool Flag, decimal Rate, int? Code);

    public sealed record Whole(string Name, List<Part> Parts);

    public sealed record Part(long Length);

#pragma warning disable IDE1006, CA1707 // These are the protocol's names.
    public sealed record Row(Add? add = null, Meta? metaData = null, Protocol? protocol = null, Sidecar? sidecar = null);

    public sealed record Add(string path, Dictionary<string, string> partitionValues, long size, long modificationTime, bool dataChange);

    public sealed record Meta(string id, string schemaString, string[] partitionColumns);

    public sealed record Protocol(int minReaderVersion, int minWriterVersion, string[] readerFeatures, string[] writerFeatures);

    public sealed record Sidecar(string path);
#pragma warning restore IDE1006, CA1707
}
