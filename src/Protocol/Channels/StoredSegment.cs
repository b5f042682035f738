using DryadNet.Jobs;
using DryadNet.Vertex;

namespace DryadNet.Protocol;

/// <summary>One partition of an output that lies on this machine.</summary>
internal sealed class StoredSegment(
    ChannelReader reader,
    OutputLocation source,
    SharedMemory? memory,
    StoredChannel channel,
    long start,
    long end
) : BlockSegment
{
    public static StoredSegment? UnlessEmpty(
        ChannelReader reader,
        OutputLocation source,
        SharedMemory? memory,
        StoredChannel channel,
        int partition
    ) => channel.RangeOf(partition) is var (start, end) && start < end ? new(reader, source, memory, channel, start, end) : null;

    public override Stream Open() => new RangeStream(this, start, end);

    public override Exception Damaged(string reason) => reader.Damaged(source, reason);

    private int Read(Span<byte> buffer, long offset)
    {
        try
        {
            return reader.Stored.Read(memory, channel, offset, buffer);
        }
        catch (PieceLostException lost)
        {
            throw Damaged(lost.Message);
        }
    }

    private sealed class RangeStream(StoredSegment segment, long offset, long end) : ReadOnlyStream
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
