using DryadNet.Jobs;
using DryadNet.Recording;

namespace DryadNet.Scheduling.Model;

/// <summary>One job, from its submission to its end.</summary>
internal sealed class JobManager
{
    private static readonly TimeSpan LongestWaitForWorkers = TimeSpan.FromMinutes(5);

    private readonly JobSubmitted _submission;
    private readonly JobReport _report;
    private readonly Chronicle? _chronicle;
    private readonly JobJournal? _journal;
    private AbortDeadline? _deadline;
    private TimeSpan _lastHadWorkers;
    private bool _isTouched;
    private bool _hasEnded;

    public JobManager(JobSubmitted submission, ClusterState cluster)
    {
        _submission = submission;
        _lastHadWorkers = cluster.Now;
        Cluster = cluster;
        _chronicle = submission.Record is { } record ? new Chronicle(cluster, record, submission.Age) : null;
        _journal = cluster.Options.IsJournaled ? new JobJournal(this) : null;
        _report = new JobReport(this, submission.Plan, submission.Age);
        Outcome = new JobEnding(this, submission.Plan, _report);
        Attempts = new AttemptTable(this);
        Slots = new JobSlots(this, submission.IsNested);
        Lineage = new Lineage(this);
        Placer = new VertexPlacer(this);
        Retries = new RetryPolicy(this);
        Reclaimer = cluster.Options.IsCluster ? null : new Reclaimer(Lineage);
        Speculator = Speculator.For(this);
        Graph = new JobGraph(this, submission.Plan);
        Gangs = new Gangs(this);
        Cursor = Graph.Stages.Find(stage => stage.Role == StageRole.Result) is { } result ? new ResultCursor(result) : null;
        Touch();
    }

    public int Number => _submission.Job;

    public string Id => _submission.Id;

    public JobSettings Settings => _submission.Plan.Settings;

    public ClusterState Cluster { get; }

    /// <summary>Whether it is being rebuilt from its journal. Meanwhile it records nothing, and makes no choices of its own.</summary>
    public bool IsReplaying { get; set; }

    public Chronicle? Chronicle => IsReplaying ? null : _chronicle;

    public JobJournal? Journal => IsReplaying ? null : _journal;

    public JobEnding Outcome { get; }

    public JobGraph Graph { get; }

    public Gangs Gangs { get; }

    public AttemptTable Attempts { get; }

    public JobSlots Slots { get; }

    public Lineage Lineage { get; }

    public VertexPlacer Placer { get; }

    public RetryPolicy Retries { get; }

    public Reclaimer? Reclaimer { get; }

    public Speculator? Speculator { get; }

    public ResultCursor? Cursor { get; }

    public bool IsStopping => Outcome.IsStopping;

    public bool HasQueuedVertices => (Outcome.IsCleaning || !IsStopping) && Placer.HasQueuedVertices;

    public JobStatus Status(TimeSpan now) => _report.Status(Attempts.HasStartedAny ? JobState.Running : JobState.Queued, now);

    /// <summary>Has <see cref="Advance"/> called before the current event is done with.</summary>
    public void Touch()
    {
        if (!_isTouched && !_hasEnded)
        {
            _isTouched = true;
            Cluster.Touched.Enqueue(this);
        }
    }

    public void Fail(JobError error)
    {
        Outcome.Fail(error);
        Touch();
    }

    public void Abort(JobError? error)
    {
        if (!IsStopping && (Attempts.IsCommitting || Cluster.Recovery is not null))
        {
            Journal?.OnAbortPutOff(error);
        }

        if (error is not null && !Attempts.IsCommitting)
        {
            Fail(error);
        }

        Outcome.Abort();
        _deadline ??= new AbortDeadline(this, Cluster.Now);
        Touch();
    }

    public void Warn(string warning) => _report.Warn(warning);

    public bool TryStartAttempt() => HasQueuedVertices && Placer.TryStart();

    /// <summary>Does whatever has become possible, and says how the job ended if it has.</summary>
    public JobEnd? Advance()
    {
        Gangs.Settle();
        if (!IsStopping && Cluster.Workers.Slots > 0)
        {
            Graph.ShapeReadyStages();
        }

        if (!IsStopping)
        {
            Cursor?.Deliver();
        }

        JobEnd? end = Outcome.Advance();
        (_hasEnded, _isTouched) = (end is not null, false);
        return end;
    }

    /// <summary>Every worker has returned, or is lost.</summary>
    public void OnRecovered()
    {
        _lastHadWorkers = Cluster.Now;
        foreach (Stage stage in Graph.Stages.FindAll(stage => stage.IsShaped && !IsStopping))
        {
            // Only now is it known where the inputs of its vertices lie.
            Placer.EnqueueAll(stage);
            Settle(stage);
        }
    }

    public void OnTick()
    {
        Placer.FailIfWorkersStayMissing();
        _deadline?.OnTick();
        if (Cluster.Workers.Slots > 0)
        {
            _lastHadWorkers = Cluster.Now;
        }
        else if (Cluster.Now - _lastHadWorkers >= LongestWaitForWorkers)
        {
            Fail(JobErrors.NoWorkers(this, LongestWaitForWorkers));
        }
    }

    public void OnResultRequested(int index, bool isUntouched)
    {
        if (!IsStopping)
        {
            Cursor?.Request(index, isUntouched);
            Touch();
        }
    }

    public void OnProgress(AttemptId id, double progress) => Attempts.Find(id)?.Report(progress, Cluster.Now);

    public void OnEnded(AttemptReport report)
    {
        if (Attempts.Find(report.Attempt) is not { } attempt || Gangs.Holds(attempt, report))
        {
            return;
        }

        Chronicle?.OnEnded(attempt, report);
        Attempts.End(attempt);
        if (report.Outcome != AttemptOutcome.Succeeded && !attempt.IsAbandoned)
        {
            Retries.OnUnsuccessful(attempt, report);
        }

        AfterAttempt(attempt, isAccepted: report.Outcome == AttemptOutcome.Succeeded && TryAccept(attempt, report.Result!));
    }

    public void OnWorkerLost(Attempt attempt)
    {
        Chronicle?.OnEnded(attempt, null);
        Attempts.End(attempt);
        if (!attempt.IsAbandoned)
        {
            Retries.OnWorkerLost(attempt);
        }

        AfterAttempt(attempt, isAccepted: false);
    }

    /// <summary>An attempt from the journal left no output, and nobody is to blame.</summary>
    public void OnVanished(Attempt attempt)
    {
        Chronicle?.OnEnded(attempt, new AttemptReport(attempt.Spec.Id, AttemptOutcome.Canceled));
        Attempts.End(attempt);
        if (!attempt.IsAbandoned && attempt.Vertex.Attempt is null)
        {
            Placer.Enqueue(attempt.Vertex);
        }

        AfterAttempt(attempt, isAccepted: false);
    }

    public void OnOutputUnreadable(Vertex producer, Worker holder, string reason) => Retries.OnOutputUnreadable(producer, holder, reason);

    public void OnOutputGone(Vertex producer)
    {
        producer.Output = null;
        if (!Outcome.IsDecided)
        {
            Lineage.OnOutputGone(producer);
            Touch();
        }
    }

    /// <summary>Draws the consequences of a change in a stage's vertices.</summary>
    public void Settle(Stage stage)
    {
        if (stage.Prefix?.Advance() is { } failed)
        {
            if (IsReplaying)
            {
                // A later entry says what became of the failure.
                return;
            }

            Retries.OnDeferredFailureCounts(failed);
        }

        Graph.NoteIfCompleted(stage);
        Reclaimer?.OnSettled(stage);
    }

    private void AfterAttempt(Attempt attempt, bool isAccepted)
    {
        if (!isAccepted)
        {
            Journal?.OnDropped(attempt);
        }

        if (!Outcome.IsDecided)
        {
            Reclaimer?.OnIdle(attempt.Vertex);
            Settle(attempt.Vertex.Stage);
        }

        Touch();
    }

    private bool TryAccept(Attempt attempt, VertexResult result)
    {
        Vertex vertex = attempt.Vertex;
        if (attempt.IsAbandoned || !Lineage.Accept(attempt, result))
        {
            Cluster.Emit(new FreeOutput(new OutputLocation(attempt.Spec.Id.Output, attempt.Worker.Id)));
            return false;
        }

        if (result.Cleanup is { } report)
        {
            Outcome.OnCleanedUp(report);
        }

        if (!attempt.IsRestored)
        {
            Speculator?.OnWon(attempt, loser: vertex.Attempt);
        }

        Attempts.AbandonAll(vertex);
        Retries.OnSucceeded(attempt);
        Cursor?.OnDone(vertex);
        return true;
    }
}
