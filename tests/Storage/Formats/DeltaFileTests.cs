using DryadNet.Storage.Delta;
using DryadNet.Storage.Tests.Files;
using DuckDB.NET.Data;

namespace DryadNet.Storage.Tests.Formats;

/// <summary>The files of a Delta table, as DuckDB sees them.</summary>
public sealed class DeltaFileTests : IDisposable
{
    private readonly TempFolder _folder = new();

    public void Dispose() => _folder.Dispose();

    [Fact]
    public void DuckDb_ReadsTheDataFilesAndTheCheckpoint()
    {
        Sale sale = new(1, "a b", 2.5m, new DateTimeOffset(2025, 1, 2, 3, 4, 5, TimeSpan.FromHours(1)), 200, ["x", "y"]);
        var options = new WriteOptions { Mode = WriteMode.Append, PartitionBy = ["City"] };
        for (int id = 0; id <= 10; id++)
        {
            StorageJob.WriteAll<Sale>(DeltaWrite.Open(_folder.Path, options).Sink(typeof(Sale)), [sale with { Id = id }]);
        }

        Assert.Equal(
            "55|a b|27.500000000000000000|1735783445000|SMALLINT|y",
            Query(
                "select concat_ws('|', sum(Id), max(City), sum(Price), max(epoch_ms(\"At\")), max(typeof(Small)), max(Tags[2])) "
                    + $"from read_parquet('{_folder.Path}/City=*/*.parquet', hive_partitioning = true)"
            )
        );
        Assert.Equal(
            "11|a b|2|parquet|City",
            Query(
                "select concat_ws('|', count(\"add\".path), max(\"add\".partitionValues['City']), max(protocol.minWriterVersion), "
                    + $"max(metaData.format.provider), max(metaData.partitionColumns[1])) from '{_folder.Path}/_delta_log/*.checkpoint.parquet'"
            )
        );
    }

    private static string Query(string sql)
    {
        using var connection = new DuckDBConnection("DataSource=:memory:");
        connection.Open();
        using DuckDBCommand command = connection.CreateCommand();
        command.CommandText = "set autoinstall_known_extensions = false; " + sql;
        return (string)command.ExecuteScalar();
    }

    public sealed record Sale(int Id, string City, decimal Price, DateTimeOffset At, byte Small, string[] Tags);
}
