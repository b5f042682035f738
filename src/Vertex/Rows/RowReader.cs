using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>Reads segments as rows of one type.</summary>
internal sealed class RowReader<T>(IEnumerable<RowSegment> segments, StageProgram? program = null) : SegmentReader(segments, program)
    where T : struct, IRow<T>
{
    /// <summary>Reads blocks that this process spilled.</summary>
    public RowReader(IReadOnlyList<Extent> blocks, CodecContext codecs)
        : this([]) => Open(blocks, codecs);

    public ReadOnlySpan<T> Batch
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        get => BatchOf<T>();
    }

    protected override void Decode(BlockReader block, CodecContext codecs) => block.Decode<T>(codecs);
}
