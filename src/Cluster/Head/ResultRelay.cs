using DryadNet.Protocol;
using DryadNet.Scheduling;
using Grpc.Core;

namespace DryadNet.Cluster;

/// <summary>Passes a piece of a result from the worker that holds it to the client, a frame at a time and at the client's pace.</summary>
internal sealed class ResultRelay(ClusterPool pool, JobTable jobs, TimeSpan patience)
{
    public async Task ServeAsync(ResultRequest request, IServerStreamWriter<ChannelFrame> client, CancellationToken call)
    {
        if (jobs.FindRunning(request.JobId) is not { } job)
        {
            return;
        }

        if (request.Damage is not null && job.ResultSource is { } source)
        {
            pool.Loop.Post(new OutputLost(source, request.Damage));
        }

        if (await job.Handle.ReadResultAsync(request.Piece, isUntouched: request.FirstPartition == 0).WaitAsync(call) is not { } piece)
        {
            return;
        }

        job.ResultSource = piece.Location;
        var name = new PieceName(piece.Location.Output, request.FirstPartition, piece.PartitionCount - request.FirstPartition);
        if (name.PartitionCount <= 0)
        {
            await client.WriteAsync(new PieceStart(new ChannelIndex([0])), call);
        }
        else if (await RelayAsync(pool.Find(piece.Location.Worker), name, client, call) is { } reason)
        {
            await client.WriteAsync(new PieceMissing(reason), call);
        }
    }

    /// <summary>Null, or why the worker did not send it all.</summary>
    private async Task<string?> RelayAsync(
        WorkerLink? worker,
        PieceName name,
        IServerStreamWriter<ChannelFrame> client,
        CancellationToken call
    )
    {
        if (worker is null)
        {
            return "its worker is lost";
        }

        using var ending = CancellationTokenSource.CreateLinkedTokenSource(call, worker.Gone);
        try
        {
            using AsyncServerStreamingCall<ChannelFrame> read = worker.Read([name], ending.Token);
            while (await read.ResponseStream.NextAsync(patience) is { } frame)
            {
                await client.WriteAsync(frame, call);
            }

            return null;
        }
        catch (Exception exception) when (exception is RpcException or ObjectDisposedException && !call.IsCancellationRequested)
        {
            return exception is RpcException failed ? worker.Connection.Explain(failed).Message : "its worker is lost";
        }
    }
}
