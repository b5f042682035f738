using System.Buffers;
using DryadNet.Jobs;
using DryadNet.Vertex;

namespace DryadNet.Protocol;

/// <summary>
/// Reads the part of an input that lies on one worker. If that worker's memory can be mapped, one request asks where the partitions
/// lie, and they are read in place. Otherwise one feed streams them, ahead of the attempt and in the order of its reading. A partition
/// that is read again or out of order, or for which the memory for streams has no feed left, is fetched a range at a time.
/// </summary>
internal sealed class ShareReader
{
    private const int CopyBufferBytes = 64 << 10;

    private readonly ChannelReader _reader;
    private readonly PeerShare _share;
    private readonly SharedMemory? _memory;
    private readonly SegmentFeed? _feed;
    private StoredChannel?[]? _places;

    /// <summary>Sends the request, and does not wait for the reply.</summary>
    public ShareReader(ChannelReader reader, PeerShare share)
    {
        (_reader, _share, _memory) = (reader, share, reader.Links.Map(share.Peer));
        if (_memory is not null || reader.TryAddFeed())
        {
            var request = new SegmentRequest(share.Ticket, share.Runs, _memory is null ? SegmentReply.Bytes : SegmentReply.Places);
            _feed = new SegmentFeed(reader, share, request, reader.WindowBytes);
        }
    }

    /// <summary>All that a running attempt writes. Null if that turns out to be nothing.</summary>
    public static BlockSegment? OpenPipe(ChannelReader reader, PeerShare share)
    {
        return StreamedSegment.UnlessEmpty(reader, share.LocationOf(0), Follow(), Follow);

        SegmentStream Follow()
        {
            var request = new SegmentRequest(share.Ticket, [new ChannelRun(0, 1, 0, 1)], SegmentReply.Pipe);
            var feed = new SegmentFeed(reader, share, request, reader.WindowBytes);
            feed.TryMoveTo(0, 0);
            return new SegmentStream(reader, share, 0, 0, feed) { OwnsFeed = true };
        }
    }

    /// <summary>Copies the share's partitions in the order of its runs, and verifies their blocks.</summary>
    /// <exception cref="ChannelLostException">An output is missing, damaged or out of reach.</exception>
    public void CopyTo(ChannelWriter writer, CancellationToken cancellation)
    {
        var checker = new BlockChecker();
        byte[] buffer = ArrayPool<byte>.Shared.Rent(CopyBufferBytes);
        foreach ((int output, int partition) in new SegmentRequest(_share.Ticket, _share.Runs, SegmentReply.Bytes).InOrder())
        {
            try
            {
                using Stream? bytes = Open(output, partition)?.Open();
                while (bytes?.Read(buffer) is > 0 and int count)
                {
                    cancellation.ThrowIfCancellationRequested();
                    checker.Check(buffer.AsSpan(0, count));
                    writer.Write(buffer.AsSpan(0, count));
                }

                checker.EndPartition();
                writer.EndPartition();
            }
            catch (PieceLostException damage)
            {
                throw _reader.Damaged(_share.LocationOf(output), damage.Message);
            }
        }

        ArrayPool<byte>.Shared.Return(buffer);
    }

    /// <summary>One partition of the output at this index of the ticket. Null if it is empty.</summary>
    public BlockSegment? Open(int output, int partition)
    {
        OutputLocation source = _share.LocationOf(output);
        if (_memory is not null)
        {
            _places ??= Array.ConvertAll(_feed!.ReadPlaces(), AsSeenFromHere);
            StoredChannel place = _places[output] ?? throw _reader.Unfetched(source, PieceLostException.Gone().Message);
            return StoredSegment.UnlessEmpty(_reader, source, _memory, place, partition);
        }

        SegmentFeed? feed = _feed?.TryMoveTo(output, partition) == true ? _feed : null;
        return StreamedSegment.UnlessEmpty(
            _reader,
            source,
            new SegmentStream(_reader, _share, output, partition, feed),
            () => new SegmentStream(_reader, _share, output, partition, null)
        );
    }

    /// <summary>The other worker may have mounts of its own, so its files are opened through its root.</summary>
    private StoredChannel? AsSeenFromHere(StoredChannel? place) =>
        place is { HasFile: true }
            ? place with
            {
                Space = place.Space with { Path = $"/proc/{_memory!.Address.Process}/root{place.Space.Path}" },
            }
            : place;

    /// <param name="reader">Records a failure.</param>
    /// <param name="source">Who is to blame for one.</param>
    /// <param name="first">The stream for the first reader.</param>
    /// <param name="again">Makes one for each later reader.</param>
    private sealed class StreamedSegment(ChannelReader reader, OutputLocation source, Stream? first, Func<Stream> again) : BlockSegment
    {
        public static StreamedSegment? UnlessEmpty(ChannelReader reader, OutputLocation source, SegmentStream first, Func<Stream> again)
        {
            if (!first.IsAtEnd)
            {
                return new StreamedSegment(reader, source, first, again);
            }

            first.Dispose();
            return null;
        }

        public override Stream Open() => Interlocked.Exchange(ref first, null) ?? again();

        public override Exception Damaged(string reason) => reader.Damaged(source, reason);
    }
}
