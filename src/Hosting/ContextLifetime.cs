using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Hosting;
using Microsoft.Extensions.Logging;

namespace DryadNet.Hosting;

/// <summary>
/// Opens the context before the host serves, so that a bad setting stops it and the first request finds the compiler loaded. Disposes it
/// after every service has stopped, so that requests in flight get their answers for as long as the host waits for them.
/// </summary>
internal sealed partial class ContextLifetime(IServiceProvider provider, ContextSettings settings) : IHostedLifecycleService
{
    private DryadContext? _context;

    public Task StartingAsync(CancellationToken cancellationToken) => Task.Run(Open, cancellationToken);

    public Task StartAsync(CancellationToken cancellationToken) => Task.CompletedTask;

    public Task StartedAsync(CancellationToken cancellationToken) => Task.CompletedTask;

    public Task StoppingAsync(CancellationToken cancellationToken) => Task.CompletedTask;

    public Task StopAsync(CancellationToken cancellationToken) => Task.CompletedTask;

    // A context that was opened later, once its cluster could be reached, is disposed with the host's container.
    public Task StoppedAsync(CancellationToken cancellationToken) => Task.Run(() => _context?.Dispose(), CancellationToken.None);

    [LoggerMessage(LogLevel.Warning, "The cluster cannot be used yet. Each request that needs it will try again.")]
    private static partial void NotOpened(ILogger logger, Exception error);

    private void Open()
    {
        try
        {
            _context = provider.GetRequiredService<DryadContext>();
        }
        catch (DryadException error) when (settings.IsCluster)
        {
            // A service may well start before its cluster does.
            if (provider.GetService<ILoggerFactory>() is { } loggers)
            {
                NotOpened(loggers.CreateLogger("DryadNet.Hosting"), error);
            }
        }
    }
}
