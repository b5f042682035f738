using DryadNet.Protocol;
using Grpc.Core;

namespace DryadNet.Cluster;

/// <summary>
/// A worker's blobs. What it lacks it gets from the head, once, however many jobs ask at the same time. A download waits for a head
/// that is away. Thread-safe.
/// </summary>
internal sealed class BlobCache(BlobStore store, Func<Connection> head, CancellationToken ended)
{
    private const int DownloadsAtOnce = 4;
    private static readonly TimeSpan RetryInterval = TimeSpan.FromMilliseconds(250);

    private readonly Dictionary<BlobId, Task> _downloads = [];

    public BlobStore Store => store;

    public Task FetchAsync(BlobId[] ids) =>
        Parallel.ForEachAsync(
            store.Missing(ids),
            new ParallelOptions { MaxDegreeOfParallelism = DownloadsAtOnce, CancellationToken = ended },
            (id, _) => new ValueTask(Download(id))
        );

    private Task Download(BlobId id)
    {
        lock (_downloads)
        {
            return _downloads.GetValueOrDefault(id)
                ?? (store.Missing([id]) is [] ? Task.CompletedTask : _downloads[id] = Task.Run(() => DownloadAsync(id)));
        }
    }

    private async Task DownloadAsync(BlobId id)
    {
        try
        {
            while (!await TryDownloadAsync(id))
            {
                await Task.Delay(RetryInterval, ended);
            }
        }
        catch (RpcException exception)
        {
            throw head().Explain(exception);
        }
        catch (Exception exception) when (exception is IOException or UnauthorizedAccessException)
        {
            throw ScratchErrors.CannotWrite(store.Folder, exception);
        }
        finally
        {
            lock (_downloads)
            {
                _downloads.Remove(id);
            }
        }
    }

    private async Task<bool> TryDownloadAsync(BlobId id)
    {
        try
        {
            using AsyncServerStreamingCall<Chunk> call = head().Read(HeadMethods.GetBlob, id, ended);
            await store.AddAsync(call.ResponseStream.ReadAllAsync(ended));
            return true;
        }
        catch (Exception exception) when (Connection.IsBreak(exception))
        {
            return false;
        }
    }
}
