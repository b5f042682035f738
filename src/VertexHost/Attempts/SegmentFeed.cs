using System.Buffers.Binary;
using System.Net.Sockets;
using System.Text;
using DryadNet.Jobs;
using DryadNet.Protocol;

namespace DryadNet.Remote;

/// <summary>The reply to one <see cref="SegmentRequest"/>, as the daemon relays it. It only moves forward.</summary>
internal sealed class SegmentFeed : IDisposable
{
    private readonly Socket _socket;
    private readonly HashSet<(int Output, int Partition)> _reached = [];
    private readonly IEnumerator<(int Output, int Partition)> _order;
    private readonly SegmentRequest _request;
    private readonly Func<OutputLocation, string, Exception> _lost;
    private readonly BufferedStream _stream;
    private bool _isInSegment;
    private int _leftInChunk;

    /// <param name="relayPath">The daemon's socket.</param>
    /// <param name="request">What to ask for.</param>
    /// <param name="lost">Makes the exception for an output that cannot be had, from the reason.</param>
    public SegmentFeed(string relayPath, SegmentRequest request, Func<OutputLocation, string, Exception> lost)
    {
        (_request, _lost, _order) = (request, lost, request.InOrder().GetEnumerator());
        _socket = LocalListener.Connect(relayPath);
        try
        {
            _stream = new BufferedStream(new NetworkStream(_socket));
            new MessageSocket(_socket).Send(request);
        }
        catch
        {
            _socket.Dispose();
            throw;
        }
    }

    /// <summary>Counts the segments that were begun, so that a reader can tell whether the feed is still in its own.</summary>
    public int Position => _reached.Count;

    /// <summary>Whether the segment has no more bytes. It waits until that is known.</summary>
    public bool IsAtEndOfSegment
    {
        get
        {
            if (_isInSegment && _leftInChunk == 0)
            {
                StartChunk();
            }

            return !_isInSegment;
        }
    }

    /// <summary>Skips to the start of one of the request's segments. False if that was passed.</summary>
    public bool TryMoveTo(int output, int partition)
    {
        if (_reached.Contains((output, partition)))
        {
            return false;
        }

        do
        {
            Skip(long.MaxValue);
            _isInSegment = _order.MoveNext() ? _reached.Add(_order.Current) : throw new ArgumentOutOfRangeException(nameof(output));
        } while (_order.Current != (output, partition));

        return true;
    }

    /// <summary>Returns 0 at the end of the segment.</summary>
    public int Read(Span<byte> buffer)
    {
        if (IsAtEndOfSegment)
        {
            return 0;
        }

        buffer = buffer[..Math.Min(buffer.Length, _leftInChunk)];
        Receive(buffer);
        _leftInChunk -= buffer.Length;
        return buffer.Length;
    }

    /// <summary>Drops so many bytes, or the rest of the segment.</summary>
    public void Skip(long bytes)
    {
        for (byte[]? dropped = null; bytes > 0 && !IsAtEndOfSegment;)
        {
            dropped ??= new byte[16 << 10];
            bytes -= Read(dropped.AsSpan(0, (int)Math.Min(bytes, dropped.Length)));
        }
    }

    /// <summary>Any thread may call this, which ends a read that waits.</summary>
    public void Dispose() => _socket.Dispose();

    private void StartChunk()
    {
        Span<byte> header = stackalloc byte[sizeof(int)];
        Receive(header);
        int length = BinaryPrimitives.ReadInt32LittleEndian(header);
        if (length < 0)
        {
            byte[] reason = new byte[-length];
            Receive(reason);
            throw _lost(_request.Outputs[_order.Current.Output], Encoding.UTF8.GetString(reason));
        }

        (_leftInChunk, _isInSegment) = (length, length > 0);
    }

    private void Receive(Span<byte> buffer)
    {
        try
        {
            _stream.ReadExactly(buffer);
        }
        catch (Exception exception) when (exception is IOException or ObjectDisposedException)
        {
            throw _lost(_request.Outputs[_order.Current.Output], "it was cut short");
        }
    }
}
