using DryadNet.Protocol;

namespace DryadNet.Cluster;

/// <summary>
/// What the attempts of one job share on a worker: its blobs, and the broadcast inputs that were copied here for it. Thread-safe.
/// </summary>
internal sealed class WorkerJob : IDisposable
{
    private readonly Lock _gate = new();
    private readonly CancellationTokenSource _forgotten = new();
    private readonly Dictionary<string, (Task<StoredChannel> Copy, Action<StoredChannel> Free)> _broadcasts = [];
    private readonly BlobCache _cache;
    private readonly BlobId[] _blobs;
    private volatile bool _hasFiles;

    public WorkerJob(LearnJob order, BlobCache cache)
    {
        (Order, _cache, _blobs) = (order, cache, order.Package.Blobs());
        cache.Store.Pin(_blobs);
    }

    public LearnJob Order { get; }

    public JobPackage Package => Order.Package;

    /// <summary>Brings here those of the job's blobs that are not. Once all are, later attempts do not look again.</summary>
    public async Task FetchFilesAsync()
    {
        if (!_hasFiles)
        {
            await _cache.FetchAsync(_blobs);
            _hasFiles = true;
        }
    }

    /// <summary>Has the next attempt look for the blobs again, since one that fails may have found one damaged or missing.</summary>
    public void DoubtFiles() => _hasFiles = false;

    /// <summary>Copies part of a broadcast once for all attempts, and frees it when the job ends. A failure is not remembered.</summary>
    public Task<StoredChannel> ShareAsync(string key, Func<CancellationToken, Task<StoredChannel>> copy, Action<StoredChannel> free)
    {
        lock (_gate)
        {
            _forgotten.Token.ThrowIfCancellationRequested();
            if (_broadcasts.GetValueOrDefault(key).Copy is null or { IsFaulted: true })
            {
                _broadcasts[key] = (copy(_forgotten.Token), free);
            }

            return _broadcasts[key].Copy;
        }
    }

    public void Dispose()
    {
        lock (_gate)
        {
            _ = _forgotten.CancelAsync();
            foreach ((Task<StoredChannel> copy, Action<StoredChannel> free) in _broadcasts.Values)
            {
                _ = copy.ContinueWith(
                    copied => free(copied.Result),
                    CancellationToken.None,
                    TaskContinuationOptions.OnlyOnRanToCompletion,
                    TaskScheduler.Default
                );
            }

            _cache.Store.Unpin(_blobs);
        }
    }
}
