using Microsoft.Extensions.Logging;

namespace DryadNet.Vertex;

/// <summary>
/// What a logger of a logging library arrives as, since its providers belong to the client. It has the same category and level, and writes
/// to standard error, which goes to the job's log.
/// </summary>
internal sealed class WorkerLogger(string category, LogLevel least) : ILogger
{
    /// <summary>Null unless the type is <see cref="ILogger"/> or a logger that a logger factory made.</summary>
    public static TypeShape? ShapeOf(Type type) =>
        type.FullName is "Microsoft.Extensions.Logging.ILogger" or "Microsoft.Extensions.Logging.Logger" or "DryadNet.Vertex.WorkerLogger"
        || (type.Namespace is "Serilog.Extensions.Logging" or "NLog.Extensions.Logging" && type.GetInterface(nameof(ILogger)) is not null)
            ? Shape()
            : null;

    public IDisposable? BeginScope<TState>(TState state)
        where TState : notnull => null;

    public bool IsEnabled(LogLevel logLevel) => logLevel >= least && logLevel != LogLevel.None;

    public void Log<TState>(LogLevel logLevel, EventId eventId, TState state, Exception? exception, Func<TState, Exception?, string> formatter)
    {
        if (IsEnabled(logLevel))
        {
            Console.Error.WriteLine($"{logLevel} {category}: {formatter(state, exception)}{(exception is null ? "" : $"\n{exception}")}");
        }
    }

    public override string ToString() => category;

    private static TypeShape Shape() =>
        KnownSurrogates.Mutable<ILogger, (string Category, LogLevel Least)>(
            logger => (CategoryOf(logger), Enum.GetValues<LogLevel>().FirstOrDefault(logger.IsEnabled, LogLevel.None)),
            form => new WorkerLogger(form.Category, form.Least)
        );

    private static string CategoryOf(ILogger logger) =>
        logger.GetType().GetField("_categoryName", TypeFacts.DeclaredInstance)?.GetValue(logger) as string ?? $"{logger}";
}
