namespace DryadNet.Cluster.Tests;

/// <summary>What could be right in one process and wrong in several.</summary>
[Collection(nameof(SharedCluster))]
public sealed class AcrossProcessesTests(SharedCluster shared)
{
    [Fact]
    public void EqualKeys_MadeInThreeProcesses_MeetInOneGroup()
    {
        using DryadContext context = shared.Cluster.Connect();
        Gate gate = shared.Cluster.NewGate();
        void AssertGroups<TKey>(Func<long, TKey> key, IEqualityComparer<TKey> comparer = null)
        {
            // The three vertices wait for each other, so each has a worker of its own.
            string turn = Guid.NewGuid().ToString("N");
            IQueryable<TKey> keys = context.Range(0, 300, 3).ApplyPerPartition((rows, _) => Together(gate, turn, rows).Select(key));
            Assert.Equal(
                Gate.Numbers(300).Select(key).GroupBy(k => k, comparer).Select(group => group.Count()).Order(),
                keys.GroupBy(k => k, comparer).Select(group => group.Count()).AsEnumerable().Order()
            );
        }

        AssertGroups(n =>
            (n / 100) switch
            {
                0 => (0.0, double.NaN),
                1 => (-0.0, -double.NaN),
                _ => (0.0, BitConverter.Int64BitsToDouble(-n)),
            }
        );
        AssertGroups(n => new Reading(
            $"sensor {n % 7}",
            n < 150 ? 1.0m : 1.00m,
            new DateTime(2020, 1, 1, 0, 0, 0, (DateTimeKind)(n / 100)),
            DateTimeOffset.UnixEpoch.ToOffset(TimeSpan.FromHours(n / 100))
        ));
        AssertGroups(n => n < 150 ? $"key {n % 7}" : $"KEY {n % 7}", StringComparer.OrdinalIgnoreCase);
        AssertGroups(n => new OwnEquality(n % 7));
    }

    [Fact]
    public void RecordOf100MB_CrossesAShuffle_AndReachesTheClient()
    {
        byte[] record = shared.Context.Range(0, 1).Select(n => Noise(100_000_000)).RoundRobinPartition(3).Single();

        Assert.True(Noise(100_000_000).AsSpan().SequenceEqual(record));
    }

    [Fact]
    public void ShuffleOf2000By2000Partitions_NeedsUnder1024OpenFiles()
    {
        using var cluster = new TestCluster(workers: 0);
        Array.ForEach(["a", "b"], name => cluster.StartWorker(name, under: ["sh", "-c", "ulimit -n 1024 && exec \"$@\"", "sh"]));
        cluster.WaitForWorkers(2);

        // A split of 800 bytes makes a vertex, so each consumer reads from 2,000 files.
        using DryadContext context = cluster.Connect(TestCluster.Predictable with { PartitionBytes = 800 });
        using DryadTable<long> table = context.Range(0, 200_000, 2000).Where(n => n % 100 < 2).HashPartition(n => n, 2000).Materialize();

        Assert.Equal(2000, table.PartitionCount);
        Assert.Equal(Gate.Numbers(200_000).Where(n => n % 100 < 2), table.AsEnumerable().Order());
        Assert.Contains(cluster.Jobs()[0].Status.Stages, stage => stage.Vertices == 2000);
    }

    [Fact]
    public void FullScratchDiskOrReadOnlyOutput_IsNamed_AndLeavesTheOldOutput()
    {
        TestEnvironment.Require(ChildProcess.Run(["unshare", "--mount", "true"]).Code == 0, "Mounting a small disk needs root.");
        using var cluster = new TestCluster(workers: 0);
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
                .Select(n => Noise(1 << 20))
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

    private static IEnumerable<long> Together(Gate gate, string turn, IEnumerable<long> rows)
    {
        gate.Mark(turn, 0);
        SpinWait.SpinUntil(() => gate.Marks(turn).Length >= 3);
        return rows;
    }

    private static byte[] Noise(int length)
    {
        byte[] bytes = new byte[length];
        var random = new Random(1);
        random.NextBytes(bytes.AsSpan(0, 1 << 20));
        for (int start = 1 << 20; start < length; start += 1 << 20)
        {
            bytes.AsSpan(0, Math.Min(1 << 20, length - start)).CopyTo(bytes.AsSpan(start));
        }

        return bytes;
    }

    private sealed record Reading(string Sensor, decimal Value, DateTime Day, DateTimeOffset Instant);

    private sealed class OwnEquality(long number)
    {
        private readonly long _number = number;

        public override bool Equals(object obj) => obj is OwnEquality other && other._number == _number;

        public override int GetHashCode() => HashCode.Combine(_number);
    }
}
