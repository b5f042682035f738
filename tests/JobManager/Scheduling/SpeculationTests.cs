using DryadNet.Jobs;
using static DryadNet.Scheduling.Tests.PlanBuilder;
using static DryadNet.Scheduling.Tests.TestScheduler;

namespace DryadNet.Scheduling.Tests;

public sealed class SpeculationTests
{
    private readonly TestScheduler _cluster = new(workers: 4);
    private readonly PlanBuilder _plan = new() { Settings = new JobSettings { PartitionBytes = 1 } };

    [Fact]
    public void SlowAttempt_GetsOneCopy_AndTheLoserIsStoppedAndItsOutputFreed()
    {
        StartAttempt slow = LastOfStage(Sizes(4));
        _cluster.Post(new AttemptProgressed(slow.Spec.Id, 0.07));

        var copy = (StartAttempt)Assert.Single(_cluster.Wait(0));
        Assert.Empty(_cluster.Wait(1));

        Assert.Equal(slow.Spec.Vertex, copy.Spec.Vertex);
        Assert.Contains(new CancelAttempt(slow.Worker, slow.Spec.Id), _cluster.Succeed(copy));
        _cluster.Succeed(slow);
        Assert.Equal((1, 40), (_cluster.End.Status.SpeculativeAttempts, _cluster.End.Status.Stages[1].RecordsWritten));
        Assert.Empty(_cluster.Stored);
    }

    [Theory]
    [InlineData(true)]
    [InlineData(false)]
    public void LargePartition_IsNotTakenForASlowOne(bool reportsProgress)
    {
        StartAttempt large = LastOfStage([.. Sizes(3), .. Sizes(1, 6000)]);

        for (int second = 2; second < 12; second++)
        {
            _cluster.Post(new AttemptProgressed(large.Spec.Id, reportsProgress ? second / 12.0 : 0));
            Assert.Empty(_cluster.Wait(1));
        }
    }

    [Theory]
    [InlineData(0)]
    [InlineData(0.99)]
    public void HungAttempt_IsCopied(double progress)
    {
        _cluster.Post(new AttemptProgressed(LastOfStage(Sizes(4)).Spec.Id, progress));

        Assert.Empty(_cluster.Wait(1));
        Assert.IsType<StartAttempt>(Assert.Single(_cluster.Wait(3)));
    }

    [Theory]
    [InlineData(1, 0, SpeculationPolicy.Late, 1)]
    [InlineData(2, 0, SpeculationPolicy.Late, 1)]
    [InlineData(2, 0.5, SpeculationPolicy.Late, 1)]
    [InlineData(2, 0, SpeculationPolicy.None, 0)]
    public void HungAttempt_ThatHasNoPeers_IsCopiedAfterTenSeconds(int workers, double progress, SpeculationPolicy policy, int copies)
    {
        var cluster = new TestScheduler(workers, slots: 2);
        _plan.Settings = new JobSettings { Speculation = new SpeculationOptions { Policy = policy } };
        _plan.Map();
        cluster.Submit(_plan);
        cluster.Post(new AttemptProgressed(cluster.Running[0].Spec.Id, progress));

        Assert.Empty(cluster.Wait(9));
        Assert.Equal(copies, cluster.Wait(1).Count);
    }

    [Theory]
    [InlineData(true, 0)]
    [InlineData(false, 1)]
    public void Progress_IsWeighedByWhatThePhasesCostTheFinishedAttempts(bool firstHalfIsCostly, int copies)
    {
        _plan.Map(From(_plan.Add(StageRole.List)));
        _cluster.Submit(_plan);
        _cluster.Succeed(_cluster.Running[0], Sizes(4));
        StartAttempt[] attempts = [.. _cluster.Running];
        _cluster.Wait(firstHalfIsCostly ? 9 : 1);
        Array.ForEach(attempts[..3], attempt => _cluster.Post(new AttemptProgressed(attempt.Spec.Id, 0.5)));
        _cluster.Wait(firstHalfIsCostly ? 1 : 9);
        Array.ForEach(attempts[..3], attempt => _cluster.Succeed(attempt));
        _cluster.Wait(5);

        _cluster.Post(new AttemptProgressed(attempts[3].Spec.Id, 0.5));

        Assert.Equal(copies, _cluster.Wait(0).Count);
    }

    [Fact]
    public void WorkerThatWasSlow_IsTheLastToGetWork()
    {
        StartAttempt slow = LastOfStage(Sizes(4));
        _cluster.Succeed((StartAttempt)Assert.Single(_cluster.Wait(10)));
        _cluster.Report(slow, AttemptOutcome.Canceled);

        for (int job = 0; job < 4; job++)
        {
            _cluster.Submit(_plan);
        }

        Assert.Equal(3, _cluster.Running.FindIndex(attempt => attempt.Worker == slow.Worker));
    }

    /// <summary>Starts a stage of four vertices, of which all but the last take two seconds.</summary>
    private StartAttempt LastOfStage(PartitionSize[] splits)
    {
        _plan.Map(From(_plan.Add(StageRole.List)));
        _cluster.Submit(_plan);
        _cluster.Succeed(_cluster.Running[0], splits);
        _cluster.Wait(2);
        _cluster.Running[..3].ForEach(attempt => _cluster.Succeed(attempt));
        return _cluster.Running[0];
    }
}
