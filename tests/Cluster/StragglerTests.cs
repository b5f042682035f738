using System.Diagnostics;

namespace DryadNet.Cluster.Tests;

public sealed class StragglerTests
{
    private static readonly DryadOptions Speculating = new() { PartitionBytes = 1 };

    [Fact]
    public void LastVertexHungAtZeroProgress_GetsACopy_AndItsHostIsKilled()
    {
        using var cluster = new TestCluster(workers: 2);
        JobStatus status = null;
        using DryadContext context = cluster.Connect(Speculating with { Progress = new Watcher(latest => status = latest) });
        Gate gate = cluster.NewGate();

        long[] numbers = Eventually
            .Start(() =>
                context
                    .Range(0, 400, 4)
                    .ApplyPerPartition((rows, index) => gate.Hold(rows, when: index == 3 && gate.Marks(Gate.Held) is []))
                    .ToArray()
            )
            .Outcome();

        Assert.Equal(Gate.Numbers(400), numbers);
        Assert.NotEqual(0, status.SpeculativeAttempts);
        Assert.Empty(ChildProcess.ChildrenOf(cluster[gate.Marks(Gate.Held).Single()].Id));
        cluster.AssertNothingLeft();
    }

    [Fact]
    public void BothCopiesOfAVertex_FinishTogether_AndOnlyOneIsCommitted()
    {
        using var cluster = new TestCluster(workers: 2);
        using DryadContext context = cluster.Connect(Speculating);
        Gate gate = cluster.NewGate();
        Task<JobStatus> job = Eventually.Start(() =>
            context
                .Range(0, 400, 4)
                .ApplyPerPartition((rows, index) => gate.Hold(rows, when: index == 3))
                .Select(n => n + "")
                .WriteLines(cluster.Folder["out/lines/"], new WriteOptions { Mode = WriteMode.Append })
        );

        Assert.Distinct(gate.WaitForHeld(2));
        gate.Open();

        Assert.Equal(JobState.Succeeded, job.Outcome().State);
        WorkerLossTests.AssertHoldsOnly(cluster.Folder["out"], 400);
        cluster.AssertNothingLeft();
    }

    /// <summary>Four workers and vertices of two seconds. It takes a minute and judges times, so it runs only on request.</summary>
    [Fact(Explicit = true)]
    [Trait("Runs", "OnRequest")]
    public void OneWorker15TimesSlower_IsOvertaken_AndAHealthyClusterStartsNoCopy()
    {
        using var cluster = new TestCluster(workers: 4);
        (TimeSpan Time, int Copies) Run(SpeculationPolicy policy, string slowWorker, int lastPartitionRows)
        {
            JobStatus status = null;
            using DryadContext context = cluster.Connect(
                Speculating with
                {
                    Speculation = new() { Policy = policy },
                    Progress = new Watcher(latest => status = latest),
                }
            );
            int count = 700 + lastPartitionRows;
            using DryadTable<long> table = context
                .Range(0, count)
                .RangePartitionAt(n => n, [100, 200, 300, 400, 500, 600, 700L])
                .Materialize();
            var clock = Stopwatch.StartNew();
            Assert.Equal(Gate.Numbers(count).Sum(), table.Select(n => Work(n, slowWorker)).Sum());
            return (clock.Elapsed, status.SpeculativeAttempts);
        }

        (TimeSpan none, _) = Run(SpeculationPolicy.None, "worker-4", 100);
        (TimeSpan late, int copies) = Run(SpeculationPolicy.Late, "worker-4", 100);
        (_, int needless) = Run(SpeculationPolicy.Late, "nobody", 600);

        TestContext.Current.TestOutputHelper.WriteLine($"None {none}, LATE {late} with {copies} copies; {needless} copies when healthy.");
        Assert.True(none >= 3 * late);
        Assert.Equal(0, needless);
    }

    private static long Work(long number, string slowWorker)
    {
        Thread.Sleep(Gate.Worker == slowWorker ? 300 : 20);
        return number;
    }
}
