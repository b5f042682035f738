using DryadNet.Jobs;

namespace DryadNet.Scheduling.Model;

/// <summary>
/// Tells a commit to stop if it hangs, or if it does not end soon after its job is aborted. Its report still counts, since it may
/// finish first.
/// </summary>
internal sealed class CommitWatch(JobManager job)
{
    private static readonly TimeSpan LongestSilence = TimeSpan.FromMinutes(1);
    private static readonly TimeSpan LongestAfterAbort = TimeSpan.FromSeconds(10);

    private TimeSpan? _stoppingSince;
    private Attempt? _stopped;

    public void OnTick()
    {
        if (!job.Attempts.IsCommitting)
        {
            return;
        }

        TimeSpan now = job.Cluster.Now;
        Attempt commit = job.Attempts.All.First(attempt => attempt.Vertex.Stage.Role == StageRole.Commit);
        _stoppingSince ??= job.IsStopping ? now : null;
        if (commit != _stopped && (now - commit.LastHeard >= LongestSilence || now - _stoppingSince >= LongestAfterAbort))
        {
            _stopped = commit;
            job.Cluster.Emit(new CancelAttempt(commit.Worker.Id, commit.Spec.Id));
        }
    }
}
