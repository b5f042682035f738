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
        string bucket = await NewBucket();
        using DryadContext context = _cluster.Connect(TestCluster.Predictable with { PartitionBytes = 1 << 20 });

        KillAWorkerDuring(context, rows => rows.WriteCsv($"s3://{bucket}/csv/", write: new WriteOptions { Mode = WriteMode.Append }));
        context.ReadCsv<Item>($"s3://{bucket}/csv/").WriteJsonLines($"s3://{bucket}/all.jsonl");
        context.ReadJsonLines<Item>($"s3://{bucket}/all.jsonl").WriteParquet($"s3://{bucket}/parquet/");

        AssertEachOnce(context.ReadParquet<Item>($"s3://{bucket}/parquet/").ToDryadTable($"s3://{bucket}/table/"));
    }

    [Fact]
    public void OnAzure_EveryRowIsWrittenOnce_ByWorkersThatGotThePackageWithTheProgram()
    {
        using var container = new AzuriteContainer();
        using DryadContext context = _cluster.Connect(
            TestCluster.Predictable with
            {
                PartitionBytes = 1 << 20,
                AzureConnectionStrings = [AzuriteContainer.ConnectionString],
            }
        );

        KillAWorkerDuring(context, rows => rows.WriteCsv($"{container.Uri}csv/", write: new WriteOptions { Mode = WriteMode.Append }));
        context.ReadCsv<Item>($"{container.Uri}csv/").WriteParquet($"{container.AbfssUri}all.parquet");

        AssertEachOnce(context.ReadParquet<Item>($"{container.Uri}all.parquet"));
        using var header = new StreamReader(context.ReadFiles($"{container.Uri}csv/").First().OpenRead());
        Assert.Equal("Id,Name", header.ReadLine());
    }

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public async Task InFoldersByValue_EveryRowIsWrittenOnce_AndRareValuesAreGathered(bool onS3)
    {
        using var local = new TempFolder();
        string folder = onS3 ? $"s3://{await NewBucket()}/out/" : local["out/"];
        using DryadContext context = _cluster.Connect(TestCluster.Predictable with { PartitionBytes = 1 << 20 });

        KillAWorkerDuring(
            context,
            rows =>
                rows.Select(row => new Item(row.Id, row.Id % 1000 < 20 ? $"rare{row.Id % 1000}" : "common"))
                    .WriteParquet(folder, new WriteOptions { PartitionBy = ["Name"] })
        );

        AssertEachOnce(context.ReadParquet<Item>(folder));
        Assert.InRange(context.ReadFiles(folder).Count(), 22, 30);
    }

    [Fact]
    public void RelativePaths_AreTheClients()
    {
        using var folder = new TempFolder();
        Assert.Equal("0,1,2\n", ChildProcess.Succeed(ChildProcess.Client("relative", folder.Path), _cluster.Variables));
        Assert.Equal(["out.csv", "out.db"], folder.Files());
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
    public void UpsertIntoTwoMariaDbs_KeepsOneRowForEachKey()
    {
        using var server = new MySqlServer();
        var table = new SqlTable(MySqlConnector.MySqlConnectorFactory.Instance, "t", server.Databases);
        using DryadContext context = _cluster.Connect();
        context.Range(0, 1000, 3).Select(id => new Item(id * 7, "old")).WriteSql(table);

        KillAWorkerDuring(context, rows => rows.Where(row => row.Id % 7 == 0).UpsertSql(table, new(nameof(Item.Id))));

        Assert.Equal(
            Gate.Numbers(Rows).Where(id => id % 7 == 0).Select(id => new Item(id, "x")),
            context.ReadSql<Item>(table).AsEnumerable().OrderBy(item => item.Id)
        );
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

    internal static async Task<string> NewBucket()
    {
        var config = new AmazonS3Config { ServiceURL = TestEnvironment.RequireS3(), ForcePathStyle = true };
        Assert.StartsWith("http://127.0.0.1:", config.ServiceURL);
        using var s3 = new AmazonS3Client("dryadnet", "dryadnet-test-secret", config);
        string bucket = $"dryadnet-{Guid.NewGuid():N}";
        await s3.PutBucketAsync(bucket);
        return bucket;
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
