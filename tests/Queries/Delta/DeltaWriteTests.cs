using System.ComponentModel.DataAnnotations.Schema;
using System.Text.Json;
using System.Text.Json.Nodes;

namespace DryadNet.Tests.Delta;

public sealed class DeltaWriteTests : DeltaTests
{
    private static readonly DateOnly Monday = new(2025, 3, 3);

    [Fact]
    public void EveryMode_MakesOneVersion_AndKeepsTheOldOnes()
    {
        Write(Items(0, 3), new() { Mode = WriteMode.ErrorIfExists });
        Fails("already exists", () => Write(Items(0, 1), new() { Mode = WriteMode.ErrorIfExists }));
        Write(Items(3, 2), Append);
        Write(Items(7, 1));
        Write(Items(0, 0), Replace);
        Assert.Equal([Items(0, 3), Items(0, 5), Items(7, 1), []], Enumerable.Range(0, 4).Select(version => Read<Item>(version)));
        Assert.Equal("""{"minReaderVersion":1,"minWriterVersion":2}""", Actions(0, "protocol")[0].ToJsonString());
        Assert.Empty(Actions(2, "metaData"));
        Assert.Equal(4 + 3, Folder.Files().Length);
    }

    [Fact]
    public void EveryType_ReadsBackEqual()
    {
        Everything[] rows =
        [
            new(
                255,
                -3,
                ushort.MaxValue,
                uint.MaxValue,
                ulong.MaxValue,
                1.5f,
                double.NaN,
                1.000000000000000001m,
                12.34m,
                'x',
                Guid.NewGuid(),
                DayOfWeek.Friday,
                Monday,
                new DateTime(2025, 1, 2, 3, 4, 5, 6, 7, DateTimeKind.Utc),
                DateTimeOffset.UnixEpoch.AddDays(-1),
                new TimeOnly(1, 2, 3),
                TimeSpan.FromDays(2),
                [1, 2],
                [1, null],
                new() { ["k"] = new(1, "é") },
                new(2, null)
            ),
            new(0, 0, 0, 0, 0, 0, 0, 0, null, ' ', Guid.Empty, null, default, default, default, default, default, null, [], null, null),
        ];
        Write(rows);
        var json = new JsonSerializerOptions
        {
            NumberHandling = System.Text.Json.Serialization.JsonNumberHandling.AllowNamedFloatingPointLiterals,
        };
        Assert.Equal(JsonSerializer.Serialize(rows, json), JsonSerializer.Serialize(Read<Everything>(), json));
        Assert.Equal("""["timestampNtz"]""", Actions(0, "protocol")[0]["readerFeatures"].ToJsonString());
        JsonNode statistics = JsonNode.Parse((string)Actions(0, "add")[0]["stats"]);
        Assert.Equal(
            ("18446744073709551615", "12.34", 1),
            (
                statistics["maxValues"]["Huge"].ToString(),
                statistics["minValues"]["Money"].ToString(),
                (int)statistics["nullCount"]["Inner"]["Id"]
            )
        );
        Assert.Null(statistics["maxValues"]["Real"]);
    }

    [Fact]
    public void Append_TakesTheTablesNamesAndTypes_AndAddsNullableMembers()
    {
        Write([new Narrow(1, 1.5m, DateTimeOffset.UnixEpoch)]);
        Write(
            [
                new
                {
                    id = 2L,
                    price = 2.345m,
                    at = new DateTime(1970, 1, 2),
                    Note = (int?)7,
                },
            ],
            Append
        );
        Assert.Equal([new Wider(1, 1.5m, DateTime.UnixEpoch, null), new(2, 2.35m, DateTime.UnixEpoch.AddDays(1), 7)], Read<Wider>());
        Assert.Empty(Actions(1, "protocol"));
        Fails("Cannot write 70000 to the column 'Id' (short)", () => Write([new { Id = 70_000 }], Append));
        Fails("'Id' is short, and cannot be written from String", () => Write([new { Id = "1" }], Append));
        Fails("has no column 'Count'", () => Write([new { Id = 1, Count = 1 }], Append));
        Fails("but has 'Price'", () => Write([new { Id = 1, Prices = (decimal?)1 }], Append));
        Assert.Equal(2 + 2, Folder.Files().Length);
        Write(Items(0, 1), Replace);
        Assert.Equal(Items(0, 1), Read<Item>());
        Assert.Equal(2, Read<Wider>(1).Length);
    }

    [Fact]
    public void Partitions_AreReplacedAsTheModeSays()
    {
        Sale[] Sales(int day, params string[] cities) => [.. cities.Select((city, i) => new Sale(i, Monday.AddDays(day), city, day))];
        Sale[] All() => [.. Read<Sale>().OrderBy(sale => sale.Day).ThenBy(sale => sale.Id)];

        Write([.. Sales(0, "a/b %20+é=", null), .. Sales(1, "Oslo", "Bern")], new() { PartitionBy = ["Day", "City"] });
        Write(Sales(2, "Oslo"), Append);
        Fails("no mode says", () => Write(Sales(1, "Rome")));
        Fails("which is partitioned by [Day, City]", () => Write(Sales(1, "Rome"), Append with { PartitionBy = ["City"] }));
        Fails("empty text", () => Write(Sales(1, ""), Append));
        Write([Sales(1, "Oslo")[0] with { Price = 9 }], new() { Mode = WriteMode.ReplacePartitions });
        Assert.Equal([0, 0, 9, 1, 2], All().Select(sale => sale.Price));

        var tuesday = new WriteOptions { Partition = new Dictionary<string, object> { ["Day"] = Monday.AddDays(1) } };
        Fails("outside the partition Day=2025-03-04", () => Write(Sales(2, "Rome"), tuesday));
        Fails("already exists", () => Write(Sales(1, "Rome"), tuesday with { Mode = WriteMode.ErrorIfExists }));
        Write(Sales(1, "Rome"), tuesday);
        Assert.Equal([.. Sales(0, "a/b %20+é=", null), .. Sales(1, "Rome"), .. Sales(2, "Oslo")], All());
        Write(Sales(1), tuesday);
        Assert.Equal([.. Sales(0, "a/b %20+é=", null), .. Sales(2, "Oslo")], All());
    }

    [Fact]
    public void EveryTenthVersion_GetsACheckpoint_ThatKeepsWhatOtherWritersLeft()
    {
        Write(Items(0, 1));
        Commit(
            1,
            new { txn = new { appId = "stream", version = 5 } },
            new
            {
                domainMetadata = new
                {
                    domain = "theirs",
                    configuration = "{}",
                    removed = false,
                },
            }
        );
        Write(Items(1, 1), Replace);
        Array.ForEach(Items(2, 9), item => Write([item], Append));
        Array.ForEach([.. Enumerable.Range(0, 10)], version => File.Delete(Log(version)));
        Assert.Equal(Items(1, 10), Read<Item>());
        Assert.Equal("""{"version":10,"size":14}""", File.ReadAllText(Path.Combine(Table, "_delta_log", "_last_checkpoint")));
    }

    [Fact]
    public void TableWhoseWriterFeaturesWeLack_IsRefusedByName()
    {
        Write(Items(0, 1));
        Commit(
            1,
            new
            {
                protocol = new
                {
                    minReaderVersion = 1,
                    minWriterVersion = 7,
                    writerFeatures = (string[])["appendOnly", "icebergCompatV2"],
                },
            }
        );
        Fails("writer feature icebergCompatV2", () => Write(Items(1, 1), Append));
        Commit(1, WithProperty("delta.constraints.positive", "Id > 0"));
        Fails("checkConstraints", () => Write(Items(1, 1), Append));
        Commit(1, WithProperty("delta.enableChangeDataFeed", "true"));
        Fails("changeDataFeed", () => Context.From(Items(0, 1)).UpsertDelta(Table, new("Id")));
        Commit(1, WithProperty("delta.appendOnly", "true"));
        Fails("delta.appendOnly", () => Write(Items(1, 1), Replace));
        Write(Items(1, 1), Append);
        Assert.Equal(Items(0, 2), Read<Item>());
    }

    [Fact]
    public void InCommitTimestamps_Ascend()
    {
        const long Future = 9_000_000_000_000;
        Write(Items(0, 1));
        Commit(1, new { commitInfo = new { inCommitTimestamp = Future } }, WithProperty("delta.enableInCommitTimestamps", "true"));
        Write(Items(1, 1), Append);
        Assert.Equal(Future + 1, (long)JsonNode.Parse(File.ReadLines(Log(2)).First())["commitInfo"]["inCommitTimestamp"]);
    }

    [Fact]
    public void FolderWithOtherFiles_DoesNotBecomeATable()
    {
        Context.From(Items(0, 1)).WriteParquet(Table + "/");
        Fails("is not a Delta table, and holds other files", () => Write(Items(0, 1)));
    }

    [Fact]
    public void EightRacingAppends_AllLand_AlsoOnATableThatIsNotThereYet()
    {
        DryadJob[] jobs =
        [
            .. Enumerable
                .Range(0, 8)
                .AsParallel()
                .WithDegreeOfParallelism(8)
                .Select(i => Context.Submit(DryadOutput.Delta(Context.From(Items(10 * i, 10)), Table, Append))),
        ];
        Array.ForEach(jobs, job => job.Wait());
        Assert.Equal(Items(0, 80), ById());
        Assert.Equal(1, Enumerable.Range(0, 8).Sum(version => Actions(version, "metaData").Length));
    }

    public sealed record Narrow(short Id, [property: Column(TypeName = "decimal(6,2)")] decimal Price, DateTimeOffset At);

    public sealed record Wider(int Id, decimal Price, DateTime At, int? Note);

    public sealed record Everything(
        byte Byte,
        sbyte Small,
        ushort Word,
        uint Large,
        ulong Huge,
        float Rough,
        double Real,
        decimal Exact,
        [property: Column(TypeName = "decimal(9,2)")] decimal? Money,
        char Letter,
        Guid Key,
        DayOfWeek? Weekday,
        DateOnly Day,
        DateTime Time,
        DateTimeOffset Instant,
        TimeOnly Clock,
        TimeSpan Span,
        byte[] Bytes,
        List<int?> List,
        Dictionary<string, Item> Map,
        Item Inner
    );
}
