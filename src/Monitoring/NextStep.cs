using DryadNet.Jobs;
using DryadNet.Recording;
using DryadNet.Replaying;

namespace DryadNet.Monitoring;

/// <summary>What to do about a failed job, beyond what its error says.</summary>
/// <param name="Advice">One or two sentences.</param>
/// <param name="Command">A command to run, if there is one.</param>
internal sealed record NextStep(string Advice, string? Command = null)
{
    /// <summary>The failed vertex is stored after the log has ended, which may take this long.</summary>
    private static readonly TimeSpan KeepingTime = TimeSpan.FromMinutes(1);

    /// <param name="job">The job.</param>
    /// <param name="head">The head's address, for a cluster's job.</param>
    /// <returns>Null unless something that the job ran has thrown. The other errors end with advice of their own.</returns>
    public static NextStep? Of(RecordedJob job, string? head) =>
        job switch
        {
            { KeptVertex: { } vertex } => new(
                $"To run this vertex alone, within {KitShelf.Hours} hours of the failure, use this command. Add --wait-for-debugger to step through it.",
                $"dryad replay {job.Id} {vertex}{(head is null ? "" : $" --head {head}")}"
            ),
            { Error.Cause.Recurrence: Recurrence.Everywhere or Recurrence.OnThisWorker } => new(
                "Another attempt would fail in the same way, so there is nothing to replay. Correct the input or the query that the error names, and run the job again."
            ),
            { Error: { VertexId: not null, Cause: not null } } => new(
                $"The vertex is not kept for replay: it is kept for only {KitShelf.Hours} hours, and the program's exception says if it could not be kept at all. Run the job again to get a replay command."
            ),
            _ => null,
        };

    /// <summary>Whether a replay command may still appear for a job that has just failed.</summary>
    public static bool MayChange(RecordedJob job) =>
        job is { KeptVertex: null, Error: { VertexId: not null, Cause.Recurrence: Recurrence.Unknown } }
        && DateTimeOffset.UtcNow - job.Header.Submitted - job.Status.Elapsed < KeepingTime;
}
