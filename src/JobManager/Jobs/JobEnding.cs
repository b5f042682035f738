using DryadNet.Jobs;

namespace DryadNet.Scheduling.Model;

/// <summary>Decides how a job ends. Its attempts are then stopped, its outputs are freed, and its cleanup stages run.</summary>
internal sealed class JobEnding(JobManager job, JobPlan plan, JobReport report)
{
    private JobState? _state;
    private JobError? _error;
    private PartitionSize[]? _sizes;
    private StoredDataset[] _datasets = [];
    private CommitState[]? _commits;
    private bool _hasBegunCommit;
    private bool _isAborted;

    // The decision of an earlier head.
    private JobDecided? _restored;

    public bool IsDecided => _state is not null;

    /// <summary>Whether no more of the job's work is wanted, cleanup aside.</summary>
    public bool IsStopping => IsDecided || _error is not null || _isAborted;

    /// <summary>Whether the outcome is decided, and is no success.</summary>
    public bool HasFailed => _state is JobState.Failed or JobState.Canceled;

    public bool IsCleaning { get; private set; }

    /// <summary>The first error counts, and none does after the decision.</summary>
    public void Fail(JobError error) => _error ??= IsDecided ? null : error;

    public void Abort() => _isAborted = true;

    public void OnCleanedUp(CleanupReport cleanup)
    {
        _commits = cleanup.Commits;
        Array.ForEach(cleanup.Problems, job.Warn);
    }

    /// <summary>Takes the next steps towards the job's end, and returns that end once it is reached.</summary>
    public JobEnd? Advance()
    {
        // A commit cannot be taken back, so it decides the outcome even if the job is aborted meanwhile.
        if (!IsDecided && !job.Attempts.IsCommitting && (IsStopping || job.Graph.IsComplete))
        {
            Decide();
        }

        if (!IsDecided || job.Attempts.Count > 0 || job.Cluster.Workers.HasStrayOf(job.Number) || !HasCleanedUp())
        {
            return null;
        }

        if (_restored is { IsCleanedUp: true })
        {
            return _restored.End;
        }

        JobDecided end = Decision(isCleanedUp: true);
        if (job.Graph.Cleanups.Count > 0)
        {
            job.Journal?.OnCleanedUp(end);
        }

        return end.End;
    }

    public void Restore(JobDecided decision, Worker absent)
    {
        if (!IsDecided)
        {
            job.Placer.Clear();
            job.Graph.FreeAll();
            foreach (StoredDataset dataset in decision.Datasets)
            {
                job.Cluster.Datasets.Restore(dataset, absent);
                job.Cluster.Emit(new KeepDataset(dataset));
            }

            job.Cluster.Emit(new SyncJournal());
        }

        (_restored, _datasets, _hasBegunCommit) = (decision, decision.Datasets, decision.HasBegunCommit);
        (_state, _error, _sizes) = (decision.End.Status.State, decision.End.Error, decision.End.Dataset);
    }

    private void Decide()
    {
        if (job.Graph.InterruptedCommit is { } commit)
        {
            // "Canceled" would promise that no output has changed.
            _error ??= JobErrors.CommitCanceled(job, commit);
        }

        _state =
            _error is not null ? JobState.Failed
            : job.Graph.IsComplete ? JobState.Succeeded
            : JobState.Canceled;
        _hasBegunCommit = job.Attempts.HasStartedCommit;
        if (_state == JobState.Succeeded)
        {
            (_datasets, _sizes) = job.Graph.KeepDatasets();
        }

        job.Journal?.OnDecided(Decision(isCleanedUp: job.Graph.Cleanups.Count == 0));
        job.Placer.Clear();
        job.Attempts.AbandonAll();
        job.Gangs.Settle();
    }

    private JobDecided Decision(bool isCleanedUp)
    {
        JobStatus status = report.Status(_state!.Value, job.Cluster.Now);
        if (_restored?.End.Status is { } earlier)
        {
            status = earlier with { Elapsed = status.Elapsed, Warnings = earlier.Warnings.Union(status.Warnings).ToArray() };
        }

        JobError? error = isCleanedUp && _error is not null ? WithOutputs(_error) : _error;
        return new JobDecided(new JobEnd(status, error, _sizes), _datasets, _hasBegunCommit, isCleanedUp);
    }

    /// <summary>Until its commit has started, a job cannot have changed an output, and its error need not say so.</summary>
    private JobError WithOutputs(JobError error) =>
        _hasBegunCommit
            ? error.Telling(OutputStatus.Of(plan, i => _commits?[i] ?? CommitState.Unknown))
            : error with
            {
                Outputs = OutputStatus.Of(plan, _ => CommitState.NotCommitted),
            };

    private bool HasCleanedUp()
    {
        JobGraph graph = job.Graph;
        if (!IsCleaning)
        {
            IsCleaning = true;
            graph.FreeAll();
            if (job.Attempts.HasStartedAny && _restored is not { IsCleanedUp: true })
            {
                graph.ShapeCleanups();
            }
        }

        if (graph.Cleanups.Exists(stage => stage.OpenVertices > 0))
        {
            if (job.Cluster.Workers.Slots > 0)
            {
                return false;
            }

            job.Warn("No worker was left to remove the job's staged files. They are not part of any output, and can be deleted.");
        }

        if (graph.Cleanups.Count > 0)
        {
            graph.FreeAll();
        }

        return true;
    }
}
