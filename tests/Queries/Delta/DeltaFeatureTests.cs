using System.ComponentModel.DataAnnotations.Schema;
using System.Linq.Expressions;
using System.Text.Json;
using System.Text.Json.Nodes;

namespace DryadNet.Tests.Delta;

/// <summary>Tables with what Spark and Databricks write, and DryadNet itself does not.</summary>
public sealed class DeltaFeatureTests : DeltaTests
{
    [Fact]
    public void WidenedColumns_AreReadFromNarrowFiles_AndUpserted()
    {
        var day = new DateOnly(2025, 1, 2);
        Write(
            [new Narrow(1, 2, 3, 0.1f, day, 1.25m, [4], 5), new Narrow(2, 2, 3, 0.1f, day, 1.25m, [4], 5)],
            new() { PartitionBy = ["Part"] }
        );
        Commit(
            1,
            Features("typeWidening", "timestampNtz", "vacuumProtocolCheck"),
            WithTypes(
                ("Id", "long"),
                ("Real", "double"),
                ("Exact", "decimal(12,2)"),
                ("Ratio", "double"),
                ("At", "timestamp_ntz"),
                ("Price", "decimal(12,4)"),
                (
                    "Items",
                    new JsonObject
                    {
                        ["type"] = "array",
                        ["elementType"] = "long",
                        ["containsNull"] = true,
                    }
                ),
                ("Part", "double")
            )
        );
        Wide old = new(1, 2, 3, 0.1f, day.ToDateTime(default), 1.25m, [4], 5);
        Wide large = new(1L << 40, 0.5, 0.25m, 0.1, old.At.AddHours(1), 1.2345m, [1L << 40], 0.5);
        Context.From([large, large with { Id = 2 }]).UpsertDelta(Table, new("Id"));
        Assert.Equivalent((Wide[])[old, large with { Id = 2 }, large], Read<Wide>(), strict: true);
        Assert.Equal(
            1,
            Context
                .ReadDelta<Wide>(Table)
                .Single(row =>
                    row.Real == 2 && row.Exact == 3 && row.Ratio > 0.1 && row.At == old.At && row.Price == 1.25m && row.Part == 5
                )
                .Id
        );
        DryadRow untyped = Read<DryadRow>().Single(row => row.Get<long>("Id") == 1);
        Assert.Equal([1L, 2.0, 3m, (double)0.1f, old.At], untyped.Columns.Take(5).Select(name => untyped[name]));
    }

    [Fact]
    public void VariantColumn_IsRefusedOnlyWhereItIsRead()
    {
        Write(
            Enumerable
                .Range(0, 2)
                .Select(id => new
                {
                    Id = (long)id,
                    Name = $"item {id}",
                    Body = new { metadata = new byte[] { 1, 0, 0 }, value = new byte[1] },
                })
        );
        Commit(1, Features("variantType", "variantShredding"), WithTypes(("Body", "variant")));
        Context.From(Items(1, 2)).UpsertDelta(Table, new("Id"));
        Assert.Equal(Items(0, 3), ById());
        Fails("'Body' needs the reader feature variantType", () => Read<Document>());
        Fails("'Body' needs the reader feature variantType", () => Read<DryadRow>());
        Contexts.RequireEngine();
        Assert.Equal(3, Context.ReadDelta<DryadRow>(Table).Sum(row => row.Get<long>("Id")));
    }

    [Fact]
    public void StatisticsThatACheckpointHasOnlyAsStructs_SkipFiles()
    {
        Contexts.RequireEngine();
        var start = new DateTime(2025, 1, 1, 0, 0, 0, DateTimeKind.Utc);
        Measured[] rows =
        [
            .. Enumerable
                .Range(0, 6)
                .Select(i => new Measured(i, $"\"{i}", start.AddHours(i), new(2025, 1, 1 + i), i + 0.5m, i / 10f, i < 4 ? null : i)),
        ];
        Context.From(rows, 3).WriteDelta(Table);
        JsonNode[] files = Actions(0, "add");
        var actions = files.Select(
            (file, i) =>
                new
                {
                    add = new
                    {
                        path = (string)file["path"],
                        size = (long)file["size"],
                        stats_parsed = new
                        {
                            numRecords = 2L,
                            minValues = rows[2 * i],
                            maxValues = rows[(2 * i) + 1],
                            nullCount = new
                            {
                                Id = 0L,
                                Text = 0L,
                                At = 0L,
                                Day = 0L,
                                Price = 0L,
                                Ratio = 0L,
                                Late = i < 2 ? 2L : 0,
                            },
                            tightBounds = true,
                        },
                    },
                }
        );
        Context
            .From([null, .. actions.Select(action => action.add)], 1)
            .Select(add => new { add })
            .WriteParquet(Path.Combine(Table, "_delta_log", "_sidecars", "a.parquet"));
        File.WriteAllLines(
            Log(0, $".checkpoint.{Guid.NewGuid()}.json"),
            ((object[])[Features("v2Checkpoint", "timestampNtz"), WithTypes(), new { sidecar = new { path = "a.parquet" } }]).Select(
                action => JsonSerializer.Serialize(action)
            )
        );
        Assert.Equal(rows, Read<Measured>());

        // A file that is looked at would now fail the job.
        Array.ForEach(files[..2], add => File.Delete(Path.Combine(Table, (string)add["path"])));
        Measured last = rows[5];
        Expression<Func<Measured, bool>>[] ofLastFile =
        [
            row => row.Id >= 4,
            row => row.Text == last.Text,
            row => row.At >= last.At,
            row => row.Day == last.Day,
            row => row.Price == 4.5m,
            row => row.Ratio == 0.4f,
            row => row.Late != null,
        ];
        Assert.All(
            ofLastFile,
            condition => Assert.Equal(rows.AsQueryable().Where(condition), Context.ReadDelta<Measured>(Table).Where(condition))
        );
        Fails("is missing", () => _ = Context.ReadDelta<Measured>(Table).Count(row => row.Id >= 3));
    }

    [Fact]
    public void FloatPartition_FillsADoubleAsAFloatColumnDoes()
    {
        Write([new { Stored = 1.1f, Part = 1.1f }], new() { PartitionBy = ["Part"] });
        Assert.Equal([new Doubles(1.1f, 1.1f)], Context.ReadDelta<Doubles>(Table).Where(row => row.Part > 1.1));
    }

    [Fact]
    public void AnyText_StaysText_InPathsNamesPartitionsAndStatistics()
    {
        string table = Folder["a %41 b#c+é=1"];
        Odd[] rows = [.. Texts.Select((text, i) => new Odd(i, text, text))];
        Context.From(rows, 1).WriteDelta(table, new() { PartitionBy = ["Part"] });
        Context.From(rows, 1).Select(row => new Odd(row.Id + 100, row.Part, row.Text)).WriteDelta(table, Replace);
        Context.From(rows, 1).UpsertDelta(table, new("Text", "Part"));
        Assert.Equal(rows, Context.ReadDelta<Odd>(table).OrderBy(row => row.Id));
        Assert.All(
            rows,
            row => Assert.Equal([row], Context.ReadDelta<Odd>(table).Where(each => each.Part == row.Part && each.Text == row.Text))
        );

        Context.From<Odd>([]).WriteDelta(table, new() { Partition = new Dictionary<string, object> { ["Part"] = "%2F" } });
        Assert.Equal(rows.Where(row => row.Part != "%2F"), Context.ReadDelta<Odd>(table).OrderBy(row => row.Id));
    }

    private static string[] Texts =>
        [
            "..",
            "/",
            "%2F",
            "a b+c",
            " ",
            "NA",
            "null",
            "__HIVE_DEFAULT_PARTITION__",
            "\"}\n{\\",
            "a\0",
            "x:/y?#*[",
            "東京😀",
            "\uFFFD",
            "A",
            "a",
            "a=b",
        ];

    private static object Features(params string[] names) =>
        new
        {
            protocol = new
            {
                minReaderVersion = 3,
                minWriterVersion = 7,
                readerFeatures = names,
                writerFeatures = names,
            },
        };

    /// <summary>Version 0's metadata, with other types for some columns.</summary>
    private object WithTypes(params (string Name, JsonNode Type)[] types)
    {
        JsonNode metadata = Actions(0, "metaData")[0];
        JsonNode schema = JsonNode.Parse((string)metadata["schemaString"]);
        foreach ((string name, JsonNode type) in types)
        {
            JsonNode field = schema["fields"].AsArray().Single(each => (string)each["name"] == name);
            field["metadata"]["delta.typeChanges"] = new JsonArray(
                new JsonObject { ["fromType"] = $"{field["type"]}", ["toType"] = $"{type}" }
            );
            field["type"] = type;
        }

        metadata["schemaString"] = schema.ToJsonString();
        return new { metaData = metadata };
    }

    public sealed record Narrow(
        int Id,
        short Real,
        int Exact,
        float Ratio,
        DateOnly At,
        [property: Column(TypeName = "decimal(6,2)")] decimal Price,
        int[] Items,
        int Part
    );

    public sealed record Wide(long Id, double Real, decimal Exact, double Ratio, DateTime At, decimal Price, long[] Items, double Part);

    public sealed record Document(long Id, string Body);

    public sealed record Measured(int Id, string Text, DateTime At, DateOnly Day, decimal Price, float Ratio, int? Late);

    public sealed record Doubles(double Stored, double Part);

    public sealed record Odd(int Id, [property: Column("_p/\"=%20 é")] string Part, [property: Column("t.\"\\ ,{}")] string Text);
}
