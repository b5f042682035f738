using Microsoft.Extensions.Logging;

namespace DryadNet.Cluster;

/// <summary>What the daemons log of submitted programs. Arguments and output are left out, since they may hold secrets.</summary>
internal static partial class ProgramLog
{
    [LoggerMessage(LogLevel.Information, "Program {Id} ({Assembly}) runs on {Worker}.")]
    public static partial void ProgramAssigned(this ILogger logger, string id, string assembly, string worker);

    [LoggerMessage(LogLevel.Information, "Program {Id} has ended. {Outcome}")]
    public static partial void ProgramEnded(this ILogger logger, string id, string outcome);

    [LoggerMessage(LogLevel.Warning, "Ignoring the program in '{Path}': {Reason}")]
    public static partial void ProgramIgnored(this ILogger logger, string path, string reason);

    [LoggerMessage(LogLevel.Warning, "The state of a program cannot be stored: {Reason}")]
    public static partial void ProgramsNotStored(this ILogger logger, string reason);

    [LoggerMessage(LogLevel.Information, "Waiting for {Count} submitted programs to end, until the drain time is over.")]
    public static partial void AwaitingPrograms(this ILogger logger, int count);
}
