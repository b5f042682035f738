using DryadNet.Recording;
using Microsoft.Extensions.Logging;

namespace DryadNet.Execution;

/// <summary>Opens the logs of a local context's jobs.</summary>
internal sealed partial class LocalLogs(DryadOptions options)
{
    public LogFolder? Folder { get; } =
        !options.RecordJobs ? null
        : options.JobsDirectory is { } chosen ? new LogFolder(chosen)
        : LogFolder.ForUser();

    /// <summary>Null if the job is not to be recorded.</summary>
    public LogWriter? Start(JobSubmission job) =>
        Folder is not null && job.Describe is { } describe
            ? Recorder.Start(Folder, job.Id, AppDomain.CurrentDomain.FriendlyName, job.Plan, describe, Report)
            : null;

    [LoggerMessage(LogLevel.Warning, "A job's log cannot be written in '{Folder}': {Reason} Name another folder in DRYADNET_JOBS.")]
    private static partial void NotRecorded(ILogger logger, string folder, string reason);

    private void Report(Exception exception)
    {
        try
        {
            if (options.LoggerFactory is { } logs)
            {
                NotRecorded(logs.CreateLogger("DryadNet.Recorder"), Folder!.Root, exception.Message);
            }
        }
        catch (Exception)
        {
            // The program may have closed its loggers by now, and no fault of theirs may stop the recorder.
        }
    }
}
