using DryadNet.Protocol;

namespace DryadNet.Cluster;

/// <summary>What the attempts of one job share on a worker: its blobs, and the broadcast inputs that were fetched for it. Thread-safe.</summary>
internal sealed class WorkerJob(LearnJob order, BlobCache blobs) : IDisposable
{
    private readonly Lock _gate = new();
    private readonly CancellationTokenSource _forgotten = new();
    private readonly Dictionary<string, Task<LocalPiece?[]>> _broadcasts = [];
    private readonly List<Spool> _spools = [];
    private readonly BlobId[] _blobs = order.Package.Blobs();
    private Task? _files;

    public LearnJob Order => order;

    public JobPackage Package => order.Package;

    /// <summary>Brings the job's blobs here and keeps them until the job is forgotten. A failure is not remembered.</summary>
    public Task FetchFilesAsync()
    {
        lock (_gate)
        {
            _forgotten.Token.ThrowIfCancellationRequested();
            return _files = _files is null or { IsFaulted: true } ? blobs.PinAsync(_blobs) : _files;
        }
    }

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
            _files?.ContinueWith(_ => blobs.Unpin(_blobs), CancellationToken.None, TaskContinuationOptions.OnlyOnRanToCompletion, TaskScheduler.Default);
        }
    }
}
