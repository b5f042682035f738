using System.Data.Common;
using DryadNet.Outputs;
using Npgsql;

namespace DryadNet.Storage.Tests.Formats;

/// <summary>Against the server that tests/services starts, in two databases with a schema for each test.</summary>
public sealed class PostgresTests : SqlTests, IDisposable
{
    private readonly string _schema = $"s{Guid.NewGuid():N}";

    public PostgresTests()
    {
        Databases = [.. PostgresServer.TwoDatabases().Select(database => $"{database};Search Path={_schema}")];
        RunInAll($"CREATE SCHEMA {_schema}");
    }

    protected override DbProviderFactory Provider => NpgsqlFactory.Instance;

    protected override string[] Databases { get; }

    protected override string ListTables => "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()";

    protected override (string Setup, string Type) Caseless =>
        ("CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);", "TEXT COLLATE caseless");

    public void Dispose()
    {
        RunInAll($"DROP SCHEMA {_schema} CASCADE");
        NpgsqlConnection.ClearAllPools();
    }

    [Fact]
    public void ColumnsOfTheServersOwnTypes_TakeText_InATableNamedWithItsSchema()
    {
        RunInAll(
            "CREATE TYPE color AS ENUM ('Red', 'Blue'); "
                + "CREATE TABLE t (id BIGINT GENERATED ALWAYS AS IDENTITY, color color, doc JSONB, at TIMESTAMPTZ)"
        );
        var time = new DateTime(2025, 1, 31, 1, 2, 3);
        Scans.Write(
            new SqlTarget(Table(_schema + ".t")),
            [
                new
                {
                    Color = Color.Blue,
                    Doc = "{\"a\":1}",
                    At = time,
                },
            ]
        );
        foreach (string database in Databases)
        {
            using var connection = new NpgsqlConnection(database);
            connection.Open();
            connection.ReloadTypes();
        }

        Assert.Equal([(1, Color.Blue, "{\"a\": 1}", time)], Read<(int, Color, string, DateTime)>(Table(_schema + ".t")));
    }

    [Fact]
    public void ProviderThatIsNotKnown_GetsStandardSql()
    {
        var table = new SqlTable(new OtherFactory(), "t", Databases) { PartitionColumn = "Item1" };
        (int, string, decimal?)[] rows = [(1, "a", null), (2, null, 1.5m), (3, "c", 2)];
        Scans.Write(new SqlTarget(table), rows);

        Assert.Equal(
            rows,
            Files.StorageJob.ReadAll<(int, string, decimal?)>(new Sql.SqlSource<(int, string, decimal?)>(table), partitionBytes: 1)
        );
    }

    private sealed class OtherFactory : DbProviderFactory
    {
        public override DbConnection CreateConnection() => new NpgsqlConnection();
    }
}
