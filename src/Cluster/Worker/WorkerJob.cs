using DryadNet.Protocol;

namespace DryadNet.Cluster;

/// <summary>
/// What the attempts of one job share on a worker: its blobs, and the broadcast inputs that were fetched for it. Thread-safe.
/// </summary>
internal sealed class WorkerJob : IDisposable
{
    private readonly Lock _gate = new();
    private readonly CancellationTokenSource _forgotten = new();
    private readonly Dictionary<string, Task<LocalPiece?[]>> _broadcasts = [];
    private readonly List<Spool> _spools = [];
    private readonly BlobCache _cache;
    private readonly BlobId[] _blobs;

    public WorkerJob(LearnJob order, BlobCache cache)
    {
        (Order, _cache, _blobs) = (order, cache, order.Package.Blobs());
        cache.Store.Pin(_blobs);
    }

    public LearnJob Order { get; }

    public JobPackage Package => Order.Package;

    /// <summary>Brings here those of the job's blobs that are not.</summary>
    public Task FetchFilesAsync() => _cache.FetchAsync(_blobs);

    /// <summary>Fetches an input once for all attempts, into a spool that lasts as long as the job. A failure is not remembered.</summary>
    public Task<LocalPiece?[]> ShareAsync(string key, Func<Spool> newSpool, Func<Spool, CancellationToken, Task<LocalPiece?[]>> fetch)
    {
        lock (_gate)
        {
            _forgotten.Token.ThrowIfCancellationRequested();
            if (_broadcasts.GetValueOrDefault(key) is null or { IsFaulted: true })
            {
                Spool spool = newSpool();
                _spools.Add(spool);
                _broadcasts[key] = Task.Run(() => fetch(spool, _forgotten.Token));
            }

            return _broadcasts[key];
        }
    }

    public void Dispose()
    {
        lock (_gate)
        {
            _ = _forgotten.CancelAsync();
            _spools.ForEach(spool => spool.Dispose());
            _cache.Store.Unpin(_blobs);
        }
    }
}
