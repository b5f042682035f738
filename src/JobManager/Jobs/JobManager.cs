using DryadNet.Jobs;
using DryadNet.Recording;

namespace DryadNet.Scheduling.Model;

/// <summary>
/// One job, from its submission to its end. It runs until its outcome is decided; then its attempts are stopped, its outputs are
/// freed, and its cleanup stages run.
/// </summary>
internal sealed class JobManager
{
    private static readonly TimeSpan LongestWaitForWorkers = TimeSpan.FromMinutes(5);

    private readonly JobSubmitted _submission;
    private readonly JobReport _report;
    private readonly OutputFates _outputs;
    private JobState? _outcome;
    private JobError? _error;
    private PartitionSize[]? _dataset;
    private TimeSpan _lastHadWorkers;
    private bool _isAborted;
    private bool _isTouched;
    private bool _isCleaning;
    private bool _hasEnded;
    private bool _takesSpareSlot;

    public JobManager(JobSubmitted submission, ClusterState cluster)
    {
        _submission = submission;
        _lastHadWorkers = cluster.Now;
        Cluster = cluster;
        Chronicle = submission.Record is { } record ? new Chronicle(cluster, record) : null;
        Attempts = new AttemptTable(this);
        Lineage = new Lineage(this);
        Placer = new VertexPlacer(this);
        Retries = new RetryPolicy(this);
        Reclaimer = cluster.Options.IsCluster ? null : new Reclaimer(Lineage);
        Speculator = Speculator.For(this);
        Graph = new JobGraph(this, submission.Plan);
        Gangs = new Gangs(this);
        Cursor = Graph.Stages.Find(stage => stage.Role == StageRole.Result) is { } result ? new ResultCursor(result) : null;
        _outputs = new OutputFates(this, submission.Plan);
        _report = new JobReport(this, submission.Plan);
        Touch();
    }

    public int Number => _submission.Job;

    public string Id => _submission.Id;

    public JobSettings Settings => _submission.Plan.Settings;

    public ClusterState Cluster { get; }

    public Chronicle? Chronicle { get; }

    public JobGraph Graph { get; }

    public Gangs Gangs { get; }

    public AttemptTable Attempts { get; }

    public Lineage Lineage { get; }

    public VertexPlacer Placer { get; }

    public RetryPolicy Retries { get; }

    public Reclaimer? Reclaimer { get; }

    public Speculator? Speculator { get; }

    public ResultCursor? Cursor { get; }

    /// <summary>Whether no more of its work is wanted, cleanup aside.</summary>
    public bool IsStopping => _outcome is not null || _error is not null || _isAborted;

    /// <summary>Whether its outcome is decided, and is no success.</summary>
    public bool HasFailed => _outcome is JobState.Failed or JobState.Canceled;

    public bool HasQueuedVertices => (_isCleaning || !IsStopping) && Placer.HasQueuedVertices;

    /// <summary>
    /// Whether it may start an attempt although every slot is taken: the attempt that waits for it holds one and is idle.
    /// </summary>
    public bool BorrowsSlot => _takesSpareSlot || (_submission.IsNested && (Attempts.Count == 0 || IsStalled));

    public bool HasSlot => (Cluster.Workers.Free.Count > 0 && HasRoom) || BorrowsSlot;

    // All its attempts wait for the client, and the client for a vertex that does not run.
    private bool IsStalled => Attempts.Working == 0 && Cursor!.AwaitsStart;

    // The slots that its attempts leave while they wait for the client are for other jobs.
    private bool HasRoom => Attempts.Working == Attempts.Count || Attempts.Count < Cluster.Workers.Slots;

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
        _error ??= _outcome is null ? error : null;
        Touch();
    }

    public void Abort(JobError? error)
    {
        if (error is not null && !Attempts.IsCommitting)
        {
            Fail(error);
        }

        _isAborted = true;
        Touch();
    }

    public void Warn(string warning) => _report.Warn(warning);

    /// <summary>Whether it would use a slot on this worker. A nested job has one to borrow, and may be run by the attempt there.</summary>
    public bool WaitsForSlotOn(Worker worker) => !_submission.IsNested && HasRoom && HasQueuedVertices && Placer.Wants(worker);

    public bool TryStartAttempt() => HasQueuedVertices && Placer.TryStart();

    public bool TryStartSpareAttempt()
    {
        _takesSpareSlot = !_submission.IsNested && HasRoom;
        bool hasStarted = _takesSpareSlot && TryStartAttempt();
        _takesSpareSlot = false;
        return hasStarted;
    }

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

        // A commit cannot be taken back, so it decides the outcome even if the job is aborted meanwhile.
        if (_outcome is null && !Attempts.IsCommitting && (IsStopping || Graph.IsComplete))
        {
            Decide();
        }

        _hasEnded = _outcome is not null && Attempts.Count == 0 && HasCleanedUp();
        _isTouched = false;
        return _hasEnded ? new JobEnd(_report.Status(_outcome!.Value, Cluster.Now), _outputs.AddTo(_error), _dataset) : null;
    }

    public void OnTick()
    {
        Placer.FailIfWorkersStayMissing();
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
        if (report.Outcome == AttemptOutcome.Succeeded)
        {
            Succeed(attempt, report.Result!);
        }
        else if (!attempt.IsAbandoned)
        {
            Retries.OnUnsuccessful(attempt, report);
        }

        AfterAttempt(attempt);
    }

    public void OnWorkerLost(Attempt attempt)
    {
        Chronicle?.OnEnded(attempt, null);
        Attempts.End(attempt);
        if (!attempt.IsAbandoned)
        {
            Retries.OnWorkerLost(attempt);
        }

        AfterAttempt(attempt);
    }

    public void OnOutputUnreadable(Vertex producer, Worker holder, string reason) => Retries.OnOutputUnreadable(producer, holder, reason);

    public void OnOutputGone(Vertex producer)
    {
        producer.Output = null;
        if (_outcome is null)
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
            Retries.OnDeferredFailureCounts(failed);
        }

        Graph.NoteIfCompleted(stage);
        Reclaimer?.OnSettled(stage);
    }

    private void AfterAttempt(Attempt attempt)
    {
        if (_outcome is null)
        {
            Reclaimer?.OnIdle(attempt.Vertex);
            Settle(attempt.Vertex.Stage);
        }

        Touch();
    }

    private void Succeed(Attempt attempt, VertexResult result)
    {
        Vertex vertex = attempt.Vertex;
        if (attempt.IsAbandoned || !Lineage.Accept(attempt, result))
        {
            Cluster.Emit(new FreeOutput(new OutputLocation(attempt.Spec.Id.Output, attempt.Worker.Id)));
            return;
        }

        if (result.Cleanup is { } report)
        {
            _outputs.OnCleanedUp(report);
        }

        Speculator?.OnWon(attempt, loser: vertex.Attempt);
        Attempts.AbandonAll(vertex);
        Retries.OnSucceeded(attempt);
        Cursor?.OnDone(vertex);
    }

    private void Decide()
    {
        _outcome =
            _error is not null ? JobState.Failed
            : Graph.IsComplete ? JobState.Succeeded
            : JobState.Canceled;
        _dataset = _outcome == JobState.Succeeded ? Graph.KeepDatasets() : null;
        Placer.Clear();
        Attempts.AbandonAll();
        Gangs.Settle();
    }

    private bool HasCleanedUp()
    {
        if (!_isCleaning)
        {
            _isCleaning = true;
            Graph.FreeAll();
            if (Attempts.HasStartedAny)
            {
                Graph.ShapeCleanups();
            }
        }

        if (Graph.Cleanups.Exists(stage => stage.OpenVertices > 0))
        {
            if (Cluster.Workers.Slots > 0)
            {
                return false;
            }

            Warn("No worker was left to remove the job's staged files. They are not part of any output, and can be deleted.");
        }

        if (Graph.Cleanups.Count > 0)
        {
            Graph.FreeAll();
        }

        return true;
    }
}
