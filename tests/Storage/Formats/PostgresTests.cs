using System.ComponentModel.DataAnnotations.Schema;
using System.Data.Common;
using System.Linq.Expressions;
using DryadNet.Outputs;
using DryadNet.Storage.Sql;
using DryadNet.Storage.Tests.Files;
using Npgsql;

namespace DryadNet.Storage.Tests.Formats;

/// <summary>Against the server that tests/services starts, in two databases with a schema for each test.</summary>
public sealed class PostgresTests : SqlTests, IDisposable
{
    private const string LongName = "number_of_orders_that_were_shipped_late_in_the_last_thirty_days_";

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

        Assert.Equal(rows, StorageJob.ReadAll<(int, string, decimal?)>(new SqlSource<(int, string, decimal?)>(table), partitionBytes: 1));
    }

    [Fact]
    public void ProviderThatIsNotKnown_StagesInTheTargetsOwnTypes()
    {
        RunInAll("CREATE TABLE t (value NUMERIC(60,28))");
        var table = new SqlTable(new OtherFactory(), "t", Databases);
        Scans.Write(new SqlTarget(table), [1m / 3], [decimal.MaxValue]);

        Assert.Equal([1m / 3, decimal.MaxValue], Read<decimal>(Table("t")));
    }

    [Fact]
    public void NumericOfAnySize_GivesTheNearestValue_AlsoInACondition()
    {
        string[] values = ["0.1234567890123456789012345678901234", "1.000000000000000000000000000000001", "1e40", "NaN", "-Infinity"];
        Run(Databases[0], $"CREATE TABLE t AS SELECT CAST(unnest(ARRAY['{string.Join("', '", values)}']) AS numeric) AS value");
        Run(Databases[0], "CREATE VIEW small AS SELECT * FROM t WHERE value BETWEEN 0 AND 2");
        var small = new SqlSource<decimal>(new SqlTable(Provider, "small", Databases[0]));

        Assert.Equal([0.12345678901234568, 1, 1e40, double.NaN, double.NegativeInfinity], Read<double?>(new(Provider, "t", Databases[0])));
        Assert.Equal([0.1234567890123456789012345679m, 1], StorageJob.ReadAll<decimal>(small));
        foreach (ExpressionType comparison in (ExpressionType[])[ExpressionType.Equal, ExpressionType.LessThanOrEqual])
        {
            string field = small.Schema().Shape.Parameters[0].Name;
            Assert.Contains(1m, Scans.Column<decimal>(small, field, Scans.Where(small, field, comparison, 1m)));
        }
    }

    [Fact]
    public void CopyAndCommit_MayTakeLongerThanTheCommandTimeout()
    {
        Run(
            Databases[0],
            "CREATE FUNCTION slow() RETURNS boolean LANGUAGE sql AS "
                + "'SELECT pg_sleep(CASE WHEN current_query() ~ ''^CO'' THEN 1.5 ELSE 0 END) IS NOT NULL'; "
                + "CREATE DOMAIN checked AS integer CHECK (slow()); CREATE TABLE t (value checked); "
                + "CREATE FUNCTION late() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM slow(); RETURN NULL; END'; "
                + "CREATE CONSTRAINT TRIGGER late AFTER INSERT ON t INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION late()"
        );
        Scans.Write(new SqlTarget(new SqlTable(Provider, "t", Databases[0] + ";Command Timeout=1")), [1]);

        Assert.Equal(["1"], Run(Databases[0], "SELECT * FROM t"));
    }

    [Fact]
    public void NamesThatTheServerCuts_AreFoundAgain_OrRefusedIfAlike()
    {
        var table = new SqlTable(Provider, LongName + "table", Databases[0]) { PartitionColumn = LongName + "1" };
        Scans.Write(new SqlTarget(table), [new LongNames(1, 2)]);
        Scans.Write(new SqlTarget(table), [new LongNames(3, 4)]);

        Assert.Equal([new(1, 2), new(3, 4)], Read<LongNames>(table));
        Assert.Contains("shorter", Assert.Throws<DryadException>(() => Scans.Write(new SqlTarget(Table("u")), [new Alike(1, 2)])).Message);
        Scans.Refuses(() => Read<Alike>(table), "shorter");
    }

    [Fact]
    public void Staging_IsUnloggedAndPrivate_AndRemovedByTheNextJobOnceItsOwnIsDead()
    {
        RunInAll($"ALTER DEFAULT PRIVILEGES IN SCHEMA {_schema} GRANT SELECT ON TABLES TO PUBLIC, pg_monitor");
        RunInAll("CREATE UNLOGGED TABLE dryad_0123456789abcdef (attempt BIGINT)");
        string staged =
            "SELECT concat(relpersistence, has_table_privilege('pg_monitor', oid, 'SELECT')) FROM pg_class "
            + $"WHERE relnamespace = '{_schema}'::regnamespace AND relname ~ '^dryad_' AND relname <> 'dryad_0123456789abcdef'";
        using (var killed = new StorageJob())
        {
            killed.Stage(DataSinks.For(new SqlTarget(Table("t")), typeof(int)), [1]);
            Scans.Write(new SqlTarget(Table("u")), [2]);
            Assert.Equal(["uf"], Run(Databases[0], staged));
        }

        Scans.Write(new SqlTarget(Table("u")), [3]);

        Assert.Equal(["dryad_0123456789abcdef", "u"], Run(Databases[0], ListTables).Order());
    }

    [Fact]
    public void CommitThatFailsInTheSecondDatabase_IsPartlyCommitted()
    {
        Run(Databases[1], "CREATE TABLE t (value INTEGER UNIQUE INITIALLY DEFERRED); INSERT INTO t VALUES (2)");

        Assert.Equal(
            CommitState.PartlyCommitted,
            Settled(stages: true, prepared => Assert.Throws<DryadException>(prepared.Commit), _ => { })
        );
    }

    [Fact]
    public void Ranges_ShareASnapshot_WhichOutlivesTheProcessThatTookIt()
    {
        Run(Databases[0], "CREATE TABLE t AS SELECT generate_series(1, 100) AS value");
        var source = new SqlSource<int>(new SqlTable(Provider, "t", Databases[0]) { PartitionColumn = "value" });
        using StorageJob lister = new(partitionBytes: 400),
            second = new(),
            third = new(),
            late = new();
        IReadOnlyList<Split> splits = lister.List(source);
        Assert.True(splits.Count > 2);

        List<List<int>> read = second.Read<int>(source, splits.Take(1));
        Run(Databases[0], "UPDATE t SET value = 1000 WHERE value = 1; UPDATE t SET value = 0 WHERE value = 100");
        lister.Dispose();
        read.AddRange(third.Read<int>(source, splits.Skip(1)));

        Assert.Equal(Enumerable.Range(1, 100), read.SelectMany(range => range));
        second.Dispose();
        third.Dispose();
        Scans.Refuses(() => late.Read<int>(source, splits), "snapshot");
    }

    protected override void EmptyStaging() => Run(Databases[0], $"TRUNCATE {Assert.Single(Run(Databases[0], ListTables))}");

    private sealed record LongNames(
        [property: Column(LongName + "1")] int? A,
        [property: Column("число_заказов_за_последние_тридцать_дней")] int? B
    );

    private sealed record Alike([property: Column(LongName + "1")] int? A, [property: Column(LongName + "2")] int? B);

    private sealed class OtherFactory : DbProviderFactory
    {
        public override DbConnection CreateConnection() => new NpgsqlConnection();
    }
}
