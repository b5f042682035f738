using DryadNet.Jobs;
using static DryadNet.Scheduling.Tests.PlanBuilder;
using static DryadNet.Scheduling.Tests.TestScheduler;

namespace DryadNet.Scheduling.Tests;

public sealed class RestartTests
{
    private readonly TestScheduler _cluster = new(workers: 2, isJournaled: true);
    private readonly PlanBuilder _plan = new();

    [Fact]
    public void Restart_KeepsFinishedAndRunningAttempts_AndTheChosenPartitioning()
    {
        _plan.Map(From(_plan.Shuffle(_plan.Group(), _cluster.Upload(Sizes(4, 1 << 20)))));
        _cluster.Submit(_plan);
        _cluster.Succeed(_cluster.Running[0]);
        int? buckets = _cluster.Running[0].Spec.Buckets;

        _cluster.Restart();
        _cluster.Join(slots: 16);
        _cluster.Finish();

        Assert.Equal(JobState.Succeeded, _cluster.End.Status.State);
        Assert.Distinct(_cluster.Started.Select(start => start.Spec.Vertex));
        Assert.Equal([buckets, buckets, buckets, buckets], _cluster.Started.Take(4).Select(start => start.Spec.Buckets));
        Assert.Contains("restarted", Assert.Single(_cluster.End.Status.Warnings));
    }

    [Fact]
    public void OutputOfAWorkerThatDoesNotReturn_IsComputedAgain_UnderANewId()
    {
        _plan.Map(Whole(_plan.Map(), _plan.Map()));
        _cluster.Submit(_plan);
        StartAttempt lost = _cluster.Running[0];
        _cluster.Succeed(lost);

        _cluster.Restart(absent: lost.Worker);
        _cluster.Finish();

        Assert.Equal(["s0.v0", "s1.v0", "s0.v0", "s2.v0"], _cluster.Started.Select(start => start.Spec.Vertex));
        Assert.Distinct(_cluster.Started.Select(start => start.Spec.Id));
    }

    [Fact]
    public void AttemptThatTheJournalLost_IsStopped_AndTheCleanupWaitsForIt()
    {
        _plan.Map();
        StageId cleanup = _plan.Add(StageRole.Cleanup);
        _cluster.Submit(_plan);
        StartAttempt stray = _cluster.Running[0];

        _cluster.Restart(lostEntries: 1);
        _cluster.Succeed(_cluster.Running[1]);

        Assert.Contains(new CancelAttempt(stray.Worker, stray.Spec.Id), _cluster.Commands);
        Assert.Equal([stray], _cluster.Running);
        _cluster.Succeed(stray);
        Assert.Equal(cleanup, Assert.Single(_cluster.Finish()).Spec.Stage);
        Assert.Empty(_cluster.Stored);
    }

    [Fact]
    public void JobCanceledJustBeforeARestart_KeepsTheTimeThatItsStageRan()
    {
        _plan.Map();
        _cluster.Wait(5);
        _cluster.Submit(_plan);
        _cluster.Wait(2);
        _cluster.Post(new JobAborted(1));

        _cluster.Restart();
        _cluster.Finish();

        Assert.Equal((JobState.Canceled, 2), (_cluster.End.Status.State, _cluster.End.Status.Stages[0].Elapsed.TotalSeconds));
    }

    [Fact]
    public void Commit_ThatNeverReachedItsWorker_StartsAgain()
    {
        _plan.Add(StageRole.Commit);
        _cluster.Submit(_plan);
        Assert.IsType<SyncJournal>(_cluster.Commands[^2]);
        _cluster.Running.Clear();

        _cluster.Restart();

        Assert.Single(_cluster.Finish());
        Assert.Equal(JobState.Succeeded, _cluster.End.Status.State);
    }

    [Theory]
    [InlineData(false, JobState.Failed, 1)]
    [InlineData(true, JobState.Succeeded, 2)]
    public void Commit_WhoseWorkerDoesNotReturn_RunsAgainOnlyIfItMay(bool mayRepeat, JobState state, int attempts)
    {
        _plan.Add(stage => stage with { Role = StageRole.Commit, MayRepeat = mayRepeat });
        _cluster.Submit(_plan);

        _cluster.Restart(absent: _cluster.Running[0].Worker);
        _cluster.Finish();

        Assert.Equal((state, attempts), (_cluster.End.Status.State, _cluster.Started.Count()));
    }

    [Fact]
    public void CancelDuringACommit_IsRemembered()
    {
        _plan.Add(stage => stage with { Role = StageRole.Commit, MayRepeat = true });
        _cluster.Submit(_plan);
        _cluster.Post(new JobAborted(1));

        _cluster.Restart(absent: _cluster.Running[0].Worker);

        Assert.Single(_cluster.Started);
        Assert.Contains("canceled", _cluster.End.Error.Message);
    }

    [Fact]
    public void FailureThatEndsAPrefix_IsNotTriedAgain()
    {
        var failure = new Failure("Boom", "boom", null) { Recurrence = Recurrence.Everywhere };
        _plan.Map(Whole(_plan.Add(stage => stage with { PrefixRows = 100, EndsAtFailure = true })));
        _cluster.Submit(_plan);
        _cluster.Succeed(_cluster.Running[0], new VertexResult { Partitions = Sizes(1), DeferredFailure = failure });
        _cluster.Running.Clear();

        _cluster.Restart();

        Assert.Equal(failure, Assert.Single(_cluster.Finish()).Spec.Inputs[0].Ending);
    }

    [Fact]
    public void SplitsOnAWorkersOwnDisk_StayTiedToIt()
    {
        _plan.Map(From(_plan.Add(StageRole.List)));
        _cluster.Submit(_plan);
        string[] second = ["w1"];
        _cluster.Succeed(_cluster.Running[0], new VertexResult { Partitions = Sizes(3), SplitLocations = [second, second, second] });

        _cluster.Restart();

        Assert.Equal([1, 1, 1], _cluster.Finish().Select(start => start.Worker.Value));
    }

    [Fact]
    public void EventLog_GoesOnWithoutRepeatingRecords_AndCountsTimeFromTheFirstSubmission()
    {
        var records = new List<Recording.LogRecord>();
        _plan.Map();
        _cluster.Post(new JobSubmitted(1, "j1", _plan.Build()) { Record = records.Add, Age = TimeSpan.FromHours(1) });

        _cluster.Restart();
        _cluster.Finish();

        Assert.Equal(["StageRecord", "StartRecord", "EndRecord", "StatusRecord"], records.Select(record => record.GetType().Name));
        Assert.Equal(TimeSpan.FromHours(1), ((Recording.EndRecord)records[2]).At);
        Assert.Equal(TimeSpan.FromHours(1), _cluster.End.Status.Elapsed);
    }
}
