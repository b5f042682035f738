using System.Buffers;
using DryadNet.Jobs;

namespace DryadNet.Protocol;

/// <summary>
/// One segment on another worker. It is read from a feed for as long as that stays in it, and otherwise fetched in ranges. A range
/// holds no connection once it has arrived, so any number of segments can be open at once.
/// </summary>
internal sealed class SegmentStream(ChannelReader reader, PeerShare share, int output, int partition, SegmentFeed? feed) : ReadOnlyStream
{
    private const int RangeBytes = 128 << 10;

    private readonly long _position = feed?.Position ?? 0;
    private byte[]? _range;
    private Memory<byte> _unread;
    private bool _hasLastRange;
    private long _bytesRead;

    /// <summary>Whether the feed has only this segment, and ends with the stream.</summary>
    public bool OwnsFeed { get; init; }

    /// <summary>Whether there are no more bytes. It waits until that is known.</summary>
    public bool IsAtEnd
    {
        get
        {
            if (IsFed)
            {
                return _hasLastRange = feed!.IsAtEndOfSegment;
            }

            if (_unread.IsEmpty && !_hasLastRange)
            {
                FetchRange();
            }

            return _unread.IsEmpty;
        }
    }

    private bool IsFed => feed?.Position == _position;

    public override int Read(Span<byte> buffer)
    {
        int count = IsAtEnd ? 0 : Math.Min(buffer.Length, _unread.Length);
        if (IsFed)
        {
            count = feed!.Read(buffer);
        }
        else
        {
            _unread.Span[..count].CopyTo(buffer);
            _unread = _unread[count..];
        }

        _bytesRead += count;
        return count;
    }

    protected override void Dispose(bool disposing)
    {
        if (OwnsFeed)
        {
            feed!.Close();
        }

        if (_range is not null)
        {
            ArrayPool<byte>.Shared.Return(_range);
            (_range, _unread) = (null, default);
        }

        base.Dispose(disposing);
    }

    private void FetchRange()
    {
        var request = new SegmentRequest(share.Ticket, [new ChannelRun(output, 1, partition, 1)], SegmentReply.Bytes)
        {
            Skip = _bytesRead,
            Limit = RangeBytes,
        };
        var reply = new SegmentFeed(reader, share, request, reader.WindowBytes);
        reply.TryMoveTo(output, partition);
        _range ??= ArrayPool<byte>.Shared.Rent(RangeBytes);
        int length = 0;
        while (reply.Read(_range.AsSpan(length)) is > 0 and int count)
        {
            length += count;
        }

        (_unread, _hasLastRange) = (_range.AsMemory(0, length), length < RangeBytes);
    }
}
