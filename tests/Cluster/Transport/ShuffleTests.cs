namespace DryadNet.Cluster.Tests;

/// <summary>What must hold for a shuffle between three workers, whether they map each other's memory or stream.</summary>
public abstract class ShuffleTests
{
    private const int Rows = 900_000;

    internal abstract TestCluster Cluster { get; }

    protected abstract bool MapsOthers { get; }

    [Fact]
    public void Shuffle_StaysInMemory_IsNotCopiedByItsReaders_AndCanBeReadInPartAndAgain()
    {
        TestEnvironment.Require(OperatingSystem.IsLinux(), "Only Linux has the shared memory.");
        using DryadContext context = Cluster.Connect(TestCluster.Predictable with { PartitionBytes = 3 << 20 });
        Gate gate = Cluster.NewGate();
        Task<long> job = Eventually.Start(() =>
            context
                .Range(0, Rows, 3)
                .HashPartition(n => n, 12)
                .ApplyPerPartition((rows, index) => ReadOddly(gate, rows, index))
                .Sum(n => n * (n % 7))
        );
        Eventually.Holds(() => gate.Marks(Gate.Held).Length == 3, "the consumers");
        Assert.DoesNotContain(Cluster.Data(), held => held.IsFile);
        Assert.InRange(Cluster.Data().Sum(held => held.Bytes), Rows * sizeof(long), Rows * sizeof(long) * 1.2);
        int[] hosts = [.. Cluster.Workers().SelectMany(worker => ChildProcess.ChildrenOf(worker.Pid))];
        Assert.Equal(MapsOthers ? 3 : 1, hosts.Max(host => ChildProcess.IsAlive(host) ? HeldData.MemoriesOf(host).Length : 0));
        gate.Open();

        Assert.Equal(Gate.Numbers(Rows).Sum(n => n * (n % 7)), job.Outcome());
        Cluster.AssertNothingLeft();
    }

    [Theory]
    [InlineData("deleted")]
    [InlineData("one bit flipped")]
    public void DamagedOutput_IsComputedAgain_EvenIfTheUsersCodeSwallowsTheError(string damage)
    {
        using DryadContext context = Cluster.Connect();
        Gate gate = Cluster.NewGate();
        Task<long> job = Eventually.Start(() =>
            context
                .Range(0, Rows, 3)
                .ApplyPerPartition((rows, _) => gate.Mark("produced", rows))
                .HashPartition(n => n, 3)
                .ApplyPerPartition((rows, _) => SwallowingOnceOpen(gate, rows))
                .Sum()
        );
        Eventually.Holds(() => gate.Marks(Gate.Held).Length == 3, "the consumers");
        Cluster.Data("worker-1").MaxBy(held => held.Bytes).Damage(damage);
        gate.Open();

        Assert.Equal(Gate.Numbers(Rows).Sum(), job.Outcome());
        Assert.Equal(4, gate.Marks("produced").Length);
        Cluster.AssertNothingLeft();
    }

    [Fact]
    public void Broadcast_IsCopiedOnceToEachWorkerThatCannotMapIt()
    {
        const int small = 100_000;
        using DryadContext context = Cluster.Connect();
        Gate gate = Cluster.NewGate();
        IQueryable<long> side = context.Range(0, small, 1).Select(n => n * 3);
        Task<long> job = Eventually.Start(() => context.Range(0, 9, 9).Select(n => gate.Hold(SumAbove(side.ToArray(), n), n >= 6)).Sum());

        // The last three vertices wait, so each worker has read the broadcast more than once. As an array, a number takes five bytes.
        gate.WaitForHeld(3);
        int copies = Cluster.Data().Count(held => held.Bytes is > small * 4 and < small * sizeof(long));
        gate.Open();

        Assert.Equal(Gate.Numbers(9).Sum(n => Gate.Numbers(small).Select(m => m * 3).Where(m => m > n).Sum()), job.Outcome());
        Assert.Equal(MapsOthers ? 1 : 3, copies);
        Cluster.AssertNothingLeft();
    }

    [Fact]
    public void TableAndItsSecondCopy_HoldTheSameRows()
    {
        using DryadContext context = Cluster.Connect();
        using DryadTable<string> table = context.Range(0, 60_000, 3).Select(n => $"a text that is too long for its row, {n}").Materialize();

        Assert.Equal(6, Cluster.Workers().Sum(worker => worker.Outputs));
        Assert.Equal(Gate.Numbers(60_000).Select(n => $"a text that is too long for its row, {n}"), table.Apply(rows => rows));
    }

    [Fact]
    public void FileOfRecords_IsWrittenInPlaceByAllWorkers_AndNotCopiedByTheCommit()
    {
        using var folder = new TempFolder();
        using DryadContext context = Cluster.Connect(TestCluster.Predictable with { PartitionBytes = 1 << 20 });
        string path = folder["sorted.bin"];
        DryadJob job;
        using (DryadNet.Storage.FileLocks.Lock(path))
        {
            IQueryable<long> sorted = context.Range(0, Rows, 3).Select(n => Rows - 1 - n).OrderBy(n => n);
            job = context.Submit(DryadOutput.Records(sorted, path, new() { Mode = WriteMode.ErrorIfExists }));
            Eventually.Holds(() => folder.Files().Any(file => file.EndsWith("/joined")), "the commit");
            string staged = Assert.Single(folder.Files(), file => new FileInfo(folder[file]) is { Exists: true, Length: > 1000 });
            Assert.Equal(Rows * sizeof(long), new FileInfo(folder[staged]).Length);
        }

        job.Wait();
        Assert.Equal(Gate.Numbers(Rows), context.ReadRecords<long>(path));
    }

    private static long SumAbove(long[] all, long least) => all.Where(m => m > least).Sum();

    private static List<long> SwallowingOnceOpen(Gate gate, IEnumerable<long> rows)
    {
        gate.Hold(Gate.Worker);
        return FlowTests.UntilAnError(rows);
    }

    /// <summary>Stops after a row, has two readers take turns, and then reads everything once more.</summary>
    private static long[] ReadOddly(Gate gate, IEnumerable<long> rows, int partition)
    {
        gate.Hold(rows.First());
        return partition % 2 == 0 && rows.Zip(rows.Skip(10_000)).Count() != rows.Count() - 10_000 ? [] : [.. rows];
    }
}

[Collection(nameof(SharedCluster))]
public sealed class MappedShuffleTests(SharedCluster shared) : ShuffleTests
{
    internal override TestCluster Cluster => shared.Cluster;

    protected override bool MapsOthers => OperatingSystem.IsLinux();
}

public sealed class StreamedShuffleTests(TlsCluster secure) : ShuffleTests, IClassFixture<TlsCluster>
{
    internal override TestCluster Cluster => secure.Cluster;

    protected override bool MapsOthers => false;
}

/// <summary>Three workers that stream to each other, as on separate machines.</summary>
public sealed class TlsCluster : IDisposable
{
    internal TestCluster Cluster { get; } = new(workers: 3, tls: true);

    public void Dispose() => Cluster.Dispose();
}
