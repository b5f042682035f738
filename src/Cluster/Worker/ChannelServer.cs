using System.Buffers;
using DryadNet.Jobs;
using DryadNet.Protocol;
using Grpc.Core;

namespace DryadNet.Cluster;

/// <summary>Serves a worker's outputs to the head, and takes in the uploads that it relays. HTTP/2's flow control holds a sender to its receiver's pace.</summary>
/// <param name="outputsOf">The outputs of a membership, or null if it is not the current one.</param>
internal sealed class ChannelServer(Func<Guid, WorkerOutputs?> outputsOf)
{
    public void Map(RpcRoutes routes)
    {
        routes.Download(WorkerMethods.Read, ReadAsync);
        routes.Upload(WorkerMethods.Store, StoreAsync);
    }

    private async Task ReadAsync(ReadRequest request, IServerStreamWriter<ChannelFrame> frames, CancellationToken call)
    {
        WorkerOutputs? outputs = outputsOf(request.Membership);
        using var stored = new StoredReader();
        byte[] buffer = ArrayPool<byte>.Shared.Rent(Chunk.MaxBytes);
        try
        {
            foreach (PieceName piece in request.Pieces)
            {
                StoredChannel channel =
                    outputs?.Find(piece.Output)?.Slice(piece.FirstPartition, piece.PartitionCount) ?? throw PieceLostException.Gone();
                await frames.WriteAsync(new PieceStart(new ChannelIndex(channel.Offsets)), call);
                for (long offset = channel.Offsets[0], end = channel.Offsets[^1]; offset < end;)
                {
                    int count = stored.Read(outputs.Memory, channel, offset, buffer.AsSpan(0, (int)Math.Min(end - offset, Chunk.MaxBytes)));
                    await frames.WriteAsync(new PieceBytes(buffer.AsMemory(0, count)), call);
                    offset += count;
                }
            }
        }
        catch (PieceLostException lost)
        {
            await frames.WriteAsync(new PieceMissing(lost.Message), call);
        }
        finally
        {
            ArrayPool<byte>.Shared.Return(buffer);
        }
    }

    private async Task<Empty> StoreAsync(IAsyncStreamReader<StoreFrame> frames, CancellationToken call)
    {
        if (!await frames.MoveNext(call) || outputsOf(frames.Current.Membership) is not { } outputs)
        {
            throw Calls.Aborted("The worker has left the cluster.");
        }

        OutputId output = frames.Current.Output;
        ChannelSpace space = outputs.NewSpace(output);
        try
        {
            using var writer = new ChannelWriter(outputs.Memory, space);
            do
            {
                writer.Write(frames.Current.Data.Bytes.Span);
                if (frames.Current.Data.EndsPartition)
                {
                    writer.EndPartition();
                }
            } while (await frames.MoveNext(call));

            outputs.Add(output, writer.Finish());
            return Empty.Value;
        }
        catch (Exception exception)
        {
            outputs.Free(space);
            throw Calls.Aborted(exception.Message);
        }
    }
}
