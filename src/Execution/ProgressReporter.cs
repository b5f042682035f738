using DryadNet.Jobs;
using DryadNet.Watching;

namespace DryadNet.Execution;

/// <summary>Tells the user's listeners of one job, on a thread of its own, since they may be slow or throw.</summary>
/// <param name="progress">Who is told of its figures.</param>
/// <param name="observer">Who is told of its attempts.</param>
/// <param name="figures">The job's latest figures.</param>
/// <param name="ended">The job's end.</param>
/// <param name="abort">Fails the job.</param>
internal sealed class ProgressReporter(
    IProgress<JobStatus>? progress,
    IJobObserver? observer,
    Func<JobStatus> figures,
    Task<JobEnd> ended,
    Action<JobError> abort
)
{
    private static readonly TimeSpan Interval = TimeSpan.FromMilliseconds(100);

    /// <summary>Reports until the job has ended and once more, and then passes the end on.</summary>
    /// <param name="complete">Must not throw.</param>
    public void Start(Action<JobEnd> complete) =>
        EngineThread.Start(
            "DryadNet progress",
            () => complete(ReportUntilEnd()),
            failure =>
            {
                // The thread pool may be unable to start a thread too, so this waits where it is, for a job that it has stopped.
                EngineThread.Shield(() => abort(Unreported(failure)), _ => { });
                complete(ended.GetAwaiter().GetResult());
            },
            keepsAmbientValues: true
        );

    private static JobError Unreported(Exception cause) =>
        new($"The job was stopped because its progress could not be reported: {cause.Message}", null, Failure.From(cause));

    private JobEnd ReportUntilEnd()
    {
        JobError? error = null;
        for (JobStatus status = figures(); status.State <= JobState.Running && error is null; status = figures())
        {
            if ((error = Report(status)) is not null)
            {
                abort(error);
            }

            observer?.CatchUp();
            ended.Wait(Interval);
        }

        JobEnd end = ended.GetAwaiter().GetResult();
        if (error is null)
        {
            // The job's outputs stand, whatever the last report throws.
            _ = Report(end.Status);
        }

        observer?.End(end);
        return end;
    }

    private JobError? Report(JobStatus status)
    {
        try
        {
            progress?.Report(status);
            return null;
        }
        catch (Exception exception)
        {
            return new JobError(
                $"Job {status.Id} was stopped because DryadOptions.Progress threw: {exception.Message}",
                null,
                Failure.From(exception)
            );
        }
    }
}
