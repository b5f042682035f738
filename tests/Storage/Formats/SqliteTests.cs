using System.Data.Common;
using DryadNet.Outputs;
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
}
