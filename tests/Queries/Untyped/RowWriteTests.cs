namespace DryadNet.Tests.Untyped;

public sealed class RowWriteTests : UntypedTests
{
    [Theory]
    [InlineData("csv", "parquet")]
    [InlineData("jsonl", "csv")]
    [InlineData("json", "sql")]
    [InlineData("parquet", "jsonl")]
    [InlineData("sql", "delta")]
    [InlineData("delta", "parquet")]
    public void RowsOfOneFormat_AreWrittenToAnother(string from, string to)
    {
        Write(Stored(from).Where(r => r.Get<int>("Id") > 0), "out." + to);
        Assert.Equal(Sales.Skip(1), Read<Sale>("out." + to).OrderBy(s => s.Id));
    }

    [Theory]
    [InlineData("csv")]
    [InlineData("jsonl")]
    [InlineData("parquet")]
    [InlineData("sql")]
    public void APivot_IsWrittenWithTheColumnsThatItFound_AndRunsOnce(string format)
    {
        DryadCounter built = Context.Counter("rows");
        IQueryable<DryadRow> pivot = Context
            .From([("a", "2024", 1), ("b", "x \"y\"", 2), ("a", "class", 3), ("b", "2024", 4)], 2)
            .GroupBy(t => t.Item1)
            .Map(g =>
            {
                built.Add();
                return Row([("key", g.Key), .. g.Select(t => (t.Item2, t.Item3 == 4 ? (object?)4.5 : t.Item3))]);
            });
        Write(pivot, "out." + format);

        Assert.Equal(2, built.Value);
        Assert.Equal(
            [
                Row(("key", "a"), ("2024", 1), ("class", 3), ("x \"y\"", null)),
                Row(("key", "b"), ("2024", 4.5), ("class", null), ("x \"y\"", 2)),
            ],
            Read<DryadRow>("out." + format).OrderBy(r => r.Get<string>("key"))
        );
    }

    [Theory]
    [InlineData("csv", false)]
    [InlineData("jsonl", false)]
    [InlineData("jsonl", true)]
    public void WhatLiesBeyondTheSample_IsReadAndWritten(string format, bool submits)
    {
        IEnumerable<int> ids = Enumerable.Range(0, 30_000);
        IQueryable<DryadRow> rows =
            format == "csv"
                ? Text("in.csv", $"id,qty,zip\n{string.Concat(ids.Select(i => $"{i},1,5\n"))}-1,2.5,007\n")
                : Text(
                    "in.jsonl",
                    string.Concat(ids.Select(i => $"{{\"id\":{i},\"qty\":1,\"zip\":5}}\n"))
                        + """{"id":-1,"qty":2.5,"zip":"007","late":true}"""
                );
        DryadRow last =
            format == "csv" ? Row(("id", -1), ("qty", 2.5), ("zip", "007")) : Row(("id", -1), ("qty", 2.5), ("zip", "007"), ("late", true));
        _ = submits ? Context.Submit(DryadOutput.Parquet(rows, Folder["out.parquet"])).Wait() : rows.WriteParquet(Folder["out.parquet"]);
        rows.Take(3).WriteCsv(Folder["first.csv"]);

        Assert.Equal([typeof(long), typeof(long), typeof(long)], rows.Describe().Select(column => column.Type));
        Assert.Equal(last, rows.Last());
        Assert.Equal(last, Read<DryadRow>("out.parquet").Last());
        Assert.Equal("id,qty,zip\n0,1,5\n1,1,5\n2,1,5\n", File.ReadAllText(Folder["first.csv"]));
        Assert.Equal(format == "csv" ? 0 : 1, format == "csv" ? 0 : rows.Count(r => r.Get<bool?>("late") == true));
    }

    [Fact]
    public void ARowBeyondTheSample_RepeatsNoEffect_AndReadsNoSequenceTwice()
    {
        IQueryable<DryadRow> rows = Text("in.csv", $"id,qty\n{string.Concat(Enumerable.Range(0, 30_000).Select(i => $"{i},1\n"))}-1,2.5\n");
        DryadCounter seen = Context.Counter("seen");
        Queue<int> wanted = new([1, -1]);
        rows.Where(r => Counted(seen)).WriteCsv(Folder["all.csv"]);
        rows.Join(Context.From(Drained()), r => r.Get<int>("id"), id => id, (r, id) => r).WriteCsv(Folder["some.csv"]);

        Assert.Equal(30_001, seen.Value);
        Assert.Equal("id,qty\n1,1\n-1,2.5\n", File.ReadAllText(Folder["some.csv"]));

        IEnumerable<int> Drained()
        {
            while (wanted.TryDequeue(out int id))
            {
                yield return id;
            }
        }
    }

    [Theory]
    [InlineData("1", "9007199254740993", "0.5")]
    [InlineData("0.1234567890123456", "1", "12345678901234567890.12")]
    [InlineData("1E+300", "0.5", "-9007199254740993")]
    [InlineData("-9007199254740993", "0.5", "1E-300")]
    public void NumbersOfSeveralTypes_KeepTheirDigits(params string[] numbers)
    {
        IQueryable<DryadRow> rows = Text("in.jsonl", string.Concat(numbers.Select(number => $"{{\"n\":{number}}}\n")));
        rows.WriteCsv(Folder["read.csv"]);
        rows.Map(r => Row(("n", r["n"]))).WriteCsv(Folder["built.csv"]);

        Assert.Equal(numbers, File.ReadLines(Folder["read.csv"]).Skip(1));
        Assert.Equal(numbers, File.ReadLines(Folder["built.csv"]).Skip(1));
    }

    [Fact]
    public void NestedValues_SurviveParquet_AndAreJsonInACell()
    {
        const string line = """{"id":1,"user":{"":"é","tags":["a",null],"at":{"x":1.5}},"any":[1,"b"]}""";
        IQueryable<DryadRow> rows = Text("in.jsonl", line + "\n" + """{"id":2,"user":null}""");
        Write(rows, "out.parquet");
        Write(rows, "out.csv");
        Write(rows.Take(1), "out.jsonl");

        Assert.Equal(rows.Select(r => r["user"]), Read<DryadRow>("out.parquet").Select(r => r["user"]));
        Assert.Equal(["a", null], Read<DryadRow>("out.parquet").Select(r => r.Get<User>("user")).First().Tags);
        Assert.Equal("[1,\"b\"]", Read<DryadRow>("out.csv").First()["any"]);
        Assert.Equal(rows.First(), Read<DryadRow>("out.jsonl").Single());
    }

    [Fact]
    public void NoRows_LeaveAnEmptyOutput_WithTheColumnsIfTheyAreKnown()
    {
        IQueryable<DryadRow> none = Context.From(Array.Empty<DryadRow>());
        Write(Text("in.csv", "a,b\n1,2\n").Where(r => r.Get<int>("a") > 1), "known.csv");
        Array.ForEach(["out.csv", "out.parquet", "out.sql"], name => Write(none, name));

        Assert.Equal(("a,b\n", ""), (File.ReadAllText(Folder["known.csv"]), File.ReadAllText(Folder["out.csv"])));
        Assert.Empty(Read<DryadRow>("out.csv").Concat(Read<DryadRow>("out.parquet")));
    }

    [Theory]
    [InlineData("delta")]
    [InlineData("sql")]
    public void AnUpsert_NamesColumns_AndItsFlagNeedsNone(string format)
    {
        string flag = "is gone";
        var upsert = new UpsertOptions<DryadRow>("item id") { NewerBy = "version", DeleteWhen = row => row.Get<bool>(flag) };
        Upsert(
            Context.From([1, 2, 3]).Map(id => Row(("ItemId", id), ("Qty", 5), ("Version", id == 3 ? 9 : 1))),
            upsert with
            {
                DeleteWhen = null,
            }
        );
        Upsert(Text("changes.csv", "item id,qty,version,is gone\n1,,2,false\n2,,2,true\n3,,2,false\n4,,1,false\n"));
        Upsert(Context.From(Array.Empty<DryadRow>()).Select(row => row), upsert with { DeleteWhen = null });

        Assert.Equal([new(1, null, 2), new(3, 5, 9), new(4, null, 1)], Read<Stock>("stock." + format).OrderBy(stock => stock.ItemId));
        Assert.Equal(3, Read<DryadRow>("stock." + format).Describe().Count);

        void Upsert(IQueryable<DryadRow> rows, UpsertOptions<DryadRow>? options = null) =>
            _ =
                format == "sql"
                    ? rows.UpsertSql(Table("stock.sql"), options ?? upsert)
                    : rows.UpsertDelta(Folder["stock.delta"], options ?? upsert);
    }

    [Fact]
    public void NoRows_EmptyADeltaTableOrAPartition_ThatTheyReplace()
    {
        IQueryable<DryadRow> none = Context.From(Array.Empty<DryadRow>());
        var byDay = new WriteOptions { PartitionBy = ["Day"] };
        Stored("delta").WriteParquet(Folder["lake.parquet/"], byDay);
        none.WriteDelta(Folder["sales.delta"], new WriteOptions { Mode = WriteMode.Replace });
        none.WriteParquet(Folder["lake.parquet/"], byDay with { Partition = new Dictionary<string, object?> { ["Day"] = Sales[0].Day } });

        Assert.Empty(Read<Sale>("sales.delta"));
        Assert.Equal(Sales.Count(sale => sale.Day != Sales[0].Day), Read<Sale>("lake.parquet").Count());
    }

    [Fact]
    public void AStoredTable_KeepsRowsAsTheyAre()
    {
        IQueryable<DryadRow> rows = Text("in.csv", "a,b\n1.50,x\n")
            .Concat(Text("in.jsonl", """{"c":{"d":[1]}}"""))
            .Concat([Row(("e", Guid.Empty))]);
        rows.ToDryadTable(Folder["table"]).Dispose();
        using DryadTable<DryadRow> table = Context.GetTable<DryadRow>(Folder["table"]);

        Assert.Equal(rows, table);
        Assert.Equal("1.50", table.First().Get<string>("a"));
    }

    [Fact]
    public void TheBytesOfAStoredRow_StillRead()
    {
        DryadRow[] rows =
        [
            Context
                .ReadCsv<DryadRow>(
                    Folder.Write("in.csv", "a;b\n1,50;x\n"),
                    new() { Culture = System.Globalization.CultureInfo.GetCultureInfo("de-DE"), NullValues = ["x"] }
                )
                .Single(),
            Text("in.jsonl", """{"c":{"d":[1]}}""").Single(),
            Row(("e", 2)),
        ];
        const string stored =
            "wwPDxB4AwwKhYQEEw6VkZS1ERQHAwMMBoXihYgEAAcMBoXitU3lzdGVtLlN0cmluZ6QxLDUwwMPECQDD"
            + "AaFjAgDAwK1TeXN0ZW0uU3RyaW5nqXsiZCI6WzFdfcPECQDDAaFlAADAwKxTeXN0ZW0uSW50MzIC";

        Assert.Equal(rows, Vertex.Codec.Deserialize<DryadRow[]>(Convert.FromBase64String(stored)));
    }

    public sealed record Stock(int ItemId, int? Qty, int Version);

    public sealed record User(List<string?> Tags);

    private static bool Counted(DryadCounter counter)
    {
        counter.Add();
        return true;
    }
}
