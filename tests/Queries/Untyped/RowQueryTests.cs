namespace DryadNet.Tests.Untyped;

public sealed class RowQueryTests : UntypedTests
{
    [Theory]
    [MemberData(nameof(Formats))]
    public void AQuery_GivesWhatItsTypedTwinGives(string format)
    {
        (string city, string[] names, var first) = ("City", ["price", "unit_count"], new DateOnly(2025, 1, 2));
        var expected = Sales
            .Where(s => s.Day >= first && s.UnitCount != null && s.UnitCount > 1 && s.IsPaid)
            .GroupBy(s => s.City)
            .Select(g => new
            {
                City = g.Key,
                Total = g.Sum(s => (decimal)s.Price),
                Most = g.Max(s => (int)s.Id),
            })
            .OrderBy(g => g.Most);

        // Get<int> is asked only of the rows that are not null.
        Assert.Equal(
            expected,
            Stored(format)
                .Where(r => r.Get<DateOnly>("Day") >= first && r[names[1]] != null && r.Get<int>(names[1]) > 1 && r.Get<bool>("IsPaid"))
                .GroupBy(r => r.Get<string>(city))
                .Select(g => new
                {
                    City = g.Key,
                    Total = g.Sum(r => r.Get<decimal>(names[0])),
                    Most = g.Max(r => r.Get<int>("Id")),
                })
                .OrderBy(g => g.Most)
        );
    }

    [Theory]
    [MemberData(nameof(Formats))]
    public void WholeRows_HaveTheCells_AlsoAfterAShuffle_AndUnderNamesThatVary(string format)
    {
        List<DryadRow> rows = [.. Stored(format).Map(row => row).OrderBy(row => row.Get<long>(row.Columns[0]))];

        Assert.Equal(["Id", "Day", "City", "UnitCount", "Price", "IsPaid"], rows[0].Columns);
        Assert.Equal(Sales.Select(s => (object)s.Id), rows.Select(row => row["Id"]));
        Assert.Equal(
            Sales,
            rows.Select(r => new Sale(
                r.Get<long>("id"),
                r.Get<DateOnly>("day"),
                r.Get<string>("city"),
                r.Get<int?>("unit count"),
                r.Get<double>("price"),
                r.Get<bool>("is_paid")
            ))
        );
    }

    [Theory]
    [MemberData(nameof(Formats))]
    public void ColumnsPickedAtRunTime_AreAKey(string format)
    {
        IQueryable<DryadRow> source = Stored(format);
        foreach (
            List<string> keys in (List<string>[])
                [
                    ["City", "UnitCount", "Day", "IsPaid"],
                    ["Price"],
                ]
        )
        {
            Assert.Equal(
                source.AsEnumerable().GroupBy(r => r.Pick(keys)).Select(g => (g.Key, g.Count())).ToHashSet(),
                source.GroupBy(r => r.Pick(keys)).Select(g => ValueTuple.Create(g.Key, g.Count())).ToHashSet()
            );
        }

        Assert.Equal(
            Sales.DistinctBy(s => (s.Day, s.UnitCount)).Count(),
            source.Select(r => r.Pick("Day", "UnitCount")).Distinct().Count()
        );
    }

    [Theory]
    [InlineData("a.csv", "k,v\n1,a\n\"1\",b\n 1,c\nNA,d\n,e\n2,f\n")]
    [InlineData("a.jsonl", "{\"k\":\"é\"}\n{\"k\":\"\\u00e9\"}\n{\"k\":\"\\u00E9\"}\n{\"k\":null}\n{}\n{\"k\":\"e\"}\n")]
    [InlineData("b.jsonl", "{\"k\":1}\n{\"k\":1.0}\n{\"k\":1e0}\n{\"k\":{\"a\":[1]}}\n{\"k\":{ \"a\": [1.0] }}\n{\"k\":\"1\"}\n")]
    public void KeysAreEqualByTheirValues_HoweverTheyAreSpelled(string name, string text) =>
        Assert.Equal([3, 2, 1], Text(name, text).GroupBy(r => r.Pick("k")).Select(g => g.Count()));

    [Fact]
    public void RowsOfDifferentSources_JoinByPickedKeys_AlsoNullOnes()
    {
        IQueryable<DryadRow> left = Text("l.csv", "k,a\n1,x\n,y\n3,z\n"),
            right = Text("r.csv", "k,b\n,p\n1,q\n");
        Write(Context.From([new { k = (int?)3, b = "r" }]), "r.parquet");

        Assert.Equal(["xq", "yp", "z"], Pairs(right));
        Assert.Equal(["x", "y", "zr"], Pairs(Read<DryadRow>("r.parquet")));
        Assert.Equal(["xq", "yp", "zr"], Pairs(right.Concat(Read<DryadRow>("r.parquet"))));
        Assert.Equal(["x", "y", "z", "x", "y", "z"], left.Concat(left).Select(r => r["a"]));

        IQueryable<string> Pairs(IQueryable<DryadRow> other) =>
            left.LeftJoin(other, l => l.Pick("k"), r => r.Pick("k"), (l, r) => l.Get<string>("a") + (r == null ? "" : r.Get<string>("b")));
    }

    [Theory]
    [InlineData("parquet", "[UnitCount, Price], where UnitCount > 3")]
    [InlineData("delta", "[UnitCount, Price], where UnitCount > 3")]
    [InlineData("sql", "[UnitCount, Price], where UnitCount > 3")]
    [InlineData("csv", "[UnitCount, Price]")]
    [InlineData("jsonl", "[UnitCount, Price]")]
    public void ConstantNames_ArePrunedAndPushedDown(string format, string read)
    {
        List<string> names = ["UnitCount"];
        IQueryable<double> query = Stored(format)
            .Where(r => r.Get<int?>(names[0]) > 3)
            .Select(r => r.Pick("Price", "City"))
            .Select(r => r.Get<double>("Price"));
        Assert.Contains(read, query.Explain());
        Assert.DoesNotContain("DryadRow", query.Explain(ExplainFormat.Code));
        Assert.DoesNotContain(
            "DryadRow",
            Read<DryadRow>("sales." + format).GroupBy(r => r.Pick(names)).Select(g => g.Count()).Explain(ExplainFormat.Code)
        );
    }

    [Theory]
    [InlineData("csv")]
    [InlineData("jsonl")]
    [InlineData("parquet")]
    public void Folders_AreColumns_AndAConditionSkipsThem(string format)
    {
        string lake = Folder[$"run=7/lake.{format}/"];
        var byDay = new WriteOptions { PartitionBy = ["Day"] };
        IQueryable<DryadRow> rows = Stored("parquet");
        _ =
            format == "csv" ? rows.WriteCsv(lake, write: byDay)
            : format == "jsonl" ? rows.WriteJsonLines(lake, write: byDay)
            : rows.WriteParquet(lake, byDay);
        rows = Read<DryadRow>($"run=7/lake.{format}");
        var day = new DateOnly(2025, 1, 2);
        IQueryable<long> ids = rows.Where(r => r.Get<DateOnly>("day") == day).Select(r => r.Get<long>("Id"));

        Assert.Equal(("Day", typeof(DateOnly)), Assert.Single(rows.Describe().Skip(5)));
        Assert.Equal(Sales.Where(s => s.Day == day).Select(s => s.Id), ids);
        Assert.Contains("where Day ==", ids.Explain());
    }

    [Theory]
    [InlineData("csv")]
    [InlineData("jsonl")]
    [InlineData("parquet")]
    public void OtherOperators_GiveWhatLinqGivesForTheSameRows(string format)
    {
        IQueryable<DryadRow> source = Stored(format);
        IQueryable<DryadRow> list = source.ToList().AsQueryable();
        int[] steps = [1, 2];

        Same(rows => rows.GroupBy(r => r["UnitCount"]).SelectMany(g => g.OrderByDescending(r => r.Get<double>("Price")).Take(2)));
        Same(rows => rows.GroupBy(r => r.Pick("City")).Select(g => string.Join(",", g.Select(r => r.Get<string>("Id") + g.Key["City"]))));
        Same(rows => rows.Join(rows, a => a.Get<int?>("UnitCount"), b => b.Get<int>("Id"), (a, b) => new { a, Day = b["Day"] }));
        Same(rows => rows.Where(r => steps.Any(step => r.Get<string>("City").EndsWith("é" + step) && r.Get<long>("Id") % step == 0)));
        Same(rows => rows.Where(r => rows.Any(o => o.Get<long>("Id") == r.Get<long?>("UnitCount") && o.Get<bool>("IsPaid"))).Take(5));
        Same(rows => rows.Concat(rows).Distinct().Skip(1990));
        Same(rows => rows.Select(r => r.Pick("Day", "IsPaid")).CountBy(r => r));
        Same(rows => rows.Window(r => r.Pick("Day"), w => w.Lag(r => r.Get<string>("City"), "", 1) + w.Current["Id"]));

        void Same<T>(Func<IQueryable<DryadRow>, IQueryable<T>> query) => Assert.Equal(query(list).ToList(), query(source).ToList());
    }

    [Fact]
    public void ACellThatDoesNotFit_AndAnUnknownName_FailWithTheColumn()
    {
        IQueryable<DryadRow> csv = Text("a.csv", "id,name\n1,bolt\n,nut\n");
        Assert.Contains("'id' holds a null, which Int32 cannot. Ask for Int32?", Failure(() => csv.Sum(r => r.Get<int>("id"))));
        Assert.Contains("'name' cannot be read as Int32. It holds 'bolt'", Failure(() => csv.Sum(r => r.Get<int>("name"))));
        Assert.Contains("no column 'nmae'; its columns are 'id', 'name'", Failure(() => csv.Select(r => r["nmae"]).ToList()));
        IQueryable<DryadRow> parquet = Stored("parquet");
        Assert.Contains("'UnitCount' holds a null", Failure(() => parquet.Sum(r => r.Get<int>("UnitCount"))));
        Assert.Contains("'Id' cannot be read as Byte", Failure(() => parquet.Max(r => r.Get<byte>("Id"))));
        Assert.Contains("No file matches", Failure(() => Read<DryadRow>("none.csv").Count()));
    }

    [Fact]
    public void WithErrorsAndWithSource_GiveUntypedRows()
    {
        IQueryable<DryadRow> csv = Text("a.csv", "id,name\n1,bolt\n2\n3,nut\n"),
            json = Text("a.jsonl", "{\"id\":1}\n[2]\n{\"id\":3}\n{\"id\"");
        Assert.Equal(["1", "2", "3"], csv.WithErrors().Select(r => r.Error == null ? r.Value!.Get<string>("id") : r.Error.Text));
        Assert.Equal([1L, null, 3L, null], json.WithErrors().AsEnumerable().Select(r => r.Value?["id"]));
        Assert.Equal(2, csv.WithSource().Where(r => r.Value.Get<int>("id") == 1).Select(r => r.Position).First());
        Assert.Throws<DryadPlanException>(() => Stored("sql").WithSource());
    }

    [Fact]
    public void RowsThatSpill_KeepTheirTextsAndTheirCulture()
    {
        using DryadContext tight = Contexts.Create(Contexts.Tight);
        string path = Folder.Write("a.csv", "id;price\n" + string.Concat(Enumerable.Range(0, 4000).Select(i => $"{i};{i},50\n")));
        List<DryadRow> rows =
        [
            .. tight
                .ReadCsv<DryadRow>(path, new CsvOptions { Culture = new("de-DE") })
                .Map(r => r)
                .OrderByDescending(r => r.Get<int>("id")),
        ];
        Assert.Equal((3999.5, "3999,50", 3999.50m), (rows[0]["price"], rows[0].Get<string>("price"), rows[0].Get<decimal>("price")));
    }
}
