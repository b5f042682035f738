using Microsoft.Extensions.Logging;

namespace DryadNet.Vertex;

/// <summary>
/// What a logger of a logging library arrives as, since its providers belong to the client. It has the same category and level, and writes
/// to standard error, which goes to the job's log.
/// </summary>
internal sealed class WorkerLogger(string category, LogLevel least) : ILogger
{
    /// <summary>Null unless the type is <see cref="ILogger"/>, a logger factory, or a logger that one made.</summary>
    public static TypeShape? ShapeOf(Type type) =>
        type.FullName is "Microsoft.Extensions.Logging.ILogger" or "Microsoft.Extensions.Logging.Logger" or "DryadNet.Vertex.WorkerLogger"
        || (type.Namespace is "Serilog.Extensions.Logging" or "NLog.Extensions.Logging" && type.GetInterface(nameof(ILogger)) is not null)
            ? Shape()
        : type.Name.EndsWith("Factory", StringComparison.Ordinal)
        && type.Namespace
            is "Microsoft.Extensions.Logging"
                or "Serilog.Extensions.Logging"
                or "NLog.Extensions.Logging"
                or "DryadNet.Vertex"
        && (type.Name == nameof(ILoggerFactory) || type.GetInterface(nameof(ILoggerFactory)) is not null)
            ? FactoryShape()
        : null;

    public IDisposable? BeginScope<TState>(TState state)
        where TState : notnull => null;

    public bool IsEnabled(LogLevel logLevel) => logLevel >= least && logLevel != LogLevel.None;

    public void Log<TState>(
        LogLevel logLevel,
        EventId eventId,
        TState state,
        Exception? exception,
        Func<TState, Exception?, string> formatter
    )
    {
        if (IsEnabled(logLevel))
        {
            Console.Error.WriteLine($"{logLevel} {category}: {formatter(state, exception)}{(exception is null ? "" : $"\n{exception}")}");
        }
    }

    public override string ToString() => category;

    private static TypeShape Shape() =>
        KnownSurrogates.Mutable<ILogger, (string Category, LogLevel Least)>(
            logger => (CategoryOf(logger), LeastOf(logger)),
            form => new WorkerLogger(form.Category, form.Least)
        );

    private static TypeShape FactoryShape() =>
        KnownSurrogates.Mutable<ILoggerFactory, LogLevel>(factory => LeastOf(factory.CreateLogger("")), least => new Factory(least));

    private static LogLevel LeastOf(ILogger logger) => Enum.GetValues<LogLevel>().FirstOrDefault(logger.IsEnabled, LogLevel.None);

    private static string CategoryOf(ILogger logger) =>
        logger.GetType().GetField("_categoryName", TypeFacts.DeclaredInstance)?.GetValue(logger) as string ?? $"{logger}";

    /// <summary>What a logger factory arrives as. All its loggers have the client's default level.</summary>
    private sealed class Factory(LogLevel least) : ILoggerFactory
    {
        public ILogger CreateLogger(string categoryName) => new WorkerLogger(categoryName, least);

        public void AddProvider(ILoggerProvider provider) =>
            throw new NotSupportedException("A job cannot add a provider to the client's loggers.");

        public void Dispose() { }
    }
}
