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

    [LoggerMessage(LogLevel.Warning, "Dropping '{Path}'. {Reason}")]
    public static partial void StateDropped(this ILogger logger, string path, string reason);

    [LoggerMessage(LogLevel.Error, "The journal '{Path}' cannot be written, so what it describes may not survive a restart: {Reason}")]
    public static partial void JournalNotWritten(this ILogger logger, string path, string reason);

    [LoggerMessage(LogLevel.Information, "Resuming {Jobs} jobs and {Sessions} sessions from the journal, and expecting {Workers} workers.")]
    public static partial void Resuming(this ILogger logger, int jobs, int sessions, int workers);

    [LoggerMessage(LogLevel.Information, "Worker {Name} is back, with {Outputs} outputs and {Attempts} running attempts.")]
    public static partial void WorkerIsBack(this ILogger logger, string name, int outputs, int attempts);

    [LoggerMessage(LogLevel.Information, "Joined {Head} as {Name}, serving on {Url}.")]
    public static partial void Joined(this ILogger logger, Uri head, string name, string url);

    [LoggerMessage(LogLevel.Warning, "{Reason} Trying again.")]
    public static partial void HeadUnreachable(this ILogger logger, string reason);

    [LoggerMessage(LogLevel.Warning, "The head is away. Keeping all attempts and outputs for up to {Time}.")]
    public static partial void HeadAway(this ILogger logger, TimeSpan time);

    [LoggerMessage(LogLevel.Warning, "{Reason} Dropping all attempts and outputs, then joining again.")]
    public static partial void MembershipEnded(this ILogger logger, string reason);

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
