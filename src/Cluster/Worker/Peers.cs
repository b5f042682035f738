using System.Collections.Concurrent;
using DryadNet.Jobs;
using DryadNet.Protocol;
using Grpc.Core;

namespace DryadNet.Cluster;

/// <summary>Reads from the other workers. Forgetting one ends the transfers from it at once. Thread-safe.</summary>
/// <param name="token">The cluster's secret.</param>
/// <param name="patience">How long a peer may stay silent.</param>
internal sealed class Peers(ClusterToken token, TimeSpan patience) : IDisposable
{
    private readonly ConcurrentDictionary<WorkerId, (Peer Peer, Connection Connection)> _peers = new();

    public void Add(WorkerId worker, Peer peer) => _peers[worker] = (peer, new Connection(ServerAddress.OfWorker(peer, token)));

    public void Remove(WorkerId worker)
    {
        if (_peers.TryRemove(worker, out var known))
        {
            known.Connection.Dispose();
        }
    }

    /// <summary>Fetches pieces of one worker into the spool over one stream, and tells where each has landed.</summary>
    /// <exception cref="ChannelLostException">A piece is missing, damaged or out of reach.</exception>
    public async Task FetchAsync(
        WorkerId worker,
        PieceName[] pieces,
        Spool spool,
        Action<int, ChannelIndex> landed,
        CancellationToken cancellationToken
    )
    {
        Connection? connection = null;
        int next = 0;
        try
        {
            (Peer peer, connection) = Find(worker);
            using AsyncServerStreamingCall<ChannelFrame> call = connection.Read(
                WorkerMethods.Read,
                new ReadRequest(peer.Membership, pieces),
                cancellationToken
            );
            var reader = new PieceReceiver(call.ResponseStream, patience);
            for (; next < pieces.Length; next++)
            {
                ChannelIndex index = await reader.StartAsync() ?? throw new PieceLostException("its worker hung up");
                using Spool.Region region = spool.Reserve(index.Bytes);
                Action<ReadOnlyMemory<byte>> write = region.Write;
                for (int partition = 0; partition < index.Count; partition++)
                {
                    await reader.CopyPartitionAsync(index, partition, write);
                }

                region.Flush();
                landed(next, index.MovedTo(region.Start));
            }

            // Seeing the end lets the stream close without a reset, and spares the peer an exception.
            next--;
            await reader.StartAsync();
        }
        catch (Exception exception)
            when (exception is PieceLostException or RpcException or ObjectDisposedException && !cancellationToken.IsCancellationRequested)
        {
            throw new ChannelLostException(
                new OutputLocation(pieces[next].Output, worker),
                $"Output {pieces[next].Output} could not be fetched: {Reason(exception, worker, connection)}.",
                exception
            );
        }
    }

    /// <summary>Passes on a peer's answer, and asks for a frame only once the last was taken. Null, or why it broke off.</summary>
    public async Task<string?> StreamAsync(
        SegmentRequest request,
        Func<ReadOnlyMemory<byte>, Task> take,
        CancellationToken cancellationToken
    )
    {
        Connection? connection = null;
        try
        {
            (Peer peer, connection) = Find(request.Worker);
            using AsyncServerStreamingCall<SegmentFrame> call = connection.Read(
                WorkerMethods.ReadSegments,
                request with
                {
                    Membership = peer.Membership,
                },
                cancellationToken
            );
            while (await call.ResponseStream.NextAsync(patience) is { } frame)
            {
                using (frame)
                {
                    await take(frame.Bytes);
                }
            }

            return null;
        }
        catch (Exception exception)
            when (exception is PieceLostException or RpcException or ObjectDisposedException && !cancellationToken.IsCancellationRequested)
        {
            return Reason(exception, request.Worker, connection);
        }
    }

    public void Dispose() => Array.ForEach([.. _peers.Keys], Remove);

    private (Peer Peer, Connection Connection) Find(WorkerId worker) =>
        _peers.TryGetValue(worker, out var known) ? known : throw new PieceLostException("its worker is lost");

    private string Reason(Exception exception, WorkerId worker, Connection? connection) =>
        exception switch
        {
            PieceLostException => exception.Message,
            RpcException failed when _peers.ContainsKey(worker) => connection!.Explain(failed).Message.TrimEnd('.'),
            _ => "its worker is lost",
        };
}
