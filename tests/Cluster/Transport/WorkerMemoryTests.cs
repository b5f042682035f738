using System.Runtime.InteropServices;

namespace DryadNet.Cluster.Tests;

/// <summary>A worker's memory when it is short, and when the processes that use it die.</summary>
[Collection(nameof(ExpendableCluster))]
public sealed class WorkerMemoryTests
{
    private readonly ExpendableCluster _expendable;

    public WorkerMemoryTests(ExpendableCluster expendable)
    {
        TestEnvironment.Require(OperatingSystem.IsLinux(), "Only Linux has the shared memory and its guard.");
        _expendable = expendable;
    }

    [Fact]
    public void HungryVertices_AreStoppedWithinTheLimit_AndTheWorkerGoesOn()
    {
        TestCluster cluster = _expendable.Cluster.With(workers: 0);
        ChildProcess worker = cluster.StartWorker("limited", slots: 2, memory: "128MB", options: ["--memory-limit", "700MB"]);
        cluster.WaitForWorkers(1);
        DryadOptions once = TestCluster.Predictable with { MaxAttempts = 1 };
        using DryadContext modest = cluster.Connect(once),
            hungry = cluster.Connect(once);
        (Gate gate, Gate never) = (cluster.NewGate(), cluster.NewGate());

        // Either host alone would fit, and no heap limit sees native memory.
        Task<int> small = Eventually.Start(() => modest.Range(0, 1, 1).Select(_ => gate.Hold(TakeNative(200))).Single());
        gate.WaitForHeld(1);
        var killed = Assert.Throws<DryadJobException>(() => hungry.Range(0, 1, 1).Select(_ => never.Hold(TakeNative(420))).Single());
        gate.Open();
        Assert.Equal(200, small.Outcome());
        Assert.Contains("was killed to keep its worker within 630", killed.Message);

        int heapMegabytes = hungry.Range(0, 1, 1).Select(_ => FillHeap()).Single();
        Assert.InRange(heapMegabytes, 128, 400);
        Assert.Equal(worker.Id, Assert.Single(cluster.Workers()).Pid);
    }

    [Fact]
    public void SubmittedProgram_HasAHeapWithinTheLimit_AndIsKilledForItsNativeMemory()
    {
        TestCluster cluster = _expendable.Cluster.With(workers: 0);
        ChildProcess worker = cluster.StartWorker("limited", memory: "128MB", options: ["--memory-limit", "600MB"]);

        (int code, _, string errors) = cluster.Dryad("wait", cluster.Submit("native", "600"));
        Assert.Equal(125, code);
        Assert.Contains("was killed to keep its worker within 540", errors);

        Assert.InRange(int.Parse(cluster.Dryad("wait", "--logs", cluster.Submit("heap")).Output), 128, 300);
        Assert.Equal(worker.Id, Assert.Single(cluster.Workers()).Pid);
    }

    [Fact]
    public void OutputsBeyondTheMemory_GoToScratch_AndDamageThereIsRecomputed_EvenWithALongTemporaryFolder()
    {
        const int rows = 1_500_000;
        TestCluster cluster = _expendable.Cluster.With(workers: 0);
        string temporary = Directory.CreateDirectory(cluster.Folder[new string('t', 120)]).FullName;

        // One has 2 MB of shared memory. The other has none, so it is read by streams, and even the list of splits is a file there.
        cluster.StartWorker("none", memory: "4MB", under: ["env", $"TMPDIR={temporary}"]);
        cluster.WaitForWorkers(1);
        cluster.StartWorker("some", memory: "6MB", under: ["env", $"TMPDIR={temporary}"]);
        cluster.WaitForWorkers(2);
        using DryadContext context = cluster.Connect();
        Gate gate = cluster.NewGate();
        Task<long> job = Eventually.Start(() =>
            context
                .Range(0, rows, 2)
                .ApplyPerPartition((all, _) => gate.Mark("produced", all))
                .HashPartition(n => n, 2)
                .ApplyPerPartition((all, _) => gate.Hold(all))
                .Sum()
        );
        gate.WaitForHeld(2);
        Assert.Equal(2 << 20, cluster.Data("some").Where(held => !held.IsFile).Sum(held => held.Bytes));
        Assert.All(cluster.Data("none"), held => Assert.True(held.IsFile));
        cluster.Data("some").Single(held => held.IsFile).Damage("cut short");
        cluster.Data("none").Single(held => held.Bytes > 1 << 20).Damage("one bit flipped");
        gate.Open();

        Assert.Equal(Gate.Numbers(rows).Sum(), job.Outcome());
        Assert.Equal(4, gate.Marks("produced").Length);
        cluster.AssertNothingLeft();
    }

    [Fact]
    public void Outputs_SurviveTheirHost_AndAKilledWorkersMemoryIsLetGoByItsNeighbour()
    {
        TestCluster cluster = _expendable.Cluster.With(workers: 2);
        using DryadContext context = cluster.Connect();
        Gate gate = cluster.NewGate();
        Task<long> job = Eventually.Start(() =>
            context
                .Range(0, 100_000, 2)
                .ApplyPerPartition((all, _) => gate.Mark("produced", all))
                .HashPartition(n => n, 2)
                .ApplyPerPartition((all, _) => gate.Hold(all))
                .Sum()
        );
        gate.WaitForHeld(2);
        int survivor = cluster["worker-1"].Id;
        foreach (int host in cluster.Workers().SelectMany(worker => ChildProcess.ChildrenOf(worker.Pid)))
        {
            using var process = System.Diagnostics.Process.GetProcessById(host);
            process.Kill();
        }

        gate.Open();
        Assert.Equal(Gate.Numbers(100_000).Sum(), job.Outcome());
        Assert.Equal(2, gate.Marks("produced").Length);

        using DryadTable<long> table = context.Range(0, 100_000, 2).HashPartition(n => n, 2).Materialize();
        int[] readers = [survivor, .. ChildProcess.ChildrenOf(survivor)];
        Assert.Equal(2, HeldData.MemoriesOf(survivor).Length);
        cluster["worker-2"].Kill();
        Eventually.Holds(
            () => readers.Where(ChildProcess.IsAlive).All(reader => HeldData.MemoriesOf(reader).Length <= 1),
            "the dead worker's memory to be unmapped"
        );
        Assert.Equal(Gate.Numbers(100_000).Sum(), table.Sum());
    }

    private static int TakeNative(int megabytes)
    {
        byte[] ones = [.. Enumerable.Repeat((byte)1, 1 << 20)];
        for (int i = 0; i < megabytes; i++)
        {
            Marshal.Copy(ones, 0, Marshal.AllocHGlobal(ones.Length), ones.Length);
        }

        return megabytes;
    }

    /// <summary>How many megabytes the heap takes before it refuses more.</summary>
    private static int FillHeap()
    {
        List<byte[]> kept = new(4096);
        try
        {
            while (kept.Count < 4096)
            {
                kept.Add(GC.AllocateUninitializedArray<byte>(1 << 20));
            }
        }
        catch (OutOfMemoryException)
        {
            // That is the limit.
        }

        int megabytes = kept.Count;
        kept.Clear();
        return megabytes;
    }
}
