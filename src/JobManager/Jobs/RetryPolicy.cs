using DryadNet.Jobs;

namespace DryadNet.Scheduling.Model;

/// <summary>Decides who is to blame when an attempt does not succeed, and whether its vertex gets another.</summary>
internal sealed class RetryPolicy(JobManager job)
{
    /// <summary>The <see cref="Distrust"/> of a worker that lacks the vertex's splits.</summary>
    public const int Barred = int.MaxValue;

    private const int MostWorkerLosses = 3;
    private const int MostCommitRepeats = 3;
    private const int MostMishaps = 10;
    private const int StrikesToSetAside = 3;
    private static readonly TimeSpan SetAsideTime = TimeSpan.FromMinutes(1);

    // Failures in a row, in this job. They may be the job's own fault, so other jobs pay them no heed.
    private Dictionary<Worker, Suspicion>? _suspects;
    private BrokenLinks? _links;
    private HashSet<Worker>? _unfit;

    /// <summary>0 for a worker with nothing against it, 1 if only the vertex had trouble there, and more if it is set aside.</summary>
    public int Distrust(Vertex? vertex, Worker worker)
    {
        if (vertex?.Workers?.Include(worker) == false)
        {
            return Barred;
        }

        TimeSpan now = job.Cluster.Now;
        bool isSetAside =
            worker.IsSetAside(now) || _suspects?.GetValueOrDefault(worker)?.Until > now || _links?.IsCutOff(worker, now) == true;
        return _unfit?.Contains(worker) == true ? 4 : (isSetAside ? 2 : 0) + (vertex?.History?.Avoids.Contains(worker) == true ? 1 : 0);
    }

    public void OnSucceeded(Attempt attempt)
    {
        _suspects?.Remove(attempt.Worker);
        attempt.Worker.Strikes = 0;
        if (attempt.Vertex.History is not { Deferred: null } history)
        {
            return;
        }

        foreach (Worker failedOn in history.FailedOn)
        {
            if (failedOn != attempt.Worker && ++failedOn.Strikes >= StrikesToSetAside)
            {
                failedOn.SetAsideUntil = job.Cluster.Now + SetAsideTime;
                job.Warn(
                    $"Worker {failedOn.Info.Name} was set aside: vertices that failed there succeeded elsewhere. Its log has the errors."
                );
            }
        }

        history.FailedOn.Clear();
    }

    public void OnUnsuccessful(Attempt attempt, AttemptReport report)
    {
        Vertex vertex = attempt.Vertex;
        Failure failure =
            report.Failure
            ?? new Failure(typeof(DryadException).AssemblyQualifiedName!, "The attempt stopped without being told to.", null);
        if (report is { Outcome: AttemptOutcome.LostInput, Lost: { } lost } && job.Cluster.Outputs.ReportLost(lost, failure.Message))
        {
            // Even a commit may run again, since it reads all its input before it changes anything.
            NoteBrokenLink(attempt, lost.Worker, failure);
            Continue(vertex, null);
            return;
        }

        if (failure.Recurrence == Recurrence.WorkerIsUnfit && LeavesToOthers(vertex, attempt.Worker, failure))
        {
            // None of the vertex's code ran, so this is not one of its attempts.
            Continue(vertex, null);
            return;
        }

        bool isCrash = report.Outcome is AttemptOutcome.Crashed or AttemptOutcome.CrashedAlone;
        vertex.EnsureHistory().RunsAlone |= isCrash;
        bool isBlameless = report.Outcome == AttemptOutcome.Canceled || (report.Outcome == AttemptOutcome.Crashed && !attempt.Spec.Alone);
        attempt.MayHaveCommitted = vertex.Stage.Role == StageRole.Commit;
        if (attempt.MayHaveCommitted && (isCrash || isBlameless))
        {
            OnCommitInterrupted(attempt, report.Failure);
        }
        else if (attempt.IsOverdue)
        {
            Continue(vertex, JobErrors.Overdue(job, vertex, attempt.Worker));
        }
        else if (isBlameless && ++vertex.History!.Mishaps <= MostMishaps)
        {
            Continue(vertex, null);
        }
        else
        {
            Continue(vertex, Blame(vertex, attempt.Worker, failure));
        }
    }

    public void OnWorkerLost(Attempt attempt)
    {
        Vertex vertex = attempt.Vertex;
        if (vertex.Stage.Role == StageRole.Commit)
        {
            OnCommitInterrupted(attempt, null);
            return;
        }

        // If its copy ran on the same worker, that is one loss, which is counted when the copy ends.
        int losses = vertex.EnsureHistory().WorkerLosses += vertex.Attempt?.Worker == attempt.Worker ? 0 : 1;
        Continue(vertex, losses >= MostWorkerLosses ? JobErrors.KillsWorkers(job, vertex, attempt.Worker, losses) : null);
    }

    public void OnOutputUnreadable(Vertex producer, Worker holder, string reason)
    {
        Avoid(producer, holder);
        if (++producer.History!.Mishaps > MostMishaps)
        {
            job.Fail(JobErrors.Unreadable(job, producer, holder, reason));
        }
    }

    /// <summary>The rows before a failure in a prefix stage were too few.</summary>
    public void OnDeferredFailureCounts(Vertex vertex)
    {
        if (vertex.State != VertexState.Failed)
        {
            (Failure failure, Worker worker) = vertex.History!.Deferred!.Value;
            JobError? error = Blame(vertex, worker, failure);
            Judge(vertex, isFinal: error is not null && vertex.Stage.Plan.EndsAtFailure, error);
        }

        if (vertex.State == VertexState.Failed)
        {
            job.Fail(vertex.History!.Error!);
        }
    }

    /// <summary>Repeats what the journal says was made of a deferred failure.</summary>
    public void Restore(Vertex vertex, bool isFinal) => Judge(vertex, isFinal, null);

    private static void Avoid(Vertex vertex, Worker worker)
    {
        if (!vertex.EnsureHistory().Avoids.Contains(worker))
        {
            vertex.History!.Avoids.Add(worker);
        }
    }

    /// <summary>Lets a deferred failure end its stage's output, or else discards the rows before it.</summary>
    private void Judge(Vertex vertex, bool isFinal, JobError? error)
    {
        job.Journal?.OnFailureJudged(vertex, isFinal);
        vertex.History!.IsDeferredFinal = isFinal;
        if (!isFinal)
        {
            vertex.History.Deferred = null;
            job.Lineage.Discard(vertex);
            Continue(vertex, error);
        }

        vertex.Stage.Prefix!.Reset();
        vertex.Stage.Prefix.Advance();
    }

    private void OnCommitInterrupted(Attempt attempt, Failure? cause)
    {
        Vertex vertex = attempt.Vertex;
        attempt.MayHaveCommitted = true;
        bool repeats = ++vertex.EnsureHistory().InterruptedCommits <= MostCommitRepeats && vertex.Stage.Plan.MayRepeat;
        Avoid(vertex, attempt.Worker);
        Continue(vertex, repeats ? null : JobErrors.CommitInterrupted(job, vertex, attempt.Worker, cause));
    }

    /// <summary>Keeps the job off a worker that cannot run it, and tells whether any other is left to try.</summary>
    private bool LeavesToOthers(Vertex vertex, Worker worker, Failure failure)
    {
        HashSet<Worker> unfit = _unfit ??= [];
        unfit.Add(worker);
        if (job.Cluster.Workers.Usable.TrueForAll(other => unfit.Contains(other) || Distrust(vertex, other) == Barred))
        {
            return false;
        }

        job.Warn($"Worker {worker.Info.Name} cannot run this job. {failure.Message}");
        return true;
    }

    private void NoteBrokenLink(Attempt reader, WorkerId source, Failure failure)
    {
        if (job.Cluster.Workers.Find(source) is not { } holder || holder == reader.Worker)
        {
            return;
        }

        TimeSpan now = job.Cluster.Now;
        _links ??= new BrokenLinks();
        Worker[] trusted = Array.FindAll([reader.Worker, holder], worker => !_links.IsCutOff(worker, now));
        _links.Add(reader.Worker, holder, now + SetAsideTime);
        foreach (Worker worker in trusted.Where(worker => _links.IsCutOff(worker, now)))
        {
            job.Warn($"Worker {worker.Info.Name} was set aside: it could not exchange data with two others. {failure.Message}");
        }
    }

    /// <summary>Counts a failure against the vertex and the worker, and returns an error if the vertex has had enough.</summary>
    private JobError? Blame(Vertex vertex, Worker worker, Failure failure)
    {
        VertexHistory history = vertex.EnsureHistory();
        bool isRepeat =
            history.FailedOn is [.., var before]
            && before != worker
            && history.LastFailure!.Type == failure.Type
            && history.LastFailure.Message == failure.Message;
        bool isSecondLook = history.LastFailure?.Recurrence == Recurrence.OnThisWorker;
        history.Failures++;
        history.LastFailure = failure;
        history.FailedOn.Add(worker);
        Avoid(vertex, worker);
        vertex.Stage.Figures.FailedAttempts++;

        Suspicion suspicion = (_suspects ??= []).GetValueOrDefault(worker) ?? (_suspects[worker] = new Suspicion());
        suspicion.Until = ++suspicion.Failures >= StrikesToSetAside ? job.Cluster.Now + SetAsideTime : null;

        // A file that one worker lacks may be on a volume that the others have mounted, so one of them gets to look.
        bool cannotGoAway = failure.Recurrence switch
        {
            Recurrence.Everywhere or Recurrence.WorkerIsUnfit => true,
            Recurrence.OnThisWorker => isSecondLook || !job.Cluster.Workers.Usable.Exists(other => Distrust(vertex, other) == 0),
            _ => isRepeat,
        };
        bool hasHadEnough = cannotGoAway || history.Failures >= job.Settings.MaxAttempts || vertex.Stage.Role == StageRole.Commit;
        return hasHadEnough ? JobErrors.Threw(job, vertex, worker, failure) : null;
    }

    /// <summary>Queues the vertex again, or ends it with the error. While its other attempt runs, that one has the last word.</summary>
    private void Continue(Vertex vertex, JobError? error)
    {
        Stage stage = vertex.Stage;
        if (vertex.Attempt is not null)
        {
            return;
        }

        if (error is null)
        {
            job.Placer.Enqueue(vertex);
        }
        else if (stage.Role == StageRole.Cleanup)
        {
            stage.SetState(vertex, VertexState.Skipped);
            job.Warn($"The job's staged files could not be removed. They are part of no output, and can be deleted. {error.Message}");
        }
        else if (stage.Prefix is { } prefix ? vertex.Index >= prefix.Frontier : job.Cursor?.MayNeverNeed(vertex) == true)
        {
            vertex.EnsureHistory().Error = error;
            stage.SetState(vertex, VertexState.Failed);
            stage.Prefix?.Note(vertex);
        }
        else
        {
            stage.SetState(vertex, VertexState.Failed);
            job.Fail(vertex.EnsureHistory().Error = error);
        }
    }

    private sealed class Suspicion
    {
        public int Failures { get; set; }

        public TimeSpan? Until { get; set; }
    }
}
