using System.Diagnostics;

namespace DryadNet.Tests.Delta;

/// <summary>Tables that go back and forth between DryadNet and the Python package deltalake.</summary>
public sealed class DeltalakeTests : DeltaTests
{
    private const string Preamble = """
        import sys, os, datetime as dt, decimal, pyarrow as pa
        from deltalake import DeltaTable, QueryBuilder, write_deltalake
        path = sys.argv[1]
        def rows(sql, version=None):
            result = QueryBuilder().register("t", DeltaTable(path, version=version)).execute(sql).read_all()
            for row in pa.table(result).to_pylist():
                print(*row.values(), sep="|")
        """;

    [Fact]
    public void Table_GoesBothWays_ThroughAppendsDeletesUpsertsAndCheckpoints()
    {
        Python(
            """
            def sales(ids):
                return pa.table({"id": pa.array(ids, pa.int64()), "day": [dt.date(2025, 1, 1 + i % 2) for i in ids], "city": ["A/b c" if i % 3 else None for i in ids],
                    "price": pa.array([decimal.Decimal(i) / 4 for i in ids], pa.decimal128(10, 2))})
            write_deltalake(path, sales(range(6)), partition_by=["day", "city"], configuration={"delta.checkpointInterval": "3"})
            DeltaTable(path).delete("id = 2")
            DeltaTable(path).merge(sales([3, 6]), "s.id = t.id", "s", "t").when_matched_update({"price": "100"}).when_not_matched_insert_all().execute()
            DeltaTable(path).create_checkpoint()
            """
        );
        Sale SaleOf(int id) => new(id, new DateOnly(2025, 1, 1 + (id % 2)), id % 3 == 0 ? null : "A/b c", id / 4m);
        Array.ForEach([0, 1], version => File.Delete(Log(version)));
        Assert.Equal(
            [SaleOf(0), SaleOf(1), SaleOf(3) with { Price = 100 }, SaleOf(4), SaleOf(5), SaleOf(6)],
            Read<Sale>().OrderBy(sale => sale.Id)
        );

        Write([SaleOf(7), SaleOf(8)], Append);
        Context.From([SaleOf(0), SaleOf(3), SaleOf(5), SaleOf(9)]).UpsertDelta(Table, new("Id") { DeleteWhen = sale => sale.Id == 0 });
        File.Delete(Log(2));
        File.Delete(Log(2, ".checkpoint.parquet"));
        Assert.Equal(
            """
            1|2025-01-02|A/b c|0.25
            3|2025-01-02|None|0.75
            4|2025-01-01|A/b c|1.00
            5|2025-01-02|A/b c|1.25
            6|2025-01-01|None|1.50
            7|2025-01-02|A/b c|1.75
            8|2025-01-01|A/b c|2.00
            9|2025-01-02|None|2.25
            8
            9
            """,
            Python(
                """
                rows("select id, day, city, price from t order by id")
                rows("select id from t where price >= 2 order by id")
                DeltaTable(path).delete("id = 7")
                DeltaTable(path).optimize.compact()
                DeltaTable(path).vacuum(0, dry_run=False, enforce_retention_duration=False)
                """
            )
        );
        Assert.Equal(((int[])[1, 3, 4, 5, 6, 8, 9]).Select(SaleOf), Read<Sale>().OrderBy(sale => sale.Id));
    }

    [Fact]
    public void TableThatWeMade_WithNestedTypesAndTimes_IsReadAndAppendedTo()
    {
        var time = new DateTime(2025, 1, 2, 3, 4, 5, 6, 7);
        Rich row = new(
            1,
            time,
            new DateTimeOffset(time, TimeSpan.Zero),
            1.5m,
            ["a", null],
            new() { ["k"] = 2 },
            new(3, "x"),
            [1],
            DayOfWeek.Monday
        );
        Write([row], new() { PartitionBy = ["Instant"] });
        Assert.Equal(
            "1|2025-01-02 03:04:05.006007|2025-01-02 03:04:05.006007+00:00|1.500000000000000000|['a', None]|[('k', 2)]|{'Id': 3, 'Name': 'x'}|b'\\x01'|Monday",
            Python(
                """
                table = DeltaTable(path).to_pyarrow_table()
                print(*table.to_pylist()[0].values(), sep="|")
                write_deltalake(path, table, mode="append")
                """
            )
        );
        Assert.Equivalent((Rich[])[row, row], Read<Rich>(), strict: true);
    }

    [Fact]
    public void ColumnMappedTableOfDatabricks_TakesOurRows()
    {
        CopyPublicTable("table_with_column_mapping");
        Context.From<DeltaReadTests.Company>([new("NEW", "Timothy Lamb"), new("BMS", "Ada")]).UpsertDelta(Table, new("SuperName"));
        Assert.Equal(
            "BMS|5|Ada\nNEW|1|Timothy Lamb",
            Python("""rows('select "Company Very Short" c, count(*), min("Super Name") from t group by 1 order by 1')""")
        );
    }

    [Fact]
    public void NullCountsOfListsAndMaps_AreNotTakenForThoseOfColumns()
    {
        Python(
            """
            write_deltalake(path, pa.table({"item": ["a", "b"], "key": [1, 2], "value": [3, 4],
                "tags": pa.array([[], None], pa.list_(pa.int64())), "extra": pa.array([[], None], pa.map_(pa.string(), pa.int64()))}))
            """
        );
        Assert.Equal(1, Context.ReadDelta<Entry>(Table).Count(row => row.Item == "a" && row.Key == 1 && row.Value == 3));
    }

    private string Python(string script)
    {
        string python = Environment.GetEnvironmentVariable("DRYADNET_DELTALAKE_PYTHON");
        TestEnvironment.Require(
            File.Exists(python),
            "There is no Python with deltalake. Run: eval \"$(tests/services start deltalake DIR)\""
        );

        // The package's threads can abort the interpreter while it shuts down.
        return Processes
            .Succeed(new ProcessStartInfo(python, ["-", Table]), $"{Preamble}\n{script}\nsys.stdout.flush()\nos._exit(0)\n")
            .TrimEnd();
    }

    public sealed record Entry(string Item, long Key, long Value);

    public sealed record Rich(
        int Id,
        DateTime Time,
        DateTimeOffset Instant,
        decimal Price,
        string[] Tags,
        Dictionary<string, int> Counts,
        Item Inner,
        byte[] Bytes,
        DayOfWeek Weekday
    );
}
