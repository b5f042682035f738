using DryadNet.Jobs;
using DryadNet.Protocol;
using DryadNet.Vertex;
using Grpc.Core;

namespace DryadNet.Remote;

/// <summary>
/// Streams a collection's partitions to the head, which passes them on to the workers. A write waits for them to keep up. If the
/// head restarts meanwhile, the collection is sent again from its start.
/// </summary>
internal sealed class UploadStream(IClientStreamWriter<UploadFrame> frames) : WriteOnlyStream
{
    private const int MostTries = 3;

    private readonly byte[] _buffer = new byte[Chunk.MaxBytes];
    private int _buffered;

    public static DatasetId Send(
        RemoteSession session,
        VertexOutput partitions,
        ChannelCompression compression,
        CancellationToken cancellationToken
    )
    {
        using var stop = CancellationTokenSource.CreateLinkedTokenSource(session.Ended, cancellationToken);
        for (int tries = 1; ;)
        {
            var dataset = DatasetId.New();
            HeadLink? link = null;
            try
            {
                link = session.LinkAsync(stop.Token).GetAwaiter().GetResult();
                using AsyncClientStreamingCall<UploadFrame, Empty> call = link.Head.Write(HeadMethods.Upload, stop.Token);
                call.RequestStream.WriteAsync(new UploadStart(session.Id, dataset, partitions.Sizes), stop.Token).GetAwaiter().GetResult();
                using var stream = new UploadStream(call.RequestStream);
                foreach (RowStore? rows in partitions.Partitions)
                {
                    rows?.WriteBlocks(stream, compression);
                    stream.Send(endsPartition: true);
                }

                call.RequestStream.CompleteAsync().GetAwaiter().GetResult();
                call.ResponseAsync.GetAwaiter().GetResult();
                return dataset;
            }
            catch (RpcException exception) when (exception.StatusCode == StatusCode.Aborted && tries++ < MostTries)
            {
                // Both workers that were receiving a part failed, and the head has dropped the rest.
            }
            catch (Exception exception) when (exception is RpcException || Connection.IsBreak(exception))
            {
                // The head may have taken all of it before the call failed.
                session.Tell(HeadMethods.Free, new FreeRequest(session.Id, dataset));
                cancellationToken.ThrowIfCancellationRequested();
                if (stop.IsCancellationRequested || !Connection.IsBreak(exception))
                {
                    throw session.Explain(exception);
                }

                link?.Break();
            }
        }
    }

    public override void Write(ReadOnlySpan<byte> buffer)
    {
        while (!buffer.IsEmpty)
        {
            if (_buffered == _buffer.Length)
            {
                Send(endsPartition: false);
            }

            int count = Math.Min(buffer.Length, _buffer.Length - _buffered);
            buffer[..count].CopyTo(_buffer.AsSpan(_buffered));
            buffer = buffer[count..];
            _buffered += count;
        }
    }

    private void Send(bool endsPartition)
    {
        frames.WriteAsync(new UploadBytes(_buffer.AsMemory(0, _buffered), endsPartition)).GetAwaiter().GetResult();
        _buffered = 0;
    }
}
