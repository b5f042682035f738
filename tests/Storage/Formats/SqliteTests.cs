using System.Data.Common;
using System.Linq.Expressions;
using DryadNet.Outputs;
using DryadNet.Storage.Sql;
using Microsoft.Data.Sqlite;

namespace DryadNet.Storage.Tests.Formats;

public sealed class SqliteTests : SqlTests, IDisposable
{
    private readonly TempFolder _folder = new();

    protected override DbProviderFactory Provider => SqliteFactory.Instance;

    protected override string[] Databases => [$"Data Source={_folder["1.db"]}", $"Filename={_folder["2.db"]};"];

    protected override string ListTables => "SELECT name FROM sqlite_master WHERE type = 'table'";

    protected override (string Setup, string Type) Caseless => ("", "TEXT COLLATE NOCASE");

    public void Dispose() => _folder.Dispose();

    [Fact]
    public void ValuesOfMixedTypes_AreConvertedOneByOne()
    {
        Run(Databases[0], "CREATE TABLE t (x); INSERT INTO t VALUES (1), (2.5), ('3.10'), (NULL)");

        Assert.Equal([1, 2.5m, 3.10m, null], Read<decimal?>(new SqlTable(Provider, "t", Databases[0])));
    }

    [Theory]
    [InlineData("INTEGER")]
    [InlineData("REAL")]
    [InlineData("TEXT")]
    [InlineData("TEXT COLLATE NOCASE")]
    [InlineData("NUMERIC")]
    [InlineData("")]
    public void ValuesOfAnotherKindThanTheirColumn_AreFoundByConditions(string type)
    {
        Run(
            Databases[0],
            $"CREATE TABLE t (id INTEGER, x {type}); CREATE INDEX i ON t (x); "
                + "INSERT INTO t VALUES (1, 5), (2, '5'), (3, x'35'), (4, 'NA'), (5, NULL), (6, 'Green'), (7, 'NaN'), (8, '-Infinity'), (9, 0)"
        );

        AssertPushedFinds<int?>(5, Scans.Comparisons, "id IN (1, 2, 4, 5, 9)");
        AssertPushedFinds<int?>(null, Scans.Comparisons[..2], "id IN (1, 2, 4, 5, 9)");
        AssertPushedFinds<double?>(1, Scans.Comparisons, "id NOT IN (3, 6)");
        AssertPushedFinds<string>("5", Scans.Comparisons[..2], "id IN (3, 4, 5, 6)");
        AssertPushedFinds<Color>(Color.Green, Scans.Comparisons[..2], type == "REAL" ? "id = 6" : "id IN (6, 9)");
    }

    [Fact]
    public void ExistingColumnThatWouldRoundADecimal_IsRefused()
    {
        RunInAll("CREATE TABLE t (value DECIMAL(38,9))");
        Scans.Write(new SqlTarget(Table("t")), [1.5m, long.MaxValue, 1m / 3]);

        string message = Assert.Throws<DryadException>(() => Scans.Write(new SqlTarget(Table("t")), [12345678901.123456789m])).Message;

        Assert.Contains("15 digits", message);
        Assert.Equal([1.5m, long.MaxValue, 0.333333333m], Read<decimal>(Table("t")).Select(value => Math.Round(value, 9)));
    }

    [Theory]
    [InlineData("Data Source=out.db", "out.db")]
    [InlineData("Filename=a b/../out.db;Pooling=False", "out.db")]
    [InlineData("DataSource=|DataDirectory|out.db", "out.db")]
    [InlineData("Data Source=:memory:", null)]
    [InlineData("Data Source=shared;Mode=Memory;Cache=Shared", null)]
    [InlineData("Data Source=file:shared?mode=memory", null)]
    public void RelativePath_IsResolvedWhereTheQueryIsMade(string given, string? file)
    {
        string resolved = new SqlAddress(new SqlTable(Provider, "t", given)).ConnectionString(0);

        Assert.Equal(file is null ? given : Path.GetFullPath(file), file is null ? resolved : new SqliteConnection(resolved).DataSource);
    }

    [Fact]
    public void RelativeUri_NamesTheSameFile()
    {
        string relative = Path.GetRelativePath(".", _folder["1.db"]).Replace('\\', '/');
        var table = new SqlTable(Provider, "t", $"Data Source=file:{relative}?cache=private");
        Scans.Write(new SqlTarget(table), [1]);

        Assert.Contains("file:/", new SqlAddress(table).ConnectionString(0));
        Assert.Equal(["1"], Run(Databases[0], "SELECT * FROM t"));
    }

    [Fact]
    public void DatabaseThatIsDownAtTheEnd_DoesNotMakeTheOthersForgetTheirCommit()
    {
        Directory.CreateDirectory(_folder["up"]);
        var table = new SqlTable(Provider, "t", Databases[0], $"Data Source={_folder["up/2.db"]};Pooling=False");
        DataSink sink = DataSinks.For(new SqlTarget(table), typeof(int));
        using var job = new Files.StorageJob();
        sink.Prepare(job.Stage(sink, [1], [2]), job.Attempt()).Commit();

        Directory.Move(_folder["up"], _folder["down"]);
        Assert.Equal(CommitState.Unknown, sink.Settle(job.Attempt()));
        Assert.Throws<DryadException>(() => sink.Cleanup(job.Attempt()));
        Directory.Move(_folder["down"], _folder["up"]);

        Assert.Equal(CommitState.Committed, sink.Settle(job.Attempt()));
    }

    [Fact]
    public void Staging_LeavesNoFile()
    {
        Scans.Write(new SqlTarget(Table("t")), [1], [2]);

        Assert.Equal(["1.db", "2.db"], _folder.Files());
    }

    [Fact]
    public void DatabaseInMemory_IsWritten()
    {
        using var keeper = new SqliteConnection($"Data Source={Guid.NewGuid()};Mode=Memory;Cache=Shared");
        keeper.Open();
        var table = new SqlTable(Provider, "t", keeper.ConnectionString);
        Scans.Write(new SqlTarget(table), [1], [2]);

        Assert.Equal([1, 2], Read<int>(table));
    }

    protected override void EmptyStaging()
    {
        string file = Assert.Single(_folder.Files(), name => name.StartsWith("1.db-"));
        Run($"Data Source={_folder[file]};Pooling=False", $"DELETE FROM {file["1.db-".Length..]}");
    }

    /// <summary>Among the rows that a type can hold, a condition in the database keeps those that it keeps in C#.</summary>
    private void AssertPushedFinds<T>(T value, ExpressionType[] comparisons, string readable)
    {
        Run(Databases[0], $"DROP VIEW IF EXISTS v; CREATE VIEW v AS SELECT * FROM t WHERE {readable}");
        var table = new SqlTable(Provider, "v", Databases[0]);
        var source = new SqlSource<Cell<T>>(table);
        List<Cell<T>> rows = Read<Cell<T>>(table);
        ParameterExpression x = Expression.Parameter(typeof(T));
        foreach (ExpressionType comparison in comparisons)
        {
            var holds = Expression
                .Lambda<Func<T, bool>>(Expression.MakeBinary(comparison, x, Expression.Constant(value, x.Type)), x)
                .Compile();
            List<int> found = Scans.Column<int>(source, "Id", Scans.Where(source, "X", comparison, value));
            Assert.Empty(rows.Where(row => holds(row.X)).Select(row => row.Id).Except(found));
        }
    }

    private sealed record Cell<T>(int Id, T X);
}
