using System.Buffers;
using DryadNet.Jobs;

namespace DryadNet.Protocol;

/// <summary>
/// The reply to one <see cref="SegmentRequest"/>. It only moves forward. Once the whole reply is read, its connection goes back to
/// the reader for reuse.
/// </summary>
internal sealed class SegmentFeed
{
    private readonly ChannelReader _reader;
    private readonly PeerShare _share;
    private readonly ChannelRun[] _runs;
    private readonly PeerConnection _connection;
    private readonly long _segments;
    private int _run;
    private long _runStart;
    private int _output;
    private bool _isInSegment;
    private int _leftInChunk;

    public SegmentFeed(ChannelReader reader, PeerShare share, SegmentRequest request, int windowBytes)
    {
        (_reader, _share, _runs, _output) = (reader, share, request.Runs, request.Runs[0].FirstOutput);
        _segments = _runs.Sum(SegmentsOf);
        _connection = reader.Connect(share.Peer, windowBytes);
        try
        {
            _connection.Send(request, reader.Patience);
        }
        catch (Exception exception) when (PeerConnection.IsFailure(exception))
        {
            throw Broken(exception);
        }
    }

    /// <summary>The number of the segment that the feed is in, so that a reader can tell whether that is still its own.</summary>
    public long Position { get; private set; } = -1;

    /// <summary>Whether the segment has no more bytes. It waits until that is known.</summary>
    public bool IsAtEndOfSegment
    {
        get
        {
            while (_isInSegment && _leftInChunk == 0)
            {
                StartChunk();
            }

            return !_isInSegment;
        }
    }

    /// <summary>Skips to the start of one of the request's segments. False if that was passed.</summary>
    public bool TryMoveTo(int output, int partition)
    {
        for ((int index, long start) = (_run, _runStart); index < _runs.Length; start += SegmentsOf(_runs[index++]))
        {
            ChannelRun run = _runs[index];
            (int row, int column) = (partition - run.FirstPartition, output - run.FirstOutput);
            long position = start + ((long)row * run.OutputCount) + column;
            if ((uint)row < run.PartitionCount && (uint)column < run.OutputCount && position > Position)
            {
                for (_output = output; Position < position; Position++)
                {
                    SkipSegment();
                    _isInSegment = true;
                }

                (_run, _runStart) = (index, start);
                return true;
            }
        }

        return false;
    }

    /// <summary>Returns 0 at the end of the segment.</summary>
    public int Read(Span<byte> buffer)
    {
        if (IsAtEndOfSegment)
        {
            return 0;
        }

        buffer = buffer[..Math.Min(buffer.Length, _leftInChunk)];
        try
        {
            _connection.Receive(buffer);
        }
        catch (Exception exception) when (PeerConnection.IsFailure(exception))
        {
            throw Broken(exception);
        }

        _leftInChunk -= buffer.Length;
        return buffer.Length;
    }

    /// <summary>The whole reply to a request for <see cref="SegmentReply.Places"/>.</summary>
    public StoredChannel?[] ReadPlaces()
    {
        try
        {
            StoredChannel?[] places = _connection.ReceiveMessage<StoredChannel?[]>(ReceiveNumber());
            _reader.Release(_connection, isReusable: true);
            return places;
        }
        catch (Exception exception) when (PeerConnection.IsFailure(exception))
        {
            throw Broken(exception);
        }
    }

    /// <summary>Hangs up, unless the reply was read to its end.</summary>
    public void Close()
    {
        if (_isInSegment || Position + 1 < _segments)
        {
            _reader.Release(_connection, isReusable: false);
        }
    }

    private static long SegmentsOf(ChannelRun run) => (long)run.OutputCount * run.PartitionCount;

    private void SkipSegment()
    {
        if (!IsAtEndOfSegment)
        {
            byte[] dropped = ArrayPool<byte>.Shared.Rent(SharedMemory.PageBytes);
            while (Read(dropped) > 0) { }

            ArrayPool<byte>.Shared.Return(dropped);
        }
    }

    private void StartChunk()
    {
        try
        {
            int length = ReceiveNumber();
            (_leftInChunk, _isInSegment) = (Math.Max(length, 0), length != SegmentRequest.EndOfSegment);
        }
        catch (Exception exception) when (PeerConnection.IsFailure(exception))
        {
            throw Broken(exception);
        }

        if (!_isInSegment && Position + 1 == _segments)
        {
            _reader.Release(_connection, isReusable: true);
        }
    }

    private int ReceiveNumber()
    {
        int number = _connection.ReceiveNumber();
        if (number != SegmentRequest.Refusal)
        {
            return number;
        }

        SegmentRefusal refusal = _connection.ReceiveMessage<SegmentRefusal>(_connection.ReceiveNumber());
        _reader.Release(_connection, isReusable: false);
        throw _reader.Unfetched(_share.LocationOf(refusal.Output), refusal.Reason);
    }

    private Exception Broken(Exception failure)
    {
        _reader.Release(_connection, isReusable: false);
        return _reader.Broken(_share.LocationOf(_output), _connection, failure);
    }
}
