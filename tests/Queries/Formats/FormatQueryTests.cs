using System.Diagnostics;
using Microsoft.Data.Sqlite;
using Npgsql;

namespace DryadNet.Tests.Formats;

/// <summary>The formats under whole queries, in the context that DRYADNET_TARGET names.</summary>
public sealed class FormatQueryTests : IDisposable
{
    private static readonly Sale[] Sales =
    [
        .. Enumerable
            .Range(0, 3000)
            .Select(i => new Sale(
                i,
                new DateOnly(2025, 1, 1 + (i % 3)),
                $"city {i % 7}",
                i * 0.25m,
                i % 5 == 0 ? null : $"a long note, \"{i}\"\nin two lines"
            )),
    ];

    private readonly TempFolder _folder = new();
    private readonly DryadContext _context = Contexts.Create(new DryadOptions { PartitionBytes = 16 << 10 });

    public void Dispose()
    {
        _context.Dispose();
        _folder.Dispose();
    }

    [Fact]
    public void OneJobWritesEveryFormat_AndAQueryOverEachGivesTheAnswerOfLinq()
    {
        var table = new SqlTable(SqliteFactory.Instance, "sales", $"Data Source={_folder["a.db"]}") { PartitionColumn = "Id" };
        var byDay = new WriteOptions { PartitionBy = ["Day"] };
        IQueryable<Sale> sales = _context.From(Sales, 3);
        _context
            .Submit(
                DryadOutput.Csv(sales, _folder["a.csv"]),
                DryadOutput.JsonLines(sales, _folder["json.gz/"], write: byDay),
                DryadOutput.Parquet(sales, _folder["parquet/"], byDay),
                DryadOutput.Sql(sales, table)
            )
            .Wait();

        IQueryable<Sale>[] sources =
        [
            _context.ReadCsv<Sale>(_folder["a.csv"]),
            _context.ReadJsonLines<Sale>(_folder["json.gz"]),
            _context.ReadParquet<Sale>(_folder["parquet"]),
            _context.ReadSql<Sale>(table),
        ];
        Assert.All(sources, source => Assert.Equal(Sales, source.AsEnumerable().OrderBy(sale => sale.Id)));
        Assert.All(sources, source => Assert.Equal(Totals(Sales.AsQueryable()), Totals(source)));
    }

    [Fact]
    public void Conditions_SkipFolders_AndUnusedColumnsAreNotRequested()
    {
        RequireEngine();
        _folder.Write("in/day=2025-01-01/a.csv", "Id,City,Amount,Note\n1,Oslo,broken\n");
        _folder.Write("in/day=2025-01-02/a.csv", "Id,City,Amount,Note\n2,Oslo,1.5,\n3,Oslo,2,\n");
        IQueryable<Total> totals = Totals(_context.ReadCsv<Sale>(_folder["in"]));

        Assert.Equal([new Total("Oslo", 3.5m)], totals);
        string scan = Assert.Single(totals.Explain().Split('\n'), line => line.Contains("read ReadCsv"));
        Assert.Contains("Amount", scan);
        Assert.Contains("Day >", scan);
        Assert.DoesNotContain("Note", scan);
    }

    [Fact]
    public void BadRecord_FailsEveryQuery_WhicheverMembersItUses()
    {
        string csv = _folder.Write("a.csv", "Id,Day,City,Amount,Note\n1,2025-01-01,a,1,\nTotal,2025-01-01,,1,\n");
        string json = _folder.Write("a.jsonl", "\n\n" + """{"Id":"Total","Day":"2025-01-01","City":"","Amount":1}""");
        Func<IQueryable<Sale>, object>[] queries =
        [
            sales => sales.Count(),
            sales => sales.Sum(sale => sale.Amount),
            sales => sales.Count(sale => sale.City == "a"),
        ];
        foreach (IQueryable<Sale> sales in new[] { _context.ReadCsv<Sale>(csv), _context.ReadJsonLines<Sale>(json) })
        {
            Assert.All(queries, query => Assert.Contains("line 3", Assert.ThrowsAny<DryadException>(() => query(sales)).Message));
        }
    }

    [Fact]
    public void BadRows_FailTheJobWithTheirLine_OrAreCounted()
    {
        string path = _folder.Write("a.csv", "Id,Day,City,Amount,Note\n1,2025-01-01,a,1,\n2,2025-01-01,b,x,\nragged\n");

        Assert.Contains(
            "line 3, column 4",
            Assert.ThrowsAny<DryadException>(() => _context.ReadCsv<Sale>(path).WriteParquet(_folder["a.parquet"])).Message
        );
        Assert.Equal(2, _context.ReadCsv<Sale>(path, new() { SkipBadRows = true }).WriteParquet(_folder["a.parquet"]).RowsSkipped);
        Assert.Equal([new Sale(1, new(2025, 1, 1), "a", 1, null)], _context.ReadParquet<Sale>(_folder["a.parquet"]));
    }

    [Fact]
    public void VertexThatFailsAfterStagingRows_WritesEachRowOnceToTwoDatabases()
    {
        RequireEngine();
        string[] databases = PostgresServer.TwoDatabases();
        string name = $"t{Guid.NewGuid():N}",
            marker = _folder["failed"];
        int client = Environment.ProcessId;
        var table = new SqlTable(NpgsqlFactory.Instance, name, databases);
        try
        {
            _context.Range(0, 300_000, 2).Select(i => FailOnce(i, marker, client)).WriteSql(table);

            Assert.True(File.Exists(marker));
            Assert.Equal(Enumerable.Range(0, 300_000).Select(i => (long)i), _context.ReadSql<long>(table).AsEnumerable().Order());
        }
        finally
        {
            foreach (string database in databases)
            {
                using var source = NpgsqlDataSource.Create(database);
                source.CreateCommand($"DROP TABLE IF EXISTS {name}").ExecuteNonQuery();
            }
        }
    }

    [Fact]
    public void CompilingAQuery_DoesNotLoadTheLibrariesOfFormats() =>
        Assert.DoesNotContain(
            Planner.Compilation.MetadataReferences.WithDependencies([typeof(DryadNet.Storage.DataSource).Assembly]),
            assembly => assembly.GetName().Name is "ParquetSharp" or "AWSSDK.S3"
        );

    private static IQueryable<Total> Totals(IQueryable<Sale> sales)
    {
        var first = new DateOnly(2025, 1, 1);
        return sales
            .Where(sale => sale.Day > first && sale.City != "city 3")
            .GroupBy(sale => sale.City, (city, group) => new Total(city, group.Sum(sale => sale.Amount)))
            .OrderBy(total => total.City);
    }

    /// <summary>On a cluster the first attempt dies with its process; locally it throws.</summary>
    private static long FailOnce(long number, string marker, int client)
    {
        if (number == 149_000 && !File.Exists(marker))
        {
            File.Create(marker).Dispose();
            if (Environment.ProcessId != client)
            {
                Process.GetCurrentProcess().Kill();
            }

            throw new IOException("The first attempt fails.");
        }

        return number;
    }

    private static void RequireEngine() =>
        Assert.SkipWhen(Environment.GetEnvironmentVariable("DRYADNET_TARGET") == "debug", "The debug context runs no engine.");

    private sealed record Sale(int Id, DateOnly Day, string City, decimal Amount, string? Note);

    private sealed record Total(string City, decimal Amount);
}
