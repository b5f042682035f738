using DryadNet.Coordination;
using DryadNet.Jobs;
using DryadNet.Protocol;

namespace DryadNet.Cluster;

/// <summary>A job that the head runs.</summary>
internal sealed class HeadJob(JobHandle handle, SubmissionRecord submission)
{
    public JobHandle Handle => handle;

    public SubmitRequest Request => submission.Request;

    /// <summary>Ends once the head has let go of the job's files and moved it to its history.</summary>
    public Task<JobEnd> Ended { get; set; } = null!;

    /// <summary>The copy from which the client was last sent a piece of the result.</summary>
    public OutputLocation? ResultSource { get; set; }

    public JobSummary Describe()
    {
        JobError? error = handle.Completion.IsCompleted ? handle.Completion.Result.Error : null;
        return new(handle.Status, Request.Package.Program, submission.Submitted, error?.Message)
        {
            Name = Request.Plan.Name,
            Purpose = Request.Plan.Purpose,
            Origin = Request.Plan.Description?.Origin,
            Cause = error?.Gist(),
        };
    }
}
