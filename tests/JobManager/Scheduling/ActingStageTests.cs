using DryadNet.Jobs;
using static DryadNet.Scheduling.Tests.TestScheduler;

namespace DryadNet.Scheduling.Tests;

/// <summary>The stages of MapAsync and ForEach.</summary>
public sealed class ActingStageTests
{
    private readonly PlanBuilder _plan = new();

    [Theory]
    [InlineData(false, 1)]
    [InlineData(true, 0)]
    public void HungAttempt_GetsNoCopy(bool acts, int copies)
    {
        var cluster = new TestScheduler(workers: 2);
        _plan.Add(stage => stage with { Acts = acts });
        cluster.Submit(_plan);

        Assert.Equal(copies, cluster.Wait(100).Count);
    }

    [Theory]
    [InlineData(40, 1, new[] { 40 })]
    [InlineData(40, 3, new[] { 13, 13, 14 })]
    [InlineData(2, 6, new[] { 1, 1 })]
    public void Vertices_ShareTheCalls(int mostCalls, int partitions, int[] shares)
    {
        TestScheduler cluster = Start(mostCalls, Sizes(partitions));

        Assert.Equal(shares, cluster.Running.Select(attempt => attempt.Spec.Calls.Value).Order());
    }

    [Fact]
    public void LargerVertex_GetsALargerShare()
    {
        TestScheduler cluster = Start(40, [new(300, 30_000), new(100, 10_000)]);

        Assert.Equal([30, 10], cluster.Running.OrderBy(attempt => attempt.Spec.FirstPartition).Select(attempt => attempt.Spec.Calls.Value));
    }

    [Theory]
    [InlineData(2)]
    [InlineData(7)]
    public void CallsUnderWay_StayWithinTheLimit_ThroughFailuresAndNewWorkers(int mostCalls)
    {
        _plan.Settings = new JobSettings { PartitionBytes = 1 };
        TestScheduler cluster = Start(mostCalls, Sizes(30));
        Assert.Equal(mostCalls, cluster.Running.Sum(attempt => attempt.Spec.Calls));

        for (int turn = 0; cluster.End is null; turn++)
        {
            Assert.InRange(cluster.Running.Sum(attempt => attempt.Spec.Calls.Value), 1, mostCalls);
            Assert.All(cluster.Running, attempt => Assert.True(attempt.Spec.Calls > 0));
            _ = turn == 4 ? cluster.Fail(cluster.Running[0]) : cluster.Succeed(cluster.Running[0]);
            if (turn == 9)
            {
                cluster.Join(slots: 8);
            }
        }

        Assert.Equal(JobState.Succeeded, cluster.End.Status.State);
    }

    private TestScheduler Start(int mostCalls, PartitionSize[] partitions)
    {
        var cluster = new TestScheduler(workers: 3);
        _plan.Add(stage => stage with { Acts = true, MostCalls = mostCalls }, cluster.Upload(partitions));
        cluster.Submit(_plan);
        return cluster;
    }
}
