using Amazon.S3;
using Npgsql;

namespace DryadNet.Cluster.Tests;

/// <summary>A worker dies after it has staged rows, and its vertex runs again elsewhere.</summary>
[Collection(nameof(ExpendableCluster))]
public sealed class StoreTests(ExpendableCluster expendable)
{
    private const int Rows = 100_000;

    private readonly TestCluster _cluster = expendable.Cluster.With(workers: 2);

    [Fact]
    public async Task OnS3_EveryRowIsWrittenOnce_AndGoesOnThroughEveryFormat()
    {
        var config = new AmazonS3Config { ServiceURL = TestEnvironment.RequireS3(), ForcePathStyle = true };
        using var s3 = new AmazonS3Client("dryadnet", "dryadnet-test-secret", config);
        string bucket = $"dryadnet-{Guid.NewGuid():N}";
        await s3.PutBucketAsync(bucket);
        using DryadContext context = _cluster.Connect(TestCluster.Predictable with { PartitionBytes = 1 << 20 });

        KillAWorkerDuring(context, rows => rows.WriteCsv($"s3://{bucket}/csv/", write: new WriteOptions { Mode = WriteMode.Append }));
        context.ReadCsv<Item>($"s3://{bucket}/csv/").WriteJsonLines($"s3://{bucket}/all.jsonl");
        context.ReadJsonLines<Item>($"s3://{bucket}/all.jsonl").WriteParquet($"s3://{bucket}/parquet/");

        AssertEachOnce(context.ReadParquet<Item>($"s3://{bucket}/parquet/").ToDryadTable($"s3://{bucket}/table/"));
    }

    [Fact]
    public void InTwoDatabases_EveryRowIsWrittenOnce()
    {
        var table = new SqlTable(NpgsqlFactory.Instance, $"t{Guid.NewGuid():N}", PostgresServer.TwoDatabases());
        using DryadContext context = _cluster.Connect();

        KillAWorkerDuring(context, rows => rows.WriteSql(table));

        AssertEachOnce(context.ReadSql<Item>(table));
    }

    [Fact]
    public void RangesOfATableThatIsUpdated_GiveEveryRowOnce()
    {
        string name = $"t{Guid.NewGuid():N}";
        using var server = NpgsqlDataSource.Create(PostgresServer.TwoDatabases()[0]);
        server.CreateCommand($"CREATE TABLE {name} AS SELECT id, id AS place FROM generate_series(0, {Rows - 1}) id").ExecuteNonQuery();
        var table = new SqlTable(NpgsqlFactory.Instance, name, PostgresServer.TwoDatabases()[0]) { PartitionColumn = "place" };
        using DryadContext context = _cluster.Connect(TestCluster.Predictable with { PartitionBytes = 200_000 });
        Gate gate = _cluster.NewGate();

        Task<DryadTable<Item>> job = Eventually.Start(() =>
            context.ReadSql<Placed>(table).Select(row => new Item(gate.Hold(row.Id, row.Id == 10), "x")).Materialize()
        );
        string holder = gate.WaitForHeld(1)[0];
        server.CreateCommand($"UPDATE {name} SET place = {Rows} - place").ExecuteNonQuery();
        _cluster[holder].Send(Signal.Kill, withChildren: true);
        _cluster.WaitForWorkers(1);
        gate.Open();

        AssertEachOnce(job.Outcome());
    }

    private static void AssertEachOnce(IQueryable<Item> items) =>
        Assert.Equal(Gate.Numbers(Rows), items.AsEnumerable().Select(item => item.Id).Order());

    private void KillAWorkerDuring(DryadContext context, Func<IQueryable<Item>, JobStatus> write)
    {
        Gate gate = _cluster.NewGate();
        Task<JobStatus> job = Eventually.Start(() =>
            write(context.Range(0, Rows, 2).Select(id => new Item(gate.Hold(id, id == Rows - 10), "x")))
        );
        _cluster[gate.WaitForHeld(1)[0]].Send(Signal.Kill, withChildren: true);
        _cluster.WaitForWorkers(1);
        gate.Open();
        Assert.Equal(JobState.Succeeded, job.Outcome().State);
    }

    private sealed record Placed(long Id);

    private sealed record Item(long Id, string Name);
}
