using DryadNet.Jobs;
using DryadNet.Recording;
using DryadNet.Replaying;
using DryadNet.Vertex;

namespace DryadNet.Execution;

/// <summary>Keeps the vertex that one local job failed of, so that it can be replayed.</summary>
/// <param name="write">Writes the kit, or throws why it cannot.</param>
/// <param name="environment">The job's.</param>
/// <param name="outputs">Has the vertex's inputs.</param>
/// <param name="jobs">Where the job's log is.</param>
internal sealed class LocalKeeper(Action<FailedVertex> write, JobEnvironment environment, LocalOutputs outputs, LogFolder jobs)
{
    /// <summary>
    /// Releases the attempt, and passes on the error with how to replay it or why that cannot be done. It works on a thread of its own,
    /// since the caller may be the event loop. If even that fails, the error is passed on as it is.
    /// </summary>
    public void Keep(HeldAttempt attempt, JobError error, Action<JobError> then) =>
        EngineThread.Start(
            "DryadNet keeper",
            () => End(attempt, Keep(attempt, error), then),
            _ => End(attempt, error, then),
            AttemptRunner.StackBytes
        );

    private static void End(HeldAttempt attempt, JobError error, Action<JobError> then)
    {
        EngineThread.Shield(attempt.Release, _ => { });
        then(error);
    }

    private JobError Keep(HeldAttempt attempt, JobError error)
    {
        try
        {
            if (attempt.Refusal is { } refusal)
            {
                return KitShelf.NotKept(error, refusal);
            }

            write(new FailedVertex(attempt.Spec, environment, outputs.Get, jobs));
            KitShelf.Trim(jobs.Root);
            return KitShelf.Kept(error, environment.JobId);
        }
        catch (Exception exception)
        {
            // Storing a value can run the user's code, and nothing that goes wrong here may hide the job's own error.
            return KitShelf.NotKept(
                error,
                exception is DryadException or IOException or UnauthorizedAccessException
                    ? exception.Message
                    : $"storing its values threw {exception.GetType()}."
            );
        }
    }
}
