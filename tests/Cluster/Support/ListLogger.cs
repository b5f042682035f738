using System.Collections.Concurrent;
using Microsoft.Extensions.Logging;

namespace DryadNet.Cluster.Tests;

/// <summary>Keeps each line, with its level in front.</summary>
internal sealed class ListLogger(bool throws = false) : ILoggerFactory, ILogger
{
    public ConcurrentQueue<string> Lines { get; } = new();

    public void Log<TState>(
        LogLevel logLevel,
        EventId eventId,
        TState state,
        Exception exception,
        Func<TState, Exception, string> formatter
    )
    {
        Lines.Enqueue($"{logLevel} {formatter(state, exception)}");

        // Not at the first line, so that there are more.
        ObjectDisposedException.ThrowIf(throws && Lines.Count > 1, this);
    }

    public bool IsEnabled(LogLevel logLevel) => true;

    public IDisposable BeginScope<TState>(TState state) => null;

    public ILogger CreateLogger(string categoryName) => this;

    public void AddProvider(ILoggerProvider provider) { }

    public void Dispose() { }
}
