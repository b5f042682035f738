using System.Threading.Channels;
using Grpc.Core;

namespace DryadNet.Cluster;

/// <summary>Messages for one stream, from any thread and without waiting. The peer's lease bounds how many can pile up.</summary>
internal sealed class Outbox<T>
{
    private readonly Channel<T> _queue = Channel.CreateUnbounded<T>(new UnboundedChannelOptions { SingleReader = true });

    /// <summary>Does nothing after <see cref="Close"/>.</summary>
    public void Send(T message) => _queue.Writer.TryWrite(message);

    public void Close() => _queue.Writer.TryComplete();

    /// <summary>Writes the messages in order, until the last one after <see cref="Close"/> or until the call ends.</summary>
    public async Task PumpAsync(IAsyncStreamWriter<T> stream, CancellationToken cancellationToken)
    {
        try
        {
            await foreach (T message in _queue.Reader.ReadAllAsync(cancellationToken))
            {
                await stream.WriteAsync(message, cancellationToken);
            }
        }
        catch (Exception exception) when (Calls.HasEnded(exception)) { }
    }
}
