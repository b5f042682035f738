using System.Buffers.Binary;
using System.Net.Sockets;
using DryadNet.Jobs;
using DryadNet.Protocol;

namespace DryadNet.Cluster;

/// <summary>
/// Streams inputs to this worker's vertex hosts, which have no token to ask a peer themselves. A host connects to a private socket for
/// each stream, and sends one <see cref="SegmentRequest"/>. Nothing is stored on the way: a full socket holds up the peer. Thread-safe.
/// </summary>
internal sealed class InputRelay(WorkerId self, OutputFiles outputs, Peers peers) : IDisposable
{
    private const int SocketBufferBytes = 1 << 20;
    private const int AcceptRetryMilliseconds = 100;

    private readonly Lock _gate = new();
    private LockedFolder? _folder;
    private LocalListener? _listener;
    private bool _disposed;

    /// <summary>Starts listening if it does not, and returns the socket's address.</summary>
    public string Open()
    {
        lock (_gate)
        {
            ObjectDisposedException.ThrowIf(_disposed, this);

            if (_listener is not { IsReachable: true })
            {
                Close();

                // The path of a socket is limited to about 100 bytes, which a scratch folder may exceed.
                _folder = LockedFolder.CreateTemporary(Path.GetTempPath(), "dryad-");
                _listener = LocalListener.Open(Path.Combine(_folder.Path, "in"));
                _ = AcceptAsync(_listener);
            }

            return _listener.Address;
        }
    }

    public void Dispose()
    {
        lock (_gate)
        {
            _disposed = true;
            Close();
        }
    }

    private static async Task CancelOnHangUpAsync(Stream host, CancellationTokenSource ended)
    {
        await ((Task)host.ReadAsync(new byte[1], ended.Token).AsTask()).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
        await ended.CancelAsync();
    }

    private void Close()
    {
        _listener?.Dispose();
        _folder?.Dispose();
    }

    private async Task AcceptAsync(LocalListener listener)
    {
        while (true)
        {
            try
            {
                Socket socket = await listener.Socket.AcceptAsync();
                _ = Task.Run(() => ServeAsync(listener, socket));
            }
            catch (SocketException)
            {
                // Running attempts have this socket's address, and a shortage of file descriptors may pass.
                await Task.Delay(AcceptRetryMilliseconds);
            }
            catch (ObjectDisposedException)
            {
                return;
            }
        }
    }

    private async Task ServeAsync(LocalListener listener, Socket socket)
    {
        if (!await listener.AdmitsAsync(socket))
        {
            return;
        }

        await using var host = new NetworkStream(socket, ownsSocket: true);
        using var ended = new CancellationTokenSource();
        Task watching = Task.CompletedTask;
        try
        {
            socket.SendBufferSize = SocketBufferBytes;
            byte[] length = new byte[sizeof(int)];
            await host.ReadExactlyAsync(length);
            byte[] request = new byte[BinaryPrimitives.ReadInt32LittleEndian(length)];
            await host.ReadExactlyAsync(request);
            watching = CancelOnHangUpAsync(host, ended);
            await RelayAsync(WireFormat.Read<SegmentRequest>(request), frame => host.WriteAsync(frame).AsTask(), ended.Token);
        }
        catch (Exception exception) when (exception is SocketException || Calls.HasEnded(exception))
        {
            // The attempt wants no more, or its host has died.
        }
        finally
        {
            await ended.CancelAsync();
            await watching;
        }
    }

    private async Task RelayAsync(SegmentRequest request, Func<ReadOnlyMemory<byte>, Task> send, CancellationToken cancellationToken)
    {
        if (request.Worker == self)
        {
            using var sender = new SegmentSender(outputs, send);
            await sender.SendAsync(request, cancellationToken);
        }
        else if (await peers.StreamAsync(request, send, cancellationToken) is { } reason)
        {
            await send(SegmentSender.Refusal(reason));
        }
    }
}
