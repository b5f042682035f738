using DryadNet.Coordination;
using DryadNet.Jobs;
using DryadNet.Protocol;

namespace DryadNet.Cluster;

/// <summary>A job that the head runs.</summary>
internal sealed class HeadJob(JobHandle handle, string program, JobPlan plan)
{
    private readonly DateTimeOffset _submitted = DateTimeOffset.UtcNow;

    public JobHandle Handle => handle;

    /// <summary>Ends once the head has let go of the job's files and moved it to its history.</summary>
    public Task<JobEnd> Ended { get; set; } = null!;

    /// <summary>The copy from which the client was last sent a piece of the result.</summary>
    public OutputLocation? ResultSource { get; set; }

    public JobSummary Describe()
    {
        JobError? error = handle.Completion.IsCompleted ? handle.Completion.Result.Error : null;
        return new(handle.Status, program, _submitted, error?.Message)
        {
            Name = plan.Name,
            Purpose = plan.Purpose,
            Origin = plan.Description?.Origin,
            Cause = error?.Gist(),
        };
    }
}
