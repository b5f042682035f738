using System.Diagnostics.CodeAnalysis;
using System.Net.Sockets;
using DryadNet.Jobs;
using DryadNet.Protocol;
using DryadNet.Vertex;

namespace DryadNet.Remote;

/// <summary>
/// What one attempt reads straight from other workers, and from pipes. An input has one feed from each worker, which runs ahead of
/// the attempt in the order of its reading. A segment that is read again, or after a later one, gets a feed of its own.
/// </summary>
internal sealed class StreamedInputs : IDisposable
{
    private readonly HashSet<SegmentFeed> _feeds = [];
    private readonly string? _relayPath;
    private readonly CancellationToken _cancellation;
    private readonly CancellationTokenRegistration _interruption;

    public StreamedInputs(string? relayPath, CancellationToken cancellation)
    {
        (_relayPath, _cancellation) = (relayPath, cancellation);
        _interruption = cancellation.Register(CloseAll);
    }

    /// <summary>The first input that broke off. The user's code may have caught the exception, and gone on with too few rows.</summary>
    public ChannelLostException? Lost { get; private set; }

    /// <summary>Why a feed could not be opened, which is no fault of its producer. The user's code may have caught that too.</summary>
    public IOException? Unopened { get; private set; }

    /// <summary>Records that an input which lies on this machine cannot be read.</summary>
    public ChannelLostException Damaged(OutputLocation source, string reason) =>
        Lost ??= new ChannelLostException(source, $"Output {source.Output} is damaged: {reason}.");

    public SegmentFeed Start(SegmentRequest request)
    {
        lock (_feeds)
        {
            _cancellation.ThrowIfCancellationRequested();
            try
            {
                var feed = new SegmentFeed(_relayPath!, request, Lose);
                _feeds.Add(feed);
                return feed;
            }
            catch (Exception exception) when (exception is SocketException or IOException)
            {
                throw Unopened ??= new IOException($"The vertex could not ask its worker for an input: {exception.Message}", exception);
            }
        }
    }

    /// <summary>One partition of an output, from the feed of its worker if that has not passed it. Null if it is empty.</summary>
    public RowSegment? Open(SegmentFeed shared, int output, int partition, OutputLocation source)
    {
        var alone = SegmentRequest.One(source, partition, isPipe: false);
        return NullIfEmpty(shared.TryMoveTo(output, partition) ? new Segment(this, alone, shared) : new Segment(this, alone, null));
    }

    /// <summary>All that a running attempt writes. Null if that turns out to be nothing.</summary>
    public RowSegment? OpenPipe(OutputLocation source) => NullIfEmpty(new Segment(this, SegmentRequest.One(source, 0, isPipe: true), null));

    public void Dispose()
    {
        _interruption.Dispose();
        CloseAll();
    }

    private static Segment? NullIfEmpty(Segment segment) => segment.IsEmpty() ? null : segment;

    private ChannelLostException Lose(OutputLocation source, string reason) =>
        Lost ??= new ChannelLostException(source, $"Output {source.Output} could not be fetched: {reason}.");

    private void Close(SegmentFeed feed)
    {
        lock (_feeds)
        {
            _feeds.Remove(feed);
            feed.Dispose();
        }
    }

    private void CloseAll()
    {
        lock (_feeds)
        {
            foreach (SegmentFeed feed in _feeds)
            {
                feed.Dispose();
            }
        }
    }

    [SuppressMessage("Design", "CA1001", Justification = "Its reader disposes the stream, and the owner closes every feed that is left.")]
    private sealed class Segment(StreamedInputs owner, SegmentRequest alone, SegmentFeed? shared) : BlockSegment
    {
        private SegmentStream? _first = new(owner, alone, shared);

        public bool IsEmpty()
        {
            bool isEmpty = _first!.Feed().IsAtEndOfSegment;
            if (isEmpty)
            {
                _first.Dispose();
            }

            return isEmpty;
        }

        public override Stream Open() => Interlocked.Exchange(ref _first, null) ?? new SegmentStream(owner, alone, null);

        public override Exception Damaged(string reason) => owner.Lose(alone.Outputs[0], reason);
    }

    private sealed class SegmentStream(StreamedInputs owner, SegmentRequest alone, SegmentFeed? shared) : ReadOnlyStream
    {
        private readonly int _position = shared?.Position ?? 0;
        private SegmentFeed? _own;
        private long _bytesRead;

        public SegmentFeed Feed()
        {
            if (_own is null && shared?.Position != _position)
            {
                _own = owner.Start(alone);
                _own.TryMoveTo(0, alone.Runs[0].FirstPartition);
                _own.Skip(_bytesRead);
            }

            return _own ?? shared!;
        }

        public override int Read(Span<byte> buffer)
        {
            int count = Feed().Read(buffer);
            _bytesRead += count;
            return count;
        }

        protected override void Dispose(bool disposing)
        {
            if (_own is not null)
            {
                owner.Close(_own);
            }

            base.Dispose(disposing);
        }
    }
}
