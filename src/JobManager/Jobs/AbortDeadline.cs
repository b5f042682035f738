using DryadNet.Jobs;

namespace DryadNet.Scheduling.Model;

/// <summary>
/// An aborted job still waits for its commit and its cleanup. This tells them to stop if they take too long, as they do on a hung
/// mount. Their reports still count, since they may finish first.
/// </summary>
internal sealed class AbortDeadline(JobManager job, TimeSpan aborted)
{
    private static readonly TimeSpan ForCommit = TimeSpan.FromSeconds(30);
    private static readonly TimeSpan ForCleanup = TimeSpan.FromMinutes(5);

    public void OnTick()
    {
        foreach (Attempt attempt in job.Attempts.All.Where(attempt => !attempt.IsAbandoned && !attempt.IsOverdue))
        {
            TimeSpan waited = job.Cluster.Now - (attempt.Started > aborted ? attempt.Started : aborted);
            if (waited >= (attempt.Vertex.Stage.Role == StageRole.Commit ? ForCommit : ForCleanup))
            {
                attempt.IsOverdue = true;
                job.Cluster.Emit(new CancelAttempt(attempt.Worker.Id, attempt.Spec.Id));
            }
        }
    }
}
