using DryadNet.Protocol;
using Microsoft.Extensions.Logging;

namespace DryadNet.Cluster;

/// <summary>What all vertex hosts of a worker have in common.</summary>
internal sealed record HostSettings(
    WorkerArrived Worker,
    string Folder,
    BlobStore Blobs,
    ChannelSettings Channels,
    MemoryGuard Guard,
    ILogger Log
);

/// <summary>A worker's vertex hosts. The attempts of a context share one, which stays warm between jobs. Thread-safe.</summary>
internal sealed class HostPool(HostSettings settings) : IAsyncDisposable
{
    private const int MostIdleHosts = 6;
    private const int SilentLeases = 4;
    private const int TicksPerLease = 4;

    // The host that was used longest ago comes first.
    private readonly List<HostProcess> _hosts = [];
    private int _lastHost;
    private bool _disposed;
    private Timer? _watchdog;

    /// <summary>From now on, kills frozen hosts. Silence is counted in ticks, so a worker that was itself suspended kills none.</summary>
    public void Watch(TimeSpan lease)
    {
        TimeSpan tick = lease / TicksPerLease;
        _watchdog ??= new Timer(
            _ => Array.ForEach(Snapshot(), host => host.CountSilence(SilentLeases * TicksPerLease, tick)),
            null,
            tick,
            tick
        );
    }

    public HostedAttempt Start(LearnJob job, ExecuteAttempt attempt, GrowingOutput? pipe)
    {
        lock (_hosts)
        {
            ObjectDisposedException.ThrowIf(_disposed, this);
            _hosts.RemoveAll(host => host.Exited.IsCompleted);
            foreach (HostProcess warm in attempt.Spec.Alone ? [] : _hosts.Where(host => host.Serves(job)))
            {
                if (warm.TryStart(job, attempt, pipe) is { } started)
                {
                    _hosts.Remove(warm);
                    _hosts.Add(warm);
                    return started;
                }
            }

            foreach (HostProcess idle in _hosts.Where(host => host.IsIdle).SkipLast(MostIdleHosts))
            {
                idle.Retire();
            }

            var fresh = new HostProcess(settings, Path.Combine(settings.Folder, $"{++_lastHost}"), job);
            _hosts.Add(fresh);
            HostedAttempt first = fresh.TryStart(job, attempt, pipe)!;
            fresh.Launch();
            if (attempt.Spec.Alone)
            {
                fresh.Retire();
            }

            return first;
        }
    }

    public void Unload(int job) => Array.ForEach(Snapshot(), host => host.Unload(job));

    public void Close(Guid context) => Array.ForEach(Array.FindAll(Snapshot(), host => host.Context == context), host => host.Retire());

    public async ValueTask DisposeAsync()
    {
        lock (_hosts)
        {
            _disposed = true;
        }

        _watchdog?.Dispose();
        HostProcess[] hosts = Snapshot();
        Array.ForEach(hosts, host => host.Stop());
        await Task.WhenAll(hosts.Select(host => host.Exited));
    }

    private HostProcess[] Snapshot()
    {
        lock (_hosts)
        {
            return [.. _hosts];
        }
    }
}
