using System.Globalization;
using System.Text;
using System.Text.Json;
using System.Text.Json.Serialization;
using DryadNet.Outputs;
using DryadNet.Storage.Csv;
using DryadNet.Storage.Json;
using DryadNet.Storage.Parquet;
using DryadNet.Storage.Sql;
using DryadNet.Storage.Tests.Files;
using DryadNet.Vertex;
using Microsoft.Data.Sqlite;

namespace DryadNet.Storage.Tests.Formats;

public sealed class ShippingTests : IDisposable
{
    private readonly TempFolder _folder = new();

    public void Dispose() => _folder.Dispose();

    [Theory]
    [InlineData("csv")]
    [InlineData("json")]
    [InlineData("parquet")]
    [InlineData("sql")]
    public void SinksPartsSourcesAndSplits_WorkAfterTheTripToAWorker(string format)
    {
        string path = _folder["a"];
        var csv = new CsvOptions
        {
            Culture = new CultureInfo("de-DE"),
            Encoding = Encoding.UTF8,
            NullValues = ["-"],
        };
        var json = new JsonSerializerOptions
        {
            PropertyNamingPolicy = JsonNamingPolicy.KebabCaseLower,
            Converters = { new JsonStringEnumConverter() },
        };
        var table = new SqlTable(SqliteFactory.Instance, "t", $"Data Source={path}") { PartitionColumn = "Id" };
        (OutputTarget target, DataSource source) = format switch
        {
            "csv" => (new CsvTarget(path, csv, new()), new CsvSource<Wide>(path, csv)),
            "json" => (new JsonLinesTarget(path, json, new()), new JsonLinesSource<Wide>(path, json)),
            "parquet" => (new ParquetTarget(path, new()), new ParquetSource<Wide>(path)),
            _ => ((OutputTarget)new SqlTarget(table), (DataSource)new SqlSource<Wide>(table)),
        };
        Wide[] rows = Wide.Samples(50);
        DataSink sink = DataSinks.For(target, typeof(Wide));
        using var job = new StorageJob(partitionBytes: 2000);

        List<StagedPart> parts = job.Stage(Ship(sink), rows[..20], rows[20..]);
        Ship(sink).Prepare(parts.ConvertAll(Ship), job.Attempt()).Commit();
        Ship(sink).Cleanup(job.Attempt());

        Assert.Equal(rows, job.Read<Wide>(Ship(source), job.List(Ship(source)).Select(Ship)).SelectMany(part => part));
    }

    private static T Ship<T>(T value)
    {
        Assert.Null(Shipping.Refusal((object)value));
        return Codec.Deserialize<T>(Codec.Serialize(value));
    }
}
