namespace DryadNet.Cluster.Tests;

[Collection(nameof(ExpendableCluster))]
public sealed class StragglerTests(ExpendableCluster expendable)
{
    private static readonly DryadOptions Speculating = new() { PartitionBytes = 1 };

    [Fact]
    public void LastVertexHungAtZeroProgress_GetsACopy_AndItsHostIsKilled()
    {
        TestCluster cluster = expendable.Cluster.With(workers: 2);
        JobStatus status = null;
        using DryadContext context = cluster.Connect(Speculating with { Progress = new Watcher<JobStatus>(latest => status = latest) });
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
    public void BothCopiesOfAVertex_FinishTogether_AndOnlyOneIsCommittedAndCounted()
    {
        TestCluster cluster = expendable.Cluster.With(workers: 2);
        using DryadContext context = cluster.Connect(Speculating);
        Gate gate = cluster.NewGate();
        DryadCounter counter = context.Counter("rows");
        Task<JobStatus> job = Eventually.Start(() =>
            context
                .Range(0, 400, 4)
                .ApplyPerPartition((rows, index) => gate.Hold(rows, when: index == 3))
                .Map(n =>
                {
                    counter.Add();
                    return n;
                })
                .Select(n => n + "")
                .WriteLines(cluster.Folder["out/lines/"], new WriteOptions { Mode = WriteMode.Append })
        );

        Assert.Distinct(gate.WaitForHeld(2));
        gate.Open();

        Assert.Equal(JobState.Succeeded, job.Outcome().State);
        Assert.Equal(400, counter.Value);
        WorkerLossTests.AssertHoldsOnly(cluster.Folder["out"], 400);
        cluster.AssertNothingLeft();
    }
}
