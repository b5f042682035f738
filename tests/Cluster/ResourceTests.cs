namespace DryadNet.Cluster.Tests;

/// <summary>Open files, disks and processes of workers.</summary>
[Collection(nameof(ExpendableCluster))]
public sealed class ResourceTests(ExpendableCluster expendable)
{
    [Fact]
    public void ShuffleOf2000By2000Partitions_NeedsUnder1024OpenFiles()
    {
        TestCluster cluster = expendable.Cluster.With(workers: 0);
        Array.ForEach(["a", "b"], name => cluster.StartWorker(name, under: ["sh", "-c", "ulimit -n 1024 && exec \"$@\"", "sh"]));
        cluster.WaitForWorkers(2);

        // A split of 800 bytes makes a vertex, so each consumer reads from 2,000 files.
        using DryadContext context = cluster.Connect(TestCluster.Predictable with { PartitionBytes = 800 });
        using DryadTable<long> table = context.Range(0, 200_000, 2000).Where(n => n % 100 < 2).HashPartition(n => n, 2000).Materialize();

        Assert.Equal(2000, table.PartitionCount);
        Assert.Equal(Gate.Numbers(200_000).Where(n => n % 100 < 2), table.AsEnumerable().Order());
        Assert.Contains(cluster.Jobs()[^2].Status.Stages, stage => stage.Vertices == 2000);
    }

    [Fact]
    public void FullScratchDiskOrReadOnlyOutput_IsNamed_AndLeavesTheOldOutput()
    {
        TestEnvironment.Require(ChildProcess.Run(["unshare", "--mount", "true"]).Code == 0, "Mounting a small disk needs root.");
        TestCluster cluster = expendable.Cluster.With(workers: 0);
        (string kept, string locked) = (cluster.Folder.Write("open/old.txt", "old"), cluster.Folder.Write("locked/old.txt", "old"));
        string scratch = Directory.CreateDirectory(cluster.Folder["small"]).FullName;
        long shipped = new DirectoryInfo(AppContext.BaseDirectory)
            .EnumerateFiles("*", SearchOption.AllDirectories)
            .Where(file => !file.FullName.Contains("/runtimes/") || file.FullName.Contains($"/{Protocol.Platforms.Current}/"))
            .Sum(file => file.Length);
        long diskBytes = (2 * shipped) + (16 << 20);
        string mounts = $"mount -t tmpfs -o size={diskBytes} none \"$1\" && mount --bind -o ro \"$2\" \"$2\" && shift 2 && exec \"$@\"";
        ChildProcess worker = cluster.StartWorker(
            "small",
            under: ["unshare", "--mount", "sh", "-c", mounts, "sh", scratch, cluster.Folder["locked"]]
        );
        using DryadContext context = cluster.Connect(new DryadOptions { MaxAttempts = 1 });

        var full = Assert.Throws<DryadJobException>(() =>
            context
                .Range(0, diskBytes >> 20)
                .Select(n => AcrossProcessesTests.Noise(1 << 20))
                .RoundRobinPartition(2)
                .Select(bytes => bytes.Length + "")
                .WriteLines(kept)
        );
        var refused = Assert.Throws<DryadJobException>(() => context.Range(0, 10).Select(n => n + "").WriteLines(locked));

        Assert.Contains(scratch, full.Message);
        Assert.Contains(cluster.Folder["locked"], refused.Message);
        Assert.Equal(["old", "old"], [File.ReadAllText(kept), File.ReadAllText(locked)]);
        Assert.Equal([kept], Directory.GetFileSystemEntries(cluster.Folder["open"]));
        Eventually.Holds(
            () => Directory.GetFiles($"/proc/{worker.Id}/root{scratch}", "*.channel", SearchOption.AllDirectories) is [],
            "empty scratch"
        );
    }

    [Fact]
    public void LeavingALoopOrDisposingTheContext_CancelsItsJobs_AndStopsItsHosts()
    {
        TestCluster cluster = expendable.Cluster.With(workers: 1);
        DryadContext context = cluster.Connect(new DryadOptions());
        Gate gate = cluster.NewGate();
        var resource = new WorkerLocal<Resource>(() => new Resource(gate.Mark("made", gate)));
        Assert.Equal(3, context.Range(3, 1_000_000_000).AsEnumerable().First());
        Eventually.Holds(() => cluster.Jobs() is [.., { Status.State: JobState.Canceled }], "the job's end");
        IQueryable<int> uses = context.Range(0, 1).Select(_ => resource.Value.Use());
        Assert.Equal([1, 2], [uses.Single(), uses.Single()]);
        _ = context.Range(0, 100).Materialize();
        DryadJob endless = context.Submit(
            DryadOutput.Lines(context.Range(0, long.MaxValue, 1).Where(n => n < 0).Select(n => "" + n), cluster.Folder["out"])
        );

        context.Dispose();

        Assert.ThrowsAny<OperationCanceledException>(() => endless.Wait());
        Eventually.Holds(() => ChildProcess.ChildrenOf(cluster["worker-1"].Id) is [], "the host's end");
        Assert.Single(gate.Marks("made"));
        Assert.Single(gate.Marks("disposed"));
        cluster.AssertNothingLeft();
    }

    private sealed class Resource(Gate gate) : IDisposable
    {
        private int _uses;

        public int Use() => ++_uses;

        public void Dispose() => gate.Mark("disposed", 0);
    }
}
