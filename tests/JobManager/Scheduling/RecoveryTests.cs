using DryadNet.Jobs;
using static DryadNet.Scheduling.Tests.PlanBuilder;
using static DryadNet.Scheduling.Tests.TestScheduler;

namespace DryadNet.Scheduling.Tests;

public sealed class RecoveryTests
{
    private readonly TestScheduler _cluster = new(workers: 3);
    private readonly PlanBuilder _plan = new() { Settings = new JobSettings { PartitionBytes = 1 } };

    [Theory]
    [InlineData(0UL, "s0.v0 s1.v1")]
    [InlineData(7UL, "s0.v0 s1.v0 s1.v1")]
    public void DamagedChannel_RunsItsProducerAgain_AndItsOtherConsumersOnlyIfTheRowsDiffer(ulong newFingerprint, string rerun)
    {
        _plan.Map(From(_plan.Shuffle(_plan.Group(2))));
        _cluster.Submit(_plan);
        _cluster.Succeed(_cluster.Running[0]);
        _cluster.Succeed(_cluster.Running[0]);
        StartAttempt reader = _cluster.Running[0];

        _cluster.Report(reader, AttemptOutcome.LostInput, report => report with { Lost = reader.Spec.Inputs[0].Outputs[0] });
        _cluster.Succeed(Assert.Single(_cluster.Running), fingerprint: newFingerprint);
        _cluster.Finish();

        Assert.Equal(rerun, string.Join(' ', _cluster.Started.Skip(3).Select(attempt => attempt.Spec.Vertex)));
        Assert.Equal(
            (JobState.Succeeded, 0, 20),
            (_cluster.End.Status.State, _cluster.End.Status.FailedAttempts, _cluster.End.Status.RecordsShuffled)
        );
        Assert.Empty(_cluster.Stored);
    }

    [Theory]
    [InlineData(0UL, false, true)]
    [InlineData(7UL, true, true)]
    [InlineData(7UL, false, false)]
    public void ResultPieceThatIsLost_ComesBack_UnlessRowsThatWereUsedChange(ulong newFingerprint, bool isUntouched, bool comesBack)
    {
        _plan.Add(StageRole.Result);
        _cluster.Submit(_plan);
        _cluster.Finish();
        var delivered = (DeliverResult)Assert.Single(_cluster.Post(new ResultRequested(1, 0)));

        _cluster.Lose(delivered.Piece.Location.Worker);
        _cluster.Post(new ResultRequested(1, 0, isUntouched));
        IReadOnlyList<Command> commands = _cluster.Succeed(_cluster.Running[0], fingerprint: newFingerprint);

        Assert.Equal(comesBack, commands.OfType<DeliverResult>().Any());
        Assert.Equal(!comesBack, _cluster.End?.Error.Message.Contains("already delivered") == true);
    }

    [Theory]
    [InlineData(0UL, true)]
    [InlineData(7UL, false)]
    public void ResultWhoseInputChanged_GoesOnOnlyOnceTheDeliveredPiecesHaveComeOutTheSame(ulong newFingerprint, bool goesOn)
    {
        _plan.Add(StageRole.Result, From(_plan.Shuffle(_plan.Group(2))));
        _cluster.Submit(_plan);
        _cluster.Succeed(_cluster.Running[0]);
        _cluster.Succeed(_cluster.Running[0]);
        _cluster.Post(new ResultRequested(1, 0));
        _cluster.Post(new ResultRequested(1, 1));
        StartAttempt second = _cluster.Running[0];
        _cluster.Report(second, AttemptOutcome.LostInput, report => report with { Lost = second.Spec.Inputs[0].Outputs[0] });
        _cluster.Succeed(_cluster.Running[0], fingerprint: 1);

        Assert.Empty(_cluster.Succeed(_cluster.Running.Single(attempt => attempt.Spec.Vertex == "s1.v1")));
        IReadOnlyList<Command> commands = _cluster.Succeed(_cluster.Running[0], fingerprint: newFingerprint);

        Assert.Equal(goesOn, commands.OfType<DeliverResult>().Any());
        Assert.Equal(goesOn ? null : JobState.Failed, _cluster.End?.Status.State);
    }

    [Theory]
    [InlineData(true, 2)]
    [InlineData(false, 4)]
    public void Exception_ThatRepeatsOnAnotherWorker_FailsTheJobAtOnce(bool isSame, int attempts)
    {
        _plan.Map();
        _cluster.Submit(_plan);

        while (_cluster.Running is [var attempt])
        {
            _cluster.Fail(attempt, isSame ? "boom" : $"boom {attempt.Spec.Id}");
        }

        Assert.Equal(attempts, _cluster.End.Status.FailedAttempts);
        Assert.Equal(Math.Min(attempts, 3), _cluster.Started.DistinctBy(attempt => attempt.Worker).Count());
    }

    [Fact]
    public void WorkerThatFailsEverything_IsSetAside_AlsoForTheNextJob()
    {
        var bad = new WorkerId(2);
        _plan.Map(From(_plan.Add(StageRole.List)));
        _cluster.Submit(_plan);
        _cluster.Succeed(_cluster.Running[0], Sizes(50));

        while (_cluster.Running.Find(attempt => attempt.Worker == bad) is { } attempt)
        {
            _cluster.Fail(attempt);
        }

        _cluster.Finish();
        Assert.Equal((JobState.Succeeded, 3), (_cluster.End.Status.State, _cluster.End.Status.FailedAttempts));
        Assert.Equal([false, false, true], _cluster.Scheduler.Workers().Select(worker => worker.IsSetAside));
        _cluster.Submit(_plan);
        _cluster.Succeed(_cluster.Running[0], Sizes(50));
        Assert.Equal(2, _cluster.Running.Count);
        _cluster.Wait(60);
        Assert.Contains(_cluster.Running, attempt => attempt.Worker == bad);
    }

    [Theory]
    [InlineData(2, JobState.Succeeded)]
    [InlineData(3, JobState.Failed)]
    public void WorkersThatCannotRunTheJob_AreEachTriedOnce_AndFailItOnlyIfAllAre(int unfit, JobState outcome)
    {
        var failure = new Failure("Any", "No such runtime.", null) { Recurrence = Recurrence.WorkerIsUnfit };
        _plan.Map(From(_plan.Shuffle(_plan.Group(20))));
        _cluster.Submit(_plan);

        HashSet<WorkerId> tried = [];
        while (tried.Count < unfit)
        {
            Assert.True(tried.Add(_cluster.Running[0].Worker));
            _cluster.Report(_cluster.Running[0], AttemptOutcome.Failed, report => report with { Failure = failure });
        }

        _cluster.Finish();
        Assert.Equal(outcome, _cluster.End.Status.State);
        Assert.Equal(unfit, _cluster.Started.Count(attempt => tried.Contains(attempt.Worker)));
        Assert.Equal(2, _cluster.End.Status.Warnings.Count(warning => warning.EndsWith("cannot run this job. No such runtime.")));
    }

    [Fact]
    public void Crash_CountsOnlyWhenTheVertexRanAlone()
    {
        _plan.Map();
        _cluster.Submit(_plan);

        _cluster.Report(_cluster.Running[0], AttemptOutcome.Crashed);
        Assert.Equal((true, 0), (_cluster.Running[0].Spec.Alone, _cluster.Scheduler.StatusOf(1, default).FailedAttempts));
        _cluster.Report(_cluster.Running[0], AttemptOutcome.CrashedAlone);
        Assert.Equal((true, 1), (_cluster.Running[0].Spec.Alone, _cluster.Scheduler.StatusOf(1, default).FailedAttempts));
    }

    [Fact]
    public void VertexPresentAtThreeWorkerLosses_FailsTheJob()
    {
        _cluster.Join();
        _plan.Map();
        _cluster.Submit(_plan);

        while (_cluster.Running is [var attempt])
        {
            _cluster.Lose(attempt.Worker);
        }

        Assert.Contains("3 workers were lost", _cluster.End.Error.Message);
    }

    [Fact]
    public void JobWithoutWorkers_WaitsFiveMinutes()
    {
        var empty = new TestScheduler(workers: 0);
        _plan.Map();
        _plan.Add(StageRole.Cleanup);
        empty.Submit(_plan);

        Assert.Empty(empty.Wait(299));
        empty.Wait(1);

        Assert.Contains("no usable worker", empty.End.Error.Message);
    }

    [Fact]
    public void Commit_IsNeitherCopiedNorCanceled_AndCleanupComesLast()
    {
        _plan.Add(StageRole.Commit, Whole(_plan.Map()));
        StageId cleanup = _plan.Add(StageRole.Cleanup);
        _cluster.Submit(_plan);
        _cluster.Succeed(_cluster.Running[0]);

        Assert.Empty(_cluster.Wait(3600));
        Assert.Empty(_cluster.Post(new JobAborted(1)));

        Assert.Equal(cleanup, _cluster.Finish()[1].Spec.Stage);
        Assert.Equal(JobState.Succeeded, _cluster.End.Status.State);
    }

    [Fact]
    public void Commit_WhoseWorkerIsLost_DoesNotRunAgain()
    {
        _plan.Add(StageRole.Commit);
        _cluster.Submit(_plan);

        _cluster.Lose(_cluster.Running[0].Worker);

        Assert.Single(_cluster.Started);
        Assert.Contains("never runs twice", _cluster.End.Error.Message);
    }

    [Fact]
    public void MaterializedPartition_HasTwoCopies_IsCopiedAgainAfterALoss_AndFailsItsReaderWhenBothAreLost()
    {
        _plan.Add(StageRole.Materialize);
        _cluster.Submit(_plan);
        var copy = (CopyOutput)Assert.Single(_cluster.Succeed(_cluster.Running[0]));
        Assert.IsType<FinishJob>(Assert.Single(_cluster.Post(new CopyEnded(copy.From, copy.To, CopyOutcome.Copied))));

        _cluster.Lose(copy.From.Worker);
        var again = (CopyOutput)_cluster.Commands[^1];
        Assert.Equal(copy.To, again.From.Worker);

        _cluster.Lose(copy.To);
        var reader = new PlanBuilder();
        reader.Map(From(_plan.Build().Stages[0].Dataset.Value));
        _cluster.Submit(reader);
        Assert.Contains("every worker that held", _cluster.End.Error.Message);
    }

    [Fact]
    public void WorkerThatIsCutOffFromItsPeers_IsSetAside_AndTheOthersFinishTheJob()
    {
        var cutOff = new WorkerId(2);
        _plan.Map(From(_plan.Shuffle(_plan.Group(40), _cluster.Upload(Sizes(2)))));
        _cluster.Submit(_plan);

        // Its attempts fail at once, so they end before the others do.
        while (_cluster.Running.OrderBy(attempt => attempt.Worker != cutOff).FirstOrDefault() is { } next)
        {
            OutputLocation[] unreachable = Array.FindAll(
                next.Spec.Inputs[0].Outputs,
                output => next.Spec.Buckets is null && (output.Worker == cutOff) != (next.Worker == cutOff)
            );
            _ = unreachable is [var lost, ..]
                ? _cluster.Report(next, AttemptOutcome.LostInput, report => report with { Lost = lost })
                : _cluster.Succeed(next);
        }

        Assert.Equal(JobState.Succeeded, _cluster.End.Status.State);
        Assert.StartsWith("Worker w2 was set aside", Assert.Single(_cluster.End.Status.Warnings));
    }

    [Fact]
    public void DrainingWorker_HandsOverItsOutput_AndIsReleasedOnceNobodyReadsIt()
    {
        _plan.Map(From(_plan.Shuffle(_plan.Group(3))));
        _cluster.Submit(_plan);
        StartAttempt producer = _cluster.Running[0];
        _cluster.Post(new WorkerDraining(producer.Worker));
        CopyOutput copy = _cluster.Succeed(producer).OfType<CopyOutput>().Single();
        _cluster.Post(new CopyEnded(copy.From, copy.To, CopyOutcome.Copied));
        Assert.Empty(_cluster.Wait(0));

        _cluster.Running.ToList().ForEach(attempt => _cluster.Succeed(attempt));

        Assert.Equal(new ReleaseWorker(producer.Worker), Assert.Single(_cluster.Wait(0)));
        Assert.Equal(copy.To, _cluster.Finish()[0].Spec.Inputs[0].Outputs[0].Worker);
        Assert.Equal((JobState.Succeeded, 4), (_cluster.End.Status.State, _cluster.Started.Count()));
    }
}
