using DryadNet.Protocol;
using Grpc.Core;

namespace DryadNet.Cluster;

/// <summary>A worker's blobs. What it lacks it gets from the head, once, however many jobs ask at the same time. Thread-safe.</summary>
internal sealed class BlobCache(BlobStore store, Connection head, CancellationToken ended)
{
    private const int DownloadsAtOnce = 4;

    private readonly Dictionary<BlobId, Task> _downloads = [];

    public async Task PinAsync(BlobId[] ids)
    {
        while (store.Pin(ids) is { Length: > 0 } missing)
        {
            await Parallel.ForEachAsync(missing, new ParallelOptions { MaxDegreeOfParallelism = DownloadsAtOnce, CancellationToken = ended }, (id, _) => new ValueTask(Download(id)));
        }
    }

    public void Unpin(BlobId[] ids) => store.Unpin(ids);

    private Task Download(BlobId id)
    {
        lock (_downloads)
        {
            return _downloads.GetValueOrDefault(id) ?? (store.Contains(id) ? Task.CompletedTask : _downloads[id] = Task.Run(() => DownloadAsync(id), CancellationToken.None));
        }
    }

    private async Task DownloadAsync(BlobId id)
    {
        try
        {
            using AsyncServerStreamingCall<Chunk> call = head.Read(HeadMethods.GetBlob, id, ended);
            if (await store.AddAsync(call.ResponseStream.ReadAllAsync(ended)) != id)
            {
                throw new DryadException($"The head's copy of a shipped file, {id.Hash}, is damaged. Stop the head and delete the folder 'blobs' in its state folder.");
            }
        }
        catch (RpcException exception)
        {
            throw head.Explain(exception);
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
}
