using Microsoft.Extensions.Logging;

namespace DryadNet.Remote;

/// <summary>What a context logs of its connection to the head.</summary>
internal static partial class SessionLog
{
    [LoggerMessage(LogLevel.Information, "Connected to the head at {Head}, which offers {Slots} slots.")]
    public static partial void Connected(this ILogger logger, Uri head, int slots);

    [LoggerMessage(LogLevel.Warning, "The head at {Head} is away. Waiting up to {Time} for it to restart.")]
    public static partial void Waiting(this ILogger logger, Uri head, TimeSpan time);

    [LoggerMessage(
        LogLevel.Warning,
        "The connection to the head at {Head} was lost, and with it the running jobs and materialized tables."
    )]
    public static partial void Lost(this ILogger logger, Uri head);
}
