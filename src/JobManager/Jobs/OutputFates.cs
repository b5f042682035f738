using DryadNet.Jobs;

namespace DryadNet.Scheduling.Model;

/// <summary>What is known of whether a job committed its outputs.</summary>
internal sealed class OutputFates(JobManager job, JobPlan plan)
{
    private CommitState[]? _found;

    public void OnCleanedUp(CleanupReport report)
    {
        _found = report.Commits;
        Array.ForEach(report.Problems, job.Warn);
    }

    /// <summary>Until its commit has started, a job cannot have changed an output, and its error need not say so.</summary>
    public JobError? AddTo(JobError? error) =>
        error is null ? null
        : job.Attempts.HasStartedCommit ? error.Telling(OutputStatus.Of(plan, i => _found?[i] ?? CommitState.Unknown))
        : error with { Outputs = OutputStatus.Of(plan, _ => CommitState.NotCommitted) };
}
