using DryadNet.Jobs;
using DryadNet.Vertex;

namespace DryadNet.Execution;

internal interface IRunningJob
{
    JobStatus Status { get; }

    /// <summary>Ends, without throwing, once no attempt runs and all but the job's dataset is freed.</summary>
    Task<JobOutcome> Completion { get; }

    void Cancel();

    /// <summary>
    /// The rows of the result stage in order, as its vertices finish; a segment is good until the enumerator moves on. The job runs
    /// only a bounded way ahead of the reader, and ends when the reader has passed the last segment. If the job fails or is cancelled
    /// the sequence just ends, and <see cref="Completion"/> says why. Disposing the enumerator early cancels the job.
    /// </summary>
    IEnumerable<RowSegment> Results(CancellationToken cancellationToken);
}

/// <param name="Status">The final figures.</param>
/// <param name="Error">Set if the job failed.</param>
/// <param name="Dataset">The partitions of the dataset that the job materialized, if any.</param>
internal sealed record JobOutcome(JobStatus Status, DryadJobException? Error, PartitionSize[]? Dataset)
{
    /// <summary>It does not throw, since it is called on the engine's threads.</summary>
    public static JobOutcome Of(string jobId, JobEnd end)
    {
        try
        {
            return new(end.Status, end.Error?.ToException(jobId), end.Dataset);
        }
        catch (Exception)
        {
            // A process that has run out of files or memory may be unable to load what rebuilds the cause. The message tells it.
            JobError error = end.Error!;
            return new(end.Status, new DryadJobException(error.Message, jobId, error.VertexId, error.Cause?.Original), end.Dataset);
        }
    }

    /// <summary>This outcome if the job succeeded. Otherwise it throws the job's error, or that the job was cancelled.</summary>
    public JobOutcome OrThrow(CancellationToken cancellationToken) =>
        Error is not null ? throw Error
        : Status.State == JobState.Canceled ? throw new OperationCanceledException($"Job {Status.Id} was cancelled.", cancellationToken)
        : this;
}
