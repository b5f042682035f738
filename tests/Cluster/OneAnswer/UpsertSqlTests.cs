using System.Data.Common;
using Microsoft.Data.Sqlite;
using MySqlConnector;
using Npgsql;

namespace DryadNet.Cluster.Tests;

[Collection(nameof(Everywhere))]
public sealed class UpsertSqlTests(Everywhere everywhere) : IDisposable
{
    private readonly TempFolder _folder = new();

    public void Dispose() => _folder.Dispose();

    [Fact]
    public void OnSqlite_TheLastInLinqsOrderCounts() => Run(SqliteFactory.Instance, $"Data Source={_folder["a.db"]}");

    [Fact]
    public void OnPostgres_TheLastInLinqsOrderCounts() => Run(NpgsqlFactory.Instance, PostgresServer.TwoDatabases());

    [Fact]
    public void OnMariaDb_TheLastInLinqsOrderCounts()
    {
        using var server = new MySqlServer();
        Run(MySqlConnectorFactory.Instance, server.Databases);
    }

    [Fact]
    public void UntypedRows_AreUpsertedByTheNamesOfTheirColumns() =>
        everywhere.Each(context =>
        {
            var table = new SqlTable(SqliteFactory.Instance, $"t{Guid.NewGuid():N}", $"Data Source={_folder["a.db"]}");
            IQueryable<DryadRow> rows = context.ReadCsv<DryadRow>(_folder.Write("a.csv", "the id,value\n1,5\n2,6\n1,7\n"));
            rows.UpsertSql(table, new("the id"));
            Assert.Equal([(1, 7), (2, 6)], context.ReadSql<(long, long)>(table).AsEnumerable().Order());
            rows.UpsertSql(table, new("the id") { DeleteWhen = row => row.Get<int>("value") == 7 });
            Assert.Equal([(2, 6)], context.ReadSql<(long, long)>(table).AsEnumerable());
        });

    // A grouping leaves its rows out of order, and an append would take them so.
    private static IQueryable<Item> Changes(IQueryable<long> numbers) =>
        numbers.GroupBy(n => n * 7919 % 1500).Select(g => new Item(g.Key % 100, g.Key));

    private void Run(DbProviderFactory provider, params string[] databases) =>
        everywhere.Each(context =>
        {
            var table = new SqlTable(provider, $"t{Guid.NewGuid():N}", databases);
            context.Range(50, 100, 3).Select(n => new Item(n, -1)).WriteSql(table);
            int divisor = 3;
            var upsert = new UpsertOptions<Item>(nameof(Item.Id)) { DeleteWhen = item => item.Value % divisor == 0 };
            context.Submit(DryadOutput.UpsertSql(Changes(context.Range(0, 6000, 4)), table, upsert)).Wait();

            IEnumerable<Item> expected = Changes(Gate.Numbers(6000).AsQueryable())
                .GroupBy(item => item.Id, (_, same) => same.Last())
                .Where(item => item.Value % divisor != 0)
                .Concat(Enumerable.Range(100, 50).Select(n => new Item(n, -1)));
            Assert.Equal(expected.OrderBy(item => item.Id), context.ReadSql<Item>(table).OrderBy(item => item.Id));
        });

    private sealed record Item(long Id, long Value);
}
