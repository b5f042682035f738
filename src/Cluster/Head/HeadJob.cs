using DryadNet.Coordination;
using DryadNet.Jobs;
using DryadNet.Protocol;

namespace DryadNet.Cluster;

/// <summary>A job that the head runs.</summary>
internal sealed class HeadJob(JobHandle handle, string program)
{
    private readonly DateTimeOffset _submitted = DateTimeOffset.UtcNow;

    public JobHandle Handle => handle;

    /// <summary>Ends once the head has let go of the job's files and moved it to its history.</summary>
    public Task<JobEnd> Ended { get; set; } = null!;

    /// <summary>The copy from which the client was last sent a piece of the result.</summary>
    public OutputLocation? ResultSource { get; set; }

    public JobSummary Describe() =>
        new(handle.Status, program, _submitted, handle.Completion.IsCompleted ? handle.Completion.Result.Error?.Message : null);
}
