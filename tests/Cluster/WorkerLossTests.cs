namespace DryadNet.Cluster.Tests;

/// <summary>Workers that die, come and go.</summary>
[Collection(nameof(ExpendableCluster))]
public sealed class WorkerLossTests(ExpendableCluster expendable)
{
    [Fact]
    public void RandomOutput_LostAfterHalfItsConsumersReadIt_LosesAndDoublesNoElement()
    {
        TestCluster cluster = expendable.Cluster.With(workers: 3);
        using DryadContext context = cluster.Connect();
        Gate gate = cluster.NewGate();
        Task<DryadTable<long>> job = Eventually.Start(() =>
            context
                .Range(0, 3000, 3)
                .ApplyPerPartition((rows, _) => gate.Mark("produced", rows).Select(n => (Number: n, Bucket: Random.Shared.Next())))
                .HashPartition(row => row.Bucket, 10)
                .ApplyPerPartition(
                    (rows, _) => gate.Hold(rows.Select(row => row.Number), when: gate.Mark("read", gate.Marks("read").Length) >= 4)
                )
                .Materialize()
        );
        gate.WaitForHeld(3);

        cluster[gate.Marks("produced")[0]].Send(Signal.Kill, withChildren: true);
        cluster.WaitForWorkers(2);
        gate.Open();

        using (DryadTable<long> table = job.Outcome())
        {
            Assert.Equal(Gate.Numbers(3000), table.AsEnumerable().Order());
        }

        Assert.True(gate.Marks("produced").Length > 3);
        cluster.AssertNothingLeft();
    }

    [Fact]
    public void WorkerToldToStop_HandsOverItsOutputs_ToOneThatJoinedInMidJob()
    {
        TestCluster cluster = expendable.Cluster.With(workers: 1);
        using DryadContext context = cluster.Connect();
        (Gate early, Gate late) = (cluster.NewGate(), cluster.NewGate());
        Task<long[]> job = Eventually.Start(() =>
            context
                .Range(0, 3000, 3)
                .ApplyPerPartition((rows, _) => early.Mark("produced", rows))
                .HashPartition(n => n, 4)
                .ApplyPerPartition((rows, _) => Gate.Worker == "worker-1" ? early.Hold(rows) : late.Hold(rows))
                .ToArray()
        );
        early.WaitForHeld(1);
        cluster.StartWorker("newcomer");
        Assert.Equal(["newcomer"], late.WaitForHeld(1));

        cluster["worker-1"].Send(Signal.Terminate);
        Eventually.Holds(() => cluster.Workers().Any(worker => worker.State == Protocol.WorkerState.Draining), "the drain");
        early.Open();
        Eventually.Holds(() => cluster.Workers().Single(worker => worker.Name == "newcomer").Outputs >= 3, "the copies");
        late.Open();
        Assert.Equal(0, cluster["worker-1"].WaitForExit());

        Assert.Equal(Gate.Numbers(3000), job.Outcome().Order());
        Assert.Equal(["worker-1", "worker-1", "worker-1"], early.Marks("produced"));
        Assert.Empty(Directory.GetFileSystemEntries(cluster.Folder["worker-1"]));
    }

    [Fact]
    public void MaterializedTable_IsCopiedAgainAfterEachLoss_UntilBothCopiesGoAtOnce()
    {
        TestCluster cluster = expendable.Cluster.With(workers: 3);
        using DryadContext context = cluster.Connect();
        using DryadTable<long> table = context.Range(0, 3000, 6).Materialize();
        Assert.Equal(12, cluster.Workers().Sum(worker => worker.Outputs));

        cluster["worker-1"].Send(Signal.Kill);
        Eventually.Holds(() => cluster.Workers() is [{ Outputs: 6 }, { Outputs: 6 }], "second copies");
        cluster["worker-2"].Send(Signal.Kill);
        Assert.Equal(Gate.Numbers(3000), table);

        cluster["worker-3"].Send(Signal.Kill);
        cluster.WaitForWorkers(0);
        cluster.StartWorker("worker-4");
        Assert.Contains("table", Assert.Throws<DryadJobException>(() => table.Sum()).Message);
    }

    [Fact]
    public void KilledWorker_TakesItsHostsAlong_AndItsSuccessorClearsItsScratch()
    {
        TestCluster cluster = expendable.Cluster.With(workers: 1);
        using DryadContext context = cluster.Connect();
        Gate gate = cluster.NewGate();
        Task<long> job = Eventually.Start(() => context.Range(0, 100, 1).Select(n => gate.Hold(n, true)).Sum());
        gate.WaitForHeld(1);
        int host = Assert.Single(ChildProcess.ChildrenOf(cluster["worker-1"].Id));
        string leftover = Assert.Single(Directory.GetDirectories(cluster.Folder["worker-1"]));

        cluster["worker-1"].Send(Signal.Kill);
        Eventually.Holds(() => !ChildProcess.IsAlive(host), "the host's end");
        gate.Open();
        cluster.StartWorker("worker-1");

        Assert.Equal(4950, job.Outcome());
        Assert.False(Directory.Exists(leftover));
    }

    [Fact]
    public void WorkerWhoseScratchWasEmptied_FetchesTheShippedFilesAgain()
    {
        TestCluster cluster = expendable.Cluster.With(workers: 1);
        long Sum()
        {
            using DryadContext context = cluster.Connect();
            return context.Range(0, 100, 2).Sum();
        }

        Assert.Equal(4950, Sum());
        Eventually.Holds(() => ChildProcess.ChildrenOf(cluster["worker-1"].Id) is [], "the host's end");
        Array.ForEach(Directory.GetDirectories(cluster.Folder["worker-1"]), PrivateFiles.Remove);

        Assert.Equal(4950, Sum());
        cluster["worker-1"].Send(Signal.Terminate);
        Assert.Equal(0, cluster["worker-1"].WaitForExit());
    }

    /// <summary>Asserts that the files below the folder, hidden ones too, hold each number once and nothing else.</summary>
    internal static void AssertHoldsOnly(string folder, int count) =>
        Assert.Equal(
            Gate.Numbers(count),
            Directory
                .GetFiles(folder, "*", SearchOption.AllDirectories)
                .SelectMany(File.ReadLines)
                .Where(line => line.Length > 0 && line.All(char.IsAsciiDigit))
                .Select(long.Parse)
                .Order()
        );
}
