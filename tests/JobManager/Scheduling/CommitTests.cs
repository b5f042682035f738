using DryadNet.Jobs;
using static DryadNet.Scheduling.Tests.PlanBuilder;

namespace DryadNet.Scheduling.Tests;

public sealed class CommitTests
{
    private readonly TestScheduler _cluster = new(workers: 2);

    public CommitTests()
    {
        var plan = new PlanBuilder();
        plan.Add(stage => stage with { Role = StageRole.Commit, MayRepeat = true }, Whole(plan.Map(From(plan.Map()))));
        plan.Add(stage => stage with { Role = StageRole.Cleanup, Outputs = ["out.csv"] });
        _cluster.Submit(plan);
        _cluster.Succeed(_cluster.Running[0]);
        _cluster.Succeed(_cluster.Running[0]);
    }

    [Theory]
    [InlineData(CommitState.Committed)]
    [InlineData(CommitState.NotCommitted)]
    public void CommitThatHangs_IsStopped30SecondsAfterACancel_AndTheErrorTellsWhatBecameOfTheOutput(CommitState found)
    {
        StartAttempt commit = _cluster.Running[0];
        _cluster.Post(new JobAborted(1));

        Assert.Empty(_cluster.Wait(29));
        Assert.Equal(new CancelAttempt(commit.Worker, commit.Spec.Id), Assert.Single(_cluster.Wait(1)));
        Assert.Empty(_cluster.Wait(1));
        _cluster.Report(commit, AttemptOutcome.Canceled);
        _cluster.Succeed(_cluster.Running[0], new VertexResult { Partitions = [], Cleanup = new CleanupReport([found], []) });

        Assert.Contains("canceled, and its commit was interrupted", _cluster.End.Error.Message);
        Assert.Equal(found, Assert.Single(_cluster.End.Error.Outputs).State);
    }

    [Fact]
    public void CommitThatFinishesAlthoughItWasToldToStop_MakesTheJobSucceed()
    {
        _cluster.Post(new JobAborted(1));
        Assert.IsType<CancelAttempt>(Assert.Single(_cluster.Wait(30)));

        _cluster.Finish();

        Assert.Equal(JobState.Succeeded, _cluster.End.Status.State);
    }

    [Fact]
    public void CleanupThatHangs_IsGivenUpFiveMinutesAfterACancel()
    {
        _cluster.Succeed(_cluster.Running[0]);
        Assert.Empty(_cluster.Wait(3600));
        _cluster.Post(new JobAborted(1));

        Assert.Empty(_cluster.Wait(299));
        Assert.IsType<CancelAttempt>(Assert.Single(_cluster.Wait(1)));
        _cluster.Report(_cluster.Running[0], AttemptOutcome.Canceled);

        Assert.Contains("could not be removed", Assert.Single(_cluster.End.Status.Warnings));
    }

    [Fact]
    public void CommitThatKeepsCrashing_IsRepeatedThreeTimes()
    {
        while (_cluster.Running is [{ Spec.Vertex: "s2.v0" } commit])
        {
            _cluster.Report(commit, AttemptOutcome.CrashedAlone);
        }

        Assert.Equal(4, _cluster.Started.Count(start => start.Spec.Vertex == "s2.v0"));
        _cluster.Finish();
        Assert.Contains("interrupted", _cluster.End.Error.Message);
    }

    [Fact]
    public void InterruptedCommit_IsNotRepeatedWithOtherRows()
    {
        WorkerId[] workers = [new(0), new(1)];
        _cluster.Join();
        Array.ForEach(workers, _cluster.Lose);

        _cluster.Succeed(_cluster.Running.Single(start => start.Spec.Vertex == "s0.v0"), fingerprint: 7);
        _cluster.Finish();

        Assert.Contains("already committed", _cluster.End.Error.Message);
    }
}
