using DryadNet.Jobs;
using static DryadNet.Scheduling.Tests.PlanBuilder;
using static DryadNet.Scheduling.Tests.TestScheduler;

namespace DryadNet.Scheduling.Tests;

/// <summary>Splits that lie on the workers' own disks.</summary>
public sealed class LocationTests
{
    private TestScheduler _cluster = new(workers: 3);

    [Fact]
    public void SmallSplits_AreNotGatheredAcrossWorkers_AndWaitForTheirOwn()
    {
        string[][] locations = [.. Enumerable.Range(0, 60).Select(i => i % 5 == 4 ? null : new[] { $"w{i / 2 % 2}" })];
        List(locations);
        List<StartAttempt> reads = _cluster.Finish();

        Assert.Equal(JobState.Succeeded, _cluster.End.Status.State);
        var readers = reads.SelectMany(read =>
            Enumerable.Range(read.Spec.FirstPartition, read.Spec.PartitionCount).Select(split => (split, read.Worker))
        );
        Assert.Equal(Enumerable.Range(0, 60), readers.Select(read => read.split).Order());
        Assert.All(readers, read => Assert.Contains($"w{read.Worker.Value}", locations[read.split] ?? ["w0", "w1", "w2"]));
    }

    [Fact]
    public void FailedRead_GoesToAnotherOfItsWorkers_AndNeverToAThird()
    {
        List(["w1", "w2"]);
        List<int> tried = [];
        while (_cluster.Running is [var read])
        {
            tried.Add(read.Worker.Value);
            _cluster.Fail(read, $"try {tried.Count}");
        }

        Assert.Equal([1, 2], tried[..2].Order());
        Assert.DoesNotContain(0, tried);
        Assert.Equal(JobState.Failed, _cluster.End.Status.State);
    }

    [Theory]
    [InlineData(true)]
    [InlineData(false)]
    public void SlowRead_IsCopiedOnlyToAWorkerThatHasItsSplit(bool isReplicated)
    {
        List(["w0"], isReplicated ? ["w1", "w2"] : ["w1"]);
        _cluster.Wait(1);
        _cluster.Succeed(_cluster.Running.Single(read => read.Spec.FirstPartition == 0));
        _cluster.Post(new AttemptProgressed(_cluster.Running.Single().Spec.Id, 0.001));
        _cluster.Wait(100);

        Assert.Equal(isReplicated ? [1, 2] : [1], _cluster.Running.Select(read => read.Worker.Value).Order());
    }

    [Fact]
    public void MissingWorkers_FailTheJobByName_AfterAWait()
    {
        List(["w0"], ["far"], ["away", "w1"], ["gone"]);
        _cluster.Finish();
        _cluster.Wait(0);
        _cluster.Wait(9);
        Assert.Null(_cluster.End);

        _cluster.Wait(1);
        Assert.Contains("only on 'far', 'gone', and", _cluster.End.Error.Message);
        Assert.True(_cluster.Scheduler.IsEmpty);
    }

    [Fact]
    public void WorkerThatJoinsInTime_ReadsItsSplit()
    {
        List(["w3"]);
        _cluster.Wait(0);
        _cluster.Wait(9);
        _cluster.Join();
        _cluster.Wait(60);

        Assert.Equal(3, Assert.Single(_cluster.Finish()).Worker.Value);
        Assert.Equal(JobState.Succeeded, _cluster.End.Status.State);
    }

    [Fact]
    public void WorkerThatIsLostWhileItReads_IsNamed()
    {
        List(["w2"]);
        _cluster.Lose(new WorkerId(2));
        _cluster.Wait(0);
        _cluster.Wait(10);
        Assert.Contains("only on 'w2'", _cluster.End.Error.Message);
    }

    [Fact]
    public void OnlyWorkerOfASplit_FailsTheJob_IfItCannotRunIt()
    {
        List(["w2"]);
        var unfit = new Failure("System.Exception", "No runtime.", null) { Recurrence = Recurrence.WorkerIsUnfit };
        _cluster.Report(_cluster.Running.Single(), AttemptOutcome.Failed, report => report with { Failure = unfit });
        Assert.Contains("No runtime.", _cluster.End.Error.Message);
    }

    [Fact]
    public void OneProcess_ReadsEverySplitItself()
    {
        _cluster = new(workers: 1, isCluster: false);
        List(["far"], ["away"]);
        _cluster.Finish();
        Assert.Equal(JobState.Succeeded, _cluster.End.Status.State);
    }

    private void List(params string[][] locations)
    {
        var plan = new PlanBuilder();
        plan.Map(From(plan.Add(StageRole.List)));
        _cluster.Submit(plan);
        _cluster.Succeed(_cluster.Running.Single(), new VertexResult { Partitions = Sizes(locations.Length), SplitLocations = locations });
    }
}
