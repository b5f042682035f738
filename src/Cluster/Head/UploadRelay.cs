using DryadNet.Jobs;
using DryadNet.Protocol;
using Grpc.Core;

namespace DryadNet.Cluster;

/// <summary>
/// Spreads a client's collection over the workers as it streams in. Each part goes to two of them at once, so that no moment exists
/// at which losing one worker loses the data.
/// </summary>
internal sealed class UploadRelay(ClusterPool pool, SessionTable sessions)
{
    private const int Copies = 2;
    private const long LeastPartBytes = 1 << 20;
    private const long MostPartBytes = 64 << 20;
    private static readonly TimeSpan WorkerWait = TimeSpan.FromMinutes(5);
    private static readonly TimeSpan WorkerPoll = TimeSpan.FromMilliseconds(50);

    private uint _turn;

    public async Task<Empty> ServeAsync(IAsyncStreamReader<UploadFrame> frames, CancellationToken call)
    {
        UploadStart start = await NextAsync<UploadStart>(frames, call);
        Session session = sessions.Get(start.Session);

        // Just after a restart, the first worker to return would get the only copy.
        await pool.Reassembled.WaitAsync(call);
        List<Receiver> everyReceiver = [];
        List<DatasetPart> parts = [];
        try
        {
            foreach (PartitionSize[] partitions in Cut(start.Partitions, pool.Capacity().Slots))
            {
                var output = new OutputId(0, pool.NextNumber());
                Receiver[] receivers = [.. (await ChooseAsync(call)).Select(worker => new Receiver(worker, output, call))];
                everyReceiver.AddRange(receivers);
                for (int ended = 0; ended < partitions.Length;)
                {
                    UploadBytes data = await NextAsync<UploadBytes>(frames, call);
                    ended += data.EndsPartition ? 1 : 0;
                    await Task.WhenAll(receivers.Select(receiver => receiver.SendAsync(data)));
                }

                await Task.WhenAll(receivers.Select(receiver => receiver.FinishAsync()));
                WorkerId[] holders = [.. receivers.Where(receiver => receiver.Error is null).Select(receiver => receiver.Worker.Id)];
                parts.Add(
                    holders.Length > 0
                        ? new DatasetPart(output, holders, partitions)
                        : throw Calls.Aborted($"No worker could store the collection. {receivers[0].Error}")
                );
            }

            // A reply that overtook the client's last write would fail that write.
            await frames.MoveNext(call);
        }
        catch
        {
            everyReceiver.ForEach(receiver => receiver.Discard());
            throw;
        }

        everyReceiver.FindAll(receiver => receiver.Error is not null).ForEach(receiver => receiver.Discard());
        await session.AdoptAsync(start.Dataset, [.. parts]);
        return Empty.Value;
    }

    private static async Task<T> NextAsync<T>(IAsyncStreamReader<UploadFrame> frames, CancellationToken call) =>
        await frames.MoveNext(call) && frames.Current is T frame
            ? frame
            : throw new RpcException(new Status(StatusCode.InvalidArgument, "The upload is incomplete."));

    private static IEnumerable<PartitionSize[]> Cut(PartitionSize[] partitions, int slots)
    {
        long partBytes = Math.Clamp(partitions.Sum(partition => partition.Bytes) / slots, LeastPartBytes, MostPartBytes);
        for (int first = 0, end = 0; first < partitions.Length; first = end)
        {
            for (long bytes = 0; end < partitions.Length && bytes < partBytes; end++)
            {
                bytes += partitions[end].Bytes;
            }

            yield return partitions[first..end];
        }
    }

    private async Task<WorkerLink[]> ChooseAsync(CancellationToken call)
    {
        for (TimeSpan waited = TimeSpan.Zero; waited < WorkerWait; waited += WorkerPoll)
        {
            if (Array.FindAll(pool.Workers(), worker => !worker.IsDraining) is { Length: > 0 } usable)
            {
                int first = (int)(Interlocked.Increment(ref _turn) % usable.Length);
                return [.. Enumerable.Range(first, Math.Min(Copies, usable.Length)).Select(index => usable[index % usable.Length])];
            }

            await Task.Delay(WorkerPoll, call);
        }

        throw Calls.NotFound("The cluster has had no worker for five minutes. Start one with `dryad worker`.");
    }

    /// <summary>One worker's copy of one part. After its first failure it takes no more.</summary>
    private sealed class Receiver(WorkerLink worker, OutputId output, CancellationToken call)
    {
        private AsyncClientStreamingCall<StoreFrame, Empty>? _store;

        public WorkerLink Worker => worker;

        public string? Error { get; private set; }

        public Task SendAsync(UploadBytes data) =>
            TryAsync(store => store.RequestStream.WriteAsync(new StoreFrame(worker.Arrival.Peer.Membership, output, data), call));

        public Task FinishAsync() =>
            TryAsync(async store =>
            {
                await store.RequestStream.CompleteAsync();
                await store.ResponseAsync;
                store.Dispose();
            });

        public void Discard()
        {
            _store?.Dispose();
            worker.Orders.Send(new DeleteOutput(output));
        }

        private async Task TryAsync(Func<AsyncClientStreamingCall<StoreFrame, Empty>, Task> step)
        {
            try
            {
                if (Error is null)
                {
                    await step(_store ??= worker.Connection.Write(WorkerMethods.Store, worker.Gone));
                }
            }
            catch (Exception exception) when (Calls.HasEnded(exception))
            {
                Error = exception is RpcException failed
                    ? worker.Connection.Explain(failed).Message
                    : $"Worker {worker.Arrival.Name} is lost.";
            }
        }
    }
}
