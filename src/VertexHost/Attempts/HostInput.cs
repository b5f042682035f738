using DryadNet.Execution;
using DryadNet.Jobs;
using DryadNet.Protocol;
using DryadNet.Vertex;

namespace DryadNet.Remote;

/// <summary>An attempt's input, from files on this machine or else streamed by the daemon.</summary>
internal sealed class HostInput(InputSpec spec, int firstPartition, LocalPiece?[] pieces, InputFiles files, StreamedInputs streams)
    : ChannelInput(spec, firstPartition)
{
    private readonly InputSpec _spec = spec;
    private Dictionary<WorkerId, SegmentFeed>? _feeds;

    protected override RowSegment? Open(int output, int partition)
    {
        if (pieces[output] is not { } piece)
        {
            _feeds ??= StartFeeds();
            return streams.Open(_feeds[_spec.Outputs[output].Worker], output, partition, _spec.Outputs[output]);
        }

        (long start, long end) = (piece.Offsets[partition - piece.FirstPartition], piece.Offsets[partition - piece.FirstPartition + 1]);
        return start == end ? null : new Segment(files, streams, piece.Path, start, end, _spec.Outputs[output]);
    }

    protected override IEnumerable<RowSegment>? OpenPipe(int output) =>
        !_spec.Pipes.Contains(output) ? null
        : streams.OpenPipe(_spec.Outputs[output]) is { } rows ? [rows]
        : [];

    private Dictionary<WorkerId, SegmentFeed> StartFeeds() =>
        _spec
            .Outputs.Where((_, index) => pieces[index] is null)
            .Select(output => output.Worker)
            .Distinct()
            .ToDictionary(worker => worker, worker => streams.Start(new SegmentRequest(worker, _spec.Outputs, _spec.Runs)));

    private sealed class Segment(InputFiles files, StreamedInputs streams, string path, long start, long end, OutputLocation source)
        : BlockSegment
    {
        public override Stream Open() => new RangeStream(this, start, end);

        public override Exception Damaged(string reason) => streams.Damaged(source, reason);

        /// <summary>Reads at least one byte.</summary>
        public int Read(Span<byte> buffer, long offset)
        {
            try
            {
                return files.Read(path, buffer, offset) is > 0 and int count ? count : throw Damaged("its file is cut short");
            }
            catch (Exception exception) when (exception is IOException or UnauthorizedAccessException)
            {
                throw Damaged($"its file cannot be read ({exception.Message})");
            }
        }
    }

    private sealed class RangeStream(Segment segment, long offset, long end) : ReadOnlyStream
    {
        public override int Read(Span<byte> buffer)
        {
            buffer = buffer[..(int)Math.Min(buffer.Length, end - offset)];
            int count = buffer.IsEmpty ? 0 : segment.Read(buffer, offset);
            offset += count;
            return count;
        }
    }
}
