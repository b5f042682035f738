using System.Buffers;
using System.Buffers.Binary;
using System.Net.Sockets;

namespace DryadNet.Protocol;

/// <summary>
/// Length-prefixed messages between a worker daemon and its vertex host. Calls block, so that neither end needs the thread pool,
/// which user code can exhaust.
/// </summary>
internal sealed class MessageSocket(Socket socket) : IDisposable
{
    private readonly NetworkStream _stream = new(socket, ownsSocket: true);
    private readonly Lock _sending = new();

    /// <summary>Any thread may send. A message to a peer that is gone is dropped; the receiving thread sees the end.</summary>
    public void Send<T>(T message)
    {
        var frame = new ArrayBufferWriter<byte>();
        WireFormat.Write(frame, message);
        byte[] bytes = new byte[sizeof(int) + frame.WrittenCount];
        BinaryPrimitives.WriteInt32LittleEndian(bytes, frame.WrittenCount);
        frame.WrittenSpan.CopyTo(bytes.AsSpan(sizeof(int)));
        try
        {
            lock (_sending)
            {
                _stream.Write(bytes);
            }
        }
        catch (Exception exception) when (exception is IOException or ObjectDisposedException) { }
    }

    /// <summary>The next message, or null once the peer is gone.</summary>
    public T? Receive<T>()
        where T : class
    {
        try
        {
            Span<byte> length = stackalloc byte[sizeof(int)];
            _stream.ReadExactly(length);
            byte[] body = new byte[BinaryPrimitives.ReadInt32LittleEndian(length)];
            _stream.ReadExactly(body);
            return WireFormat.Read<T>(body);
        }
        catch (Exception exception) when (exception is IOException or ObjectDisposedException)
        {
            return null;
        }
    }

    /// <summary>Tells the peer that nothing more will be sent. Its messages still arrive.</summary>
    public void HangUp()
    {
        try
        {
            _stream.Socket.Shutdown(SocketShutdown.Send);
        }
        catch (Exception exception) when (exception is SocketException or ObjectDisposedException) { }
    }

    public void Dispose() => _stream.Dispose();
}
