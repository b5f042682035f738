namespace DryadNet.Tests.Untyped;

public sealed class RowWriteTests : UntypedTests
{
    [Theory]
    [InlineData("csv", "parquet")]
    [InlineData("jsonl", "csv")]
    [InlineData("json", "sql")]
    [InlineData("parquet", "jsonl")]
    [InlineData("sql", "parquet")]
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

    public sealed record User(List<string?> Tags);
}
