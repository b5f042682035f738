using System.Buffers.Binary;
using System.Net;
using System.Net.Security;
using System.Net.Sockets;
using System.Security.Authentication;

namespace DryadNet.Protocol;

/// <summary>
/// A connection on which a worker answers one <see cref="SegmentRequest"/> after another. It goes to the worker's gRPC port, and
/// <see cref="Greeting"/> tells the two protocols apart. Calls block, since the user's code may exhaust a vertex host's thread pool.
/// </summary>
internal sealed class PeerConnection(Peer peer, int windowBytes) : IDisposable
{
    private const int ReadBufferBytes = 16 << 10;
    private static readonly TimeSpan ConnectTime = TimeSpan.FromSeconds(8);

    private readonly Lock _gate = new();
    private Socket? _socket;
    private Stream? _stream;
    private BufferedStream? _input;
    private bool _disposed;

    /// <summary>The first bytes of the connection, before any TLS.</summary>
    public static ReadOnlySpan<byte> Greeting => "DRYADSEG"u8;

    public Peer Peer => peer;

    public int WindowBytes => windowBytes;

    /// <summary>Whether the other end has closed an idle connection.</summary>
    public bool IsBroken => _socket!.Poll(0, SelectMode.SelectRead);

    public static bool IsFailure(Exception exception) =>
        exception is IOException or SocketException or ObjectDisposedException or AuthenticationException;

    /// <summary>A message, led by its length.</summary>
    public static byte[] Frame<T>(T message)
    {
        byte[] frame = [0, 0, 0, 0, .. WireFormat.ToBytes(message)];
        BinaryPrimitives.WriteInt32LittleEndian(frame, frame.Length - sizeof(int));
        return frame;
    }

    /// <summary>Sends a request, and connects first if this is the first one.</summary>
    /// <param name="request">The request.</param>
    /// <param name="patience">How long the worker may stay silent.</param>
    public void Send(SegmentRequest request, TimeSpan patience)
    {
        _stream ??= Connect((int)Math.Min(patience.TotalMilliseconds, int.MaxValue));
        _input ??= new BufferedStream(_stream, ReadBufferBytes);
        _stream.Write(Frame(request with { WindowBytes = windowBytes }));
    }

    public void Receive(Span<byte> buffer) => _input!.ReadExactly(buffer);

    public int ReceiveNumber()
    {
        Span<byte> number = stackalloc byte[sizeof(int)];
        Receive(number);
        return BinaryPrimitives.ReadInt32LittleEndian(number);
    }

    public T ReceiveMessage<T>(int length)
    {
        byte[] body = new byte[length];
        Receive(body);
        return WireFormat.Read<T>(body);
    }

    /// <summary>A failure as a clause.</summary>
    public string Explain(Exception failure) =>
        failure is EndOfStreamException ? $"the worker at {peer.Url} hung up"
        : failure.GetBaseException() is SocketException { SocketErrorCode: SocketError.TimedOut or SocketError.WouldBlock }
            ? $"Cannot reach the worker at {peer.Url}: it did not answer in time. Check that it runs and that no firewall is in between"
        : $"Cannot reach the worker at {peer.Url}: {failure.GetBaseException().Message.TrimEnd('.')}";

    /// <summary>Any thread may call this, which ends a call that waits.</summary>
    public void Dispose()
    {
        lock (_gate)
        {
            _disposed = true;
            _socket?.Dispose();
            _stream?.Dispose();
        }
    }

    private Stream Connect(int patienceMilliseconds)
    {
        var url = new Uri(peer.Url);
        IPAddress[] addresses = IPAddress.TryParse(url.DnsSafeHost, out IPAddress? given) ? [given] : Dns.GetHostAddresses(url.DnsSafeHost);
        for (int i = 0; ; i++)
        {
            try
            {
                Dial(new IPEndPoint(addresses[i], url.Port));
                break;
            }
            catch (SocketException) when (i + 1 < addresses.Length)
            {
                // A name may have an IPv6 address on which the worker does not listen.
            }
        }

        _socket!.ReceiveTimeout = _socket.SendTimeout = patienceMilliseconds;
        var network = new NetworkStream(_socket);
        network.Write(Greeting);
        return peer.CertificateFingerprint is { } fingerprint ? Encrypt(network, url.IdnHost, fingerprint) : network;
    }

    private static SslStream Encrypt(NetworkStream network, string host, string fingerprint)
    {
        var tls = new SslStream(network);
        tls.AuthenticateAsClient(
            new SslClientAuthenticationOptions
            {
                TargetHost = host,
                AllowTlsResume = false,
                RemoteCertificateValidationCallback = ServerTrust.Pinned(fingerprint),
            }
        );
        return tls;
    }

    private void Dial(IPEndPoint endpoint)
    {
        lock (_gate)
        {
            ObjectDisposedException.ThrowIf(_disposed, this);
            _socket?.Dispose();
            _socket = new Socket(endpoint.AddressFamily, SocketType.Stream, ProtocolType.Tcp) { NoDelay = true, Blocking = false };
        }

        StreamWindow.LimitReceiving(_socket, windowBytes);
        try
        {
            _socket.Connect(endpoint);
        }
        catch (SocketException pending) when (pending.SocketErrorCode is SocketError.WouldBlock or SocketError.InProgress)
        {
            // Windows reports a refused connection as an error, and other systems as writable.
            List<Socket> ready = [_socket],
                failed = [_socket];
            Socket.Select(null, ready, failed, ConnectTime);
            int error =
                ready.Count + failed.Count == 0
                    ? (int)SocketError.TimedOut
                    : (int)_socket.GetSocketOption(SocketOptionLevel.Socket, SocketOptionName.Error)!;
            if (error != 0)
            {
                throw new SocketException(error);
            }
        }

        _socket.Blocking = true;
    }
}
