using System.Buffers;
using DryadNet.Jobs;
using DryadNet.Protocol;
using Grpc.Core;
using Microsoft.Win32.SafeHandles;

namespace DryadNet.Cluster;

/// <summary>Serves a worker's outputs and takes in uploads. HTTP/2's flow control holds a sender to its receiver's pace.</summary>
/// <param name="outputsOf">The outputs of a membership, or null if it is not the current one.</param>
internal sealed class ChannelServer(Func<Guid, OutputFiles?> outputsOf)
{
    public void Map(RpcRoutes routes)
    {
        routes.Download(WorkerMethods.Read, ReadAsync);
        routes.Download(WorkerMethods.ReadSegments, ReadSegmentsAsync);
        routes.Upload(WorkerMethods.Store, StoreAsync);
    }

    private async Task ReadSegmentsAsync(SegmentRequest request, IServerStreamWriter<SegmentFrame> frames, CancellationToken call)
    {
        using var sender = new SegmentSender(outputsOf(request.Membership), bytes => frames.WriteAsync(new SegmentFrame(bytes), call));
        await sender.SendAsync(request, call);
    }

    private async Task ReadAsync(ReadRequest request, IServerStreamWriter<ChannelFrame> frames, CancellationToken call)
    {
        byte[] buffer = ArrayPool<byte>.Shared.Rent(Chunk.MaxBytes);
        try
        {
            foreach (PieceName piece in request.Pieces)
            {
                OutputFile? file = outputsOf(request.Membership)?.Find(piece);
                if ((file is null ? "its worker no longer has it" : await SendAsync(file, frames, buffer, call)) is { } reason)
                {
                    await frames.WriteAsync(new PieceMissing(reason), call);
                    return;
                }
            }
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
        string path = outputs.NewPath(output);
        try
        {
            using var writer = new ChannelFileWriter(path);
            do
            {
                writer.Write(frames.Current.Data.Bytes.Span);
                if (frames.Current.Data.EndsPartition)
                {
                    writer.EndPartition();
                }
            } while (await frames.MoveNext(call));

            outputs.Add(output, new OutputFile(path, writer.Finish()));
            return Empty.Value;
        }
        catch (Exception exception)
        {
            PrivateFiles.Remove(path);
            throw Calls.Aborted(ScratchErrors.CannotWrite(outputs.Folder, exception).Message);
        }
    }

    /// <summary>Null, or why the file could not be read.</summary>
    private static async Task<string?> SendAsync(
        OutputFile file,
        IServerStreamWriter<ChannelFrame> frames,
        byte[] buffer,
        CancellationToken call
    )
    {
        await frames.WriteAsync(new PieceStart(file.Index), call);
        if (file.Index.Bytes == 0)
        {
            return null;
        }

        try
        {
            using SafeFileHandle handle = File.OpenHandle(file.Path, share: FileShare.ReadWrite | FileShare.Delete);
            for (long offset = file.Index.Offsets[0], end = file.Index.Offsets[^1]; offset < end;)
            {
                int count = RandomAccess.Read(handle, buffer.AsSpan(0, (int)Math.Min(end - offset, Chunk.MaxBytes)), offset);
                if (count == 0)
                {
                    return "its file is cut short";
                }

                await frames.WriteAsync(new PieceBytes(buffer.AsMemory(0, count)), call);
                offset += count;
            }

            return null;
        }
        catch (Exception exception) when (exception is IOException or UnauthorizedAccessException && !call.IsCancellationRequested)
        {
            return $"its file cannot be read ({exception.Message})";
        }
    }
}
