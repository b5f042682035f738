using Microsoft.Extensions.Logging;

namespace DryadNet.Cluster;

/// <summary>What the daemons log of themselves. Jobs are told of by their telemetry.</summary>
internal static partial class Log
{
    [LoggerMessage(LogLevel.Information, "Worker {Name} joined from {Url} with {Slots} slots.")]
    public static partial void WorkerJoined(this ILogger logger, string name, string url, int slots);

    [LoggerMessage(LogLevel.Warning, "Worker {Name} is lost: {Reason}.")]
    public static partial void WorkerLost(this ILogger logger, string name, string reason);

    [LoggerMessage(LogLevel.Information, "Worker {Name} handed over what it held, and left.")]
    public static partial void WorkerLeft(this ILogger logger, string name);

    [LoggerMessage(LogLevel.Warning, "The log of job {Id} cannot be written: {Reason}")]
    public static partial void NotRecorded(this ILogger logger, string id, string reason);

    [LoggerMessage(LogLevel.Warning, "Ignoring the note '{Path}' of an unfinished job: {Reason}")]
    public static partial void NoteIgnored(this ILogger logger, string path, string reason);

    [LoggerMessage(LogLevel.Information, "Joined {Head} as {Name}, serving on {Url}.")]
    public static partial void Joined(this ILogger logger, Uri head, string name, string url);

    [LoggerMessage(LogLevel.Warning, "{Reason} Trying again.")]
    public static partial void HeadUnreachable(this ILogger logger, string reason);

    [LoggerMessage(LogLevel.Warning, "Lost the head. Dropping all attempts and outputs, then joining again.")]
    public static partial void HeadLost(this ILogger logger);

    [LoggerMessage(LogLevel.Information, "Handing over to the other workers, for at most {Time}.")]
    public static partial void Draining(this ILogger logger, TimeSpan time);

    [LoggerMessage(LogLevel.Information, "Attempt {Attempt} of job {Job} failed: {Message}")]
    public static partial void AttemptFailed(this ILogger logger, string attempt, string job, string message);

    [LoggerMessage(LogLevel.Debug, "Attempt {Attempt} of job {Job} ended as {Outcome} after {Elapsed}.")]
    public static partial void AttemptEnded(this ILogger logger, string attempt, string job, Jobs.AttemptOutcome outcome, TimeSpan elapsed);

    [LoggerMessage(LogLevel.Warning, "A copy of output {Output} could not be made: {Message}")]
    public static partial void CopyFailed(this ILogger logger, string output, string message);

    [LoggerMessage(LogLevel.Information, "{Line}")]
    public static partial void HostPrinted(this ILogger logger, string line);
}
