using DryadNet.Jobs;
using DryadNet.Protocol;
using DryadNet.Recording;
using DryadNet.Replaying;
using Grpc.Core;

namespace DryadNet.Cluster;

/// <summary>Copies the inputs of the vertex that a job failed of from the workers into a <see cref="ReplayKit"/>, and serves that.</summary>
/// <param name="pool">The workers.</param>
/// <param name="blobs">Has the job's code and large values.</param>
/// <param name="jobs">Where the jobs' logs are.</param>
internal sealed class ReplayKeeper(ClusterPool pool, BlobStore blobs, LogFolder jobs) : IDisposable
{
    /// <summary>The job's client waits for its error meanwhile.</summary>
    private static readonly TimeSpan CopyTime = TimeSpan.FromSeconds(20);
    private static readonly TimeSpan TrimInterval = TimeSpan.FromMinutes(10);

    private readonly Timer _trimming = new(_ => KitShelf.Trim(jobs.Root), null, TrimInterval, TrimInterval);

    /// <summary>Releases the attempt, and returns the error with how to replay it or why that cannot be done. Never throws.</summary>
    public async Task<JobError> KeepAsync(HeldAttempt attempt, JobPackage package, JobError error)
    {
        try
        {
            string? refusal = package.KitRefusal ?? attempt.Refusal ?? await WriteAsync(attempt.Spec, package);
            return refusal is null ? KitShelf.Kept(error, package.Id) : KitShelf.NotKept(error, refusal);
        }
        catch (Exception exception)
        {
            return KitShelf.NotKept(error, exception.Message);
        }
        finally
        {
            attempt.Release();
            KitShelf.Trim(jobs.Root);
        }
    }

    public async Task ServeAsync(JobName job, IServerStreamWriter<Chunk> chunks, CancellationToken call)
    {
        await using FileStream kit = File.OpenRead(KitShelf.Find(jobs, job.Id) ?? throw Calls.NotFound(KitShelf.NothingKept(job.Id)));
        await chunks.WriteAllAsync(kit);
    }

    public void Dispose() => _trimming.Dispose();

    /// <summary>Null, or why it could not.</summary>
    private async Task<string?> WriteAsync(AttemptSpec attempt, JobPackage package)
    {
        await using var kit = new KitWriter(jobs, package.Id);
        kit.Add(ReplayKit.CodeEntry, Read(package.Code!, kit));
        foreach ((int slot, ShippedValue value) in package.Captures.Index())
        {
            kit.Add(
                ReplayKit.CaptureEntry(slot),
                !value.WithoutCredentials.IsEmpty ? value.WithoutCredentials.Span
                    : value.Blob is { } blob ? Read(blob, kit)
                    : value.Bytes.Span
            );
        }

        using var limit = new CancellationTokenSource(CopyTime);
        try
        {
            foreach (var held in KitWriter.PiecesOf(attempt).GroupBy(piece => piece.Location.Worker))
            {
                await CopyAsync(
                    held.Key,
                    [.. held.Select(piece => new PieceName(piece.Location.Output, piece.First, piece.Count))],
                    kit,
                    limit.Token
                );
            }
        }
        catch (Exception exception) when (exception is PieceLostException or RpcException or ObjectDisposedException)
        {
            return limit.IsCancellationRequested
                ? $"its inputs could not be copied within {CopyTime.TotalSeconds} s."
                : $"one of its inputs is gone ({(exception is PieceLostException ? exception.Message : "its worker is out of reach")}).";
        }

        kit.Finish(
            new KeptProgram
            {
                Version = ReplayKit.Version,
                Vertex = attempt.Vertex,
                Runtime = package.Runtime,
                IsGlobalizationInvariant = package.IsGlobalizationInvariant,
                Files = Array.ConvertAll(package.Files, file => new KeptFile(file.Name, file.Content.Hash, file.IsExecutable)),
            },
            new KeptVertex
            {
                JobId = package.Id,
                Attempt = attempt,
                Settings = package.Settings,
                Surroundings = package.Surroundings.ToArray(),
                Slots = package.Slots,
                SlotMemoryBytes = pool.Capacity().SlotMemoryBytes,
                IsDistributed = true,
                Captures = package.Captures.Length,
                Pieces = [],
            }
        );
        return null;
    }

    private byte[] Read(BlobId blob, KitWriter kit)
    {
        kit.Expect(new FileInfo(blobs.PathOf(blob)).Length);
        return File.ReadAllBytes(blobs.PathOf(blob));
    }

    private async Task CopyAsync(WorkerId holder, PieceName[] pieces, KitWriter kit, CancellationToken limit)
    {
        WorkerLink worker = pool.Find(holder) ?? throw new PieceLostException("its worker is lost");
        using AsyncServerStreamingCall<ChannelFrame> call = worker.Read(pieces, limit);
        var reader = new PieceReceiver(call.ResponseStream, CopyTime);
        foreach (PieceName piece in pieces)
        {
            ChannelIndex index = await reader.StartAsync() ?? throw new PieceLostException("its worker hung up");
            kit.Expect(index.Bytes);
            Action<int> written = kit.StartPiece(piece.Output, piece.FirstPartition, index.Count);
            for (int partition = 0; partition < index.Count; partition++)
            {
                await reader.CopyPartitionAsync(index, partition, bytes => kit.Write(bytes.Span));
                written(partition);
            }
        }
    }
}
