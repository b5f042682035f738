using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>Reads segments as rows of one type.</summary>
internal sealed class RowReader<T>(IEnumerable<RowSegment> segments, StageProgram? program = null) : SegmentReader(segments, program)
    where T : struct, IRow<T>
{
    private T[] _copies = [];

    /// <summary>Reads blocks that this process spilled.</summary>
    public RowReader(IReadOnlyList<Extent> blocks, CodecContext codecs)
        : this([]) => Open(blocks, codecs);

    public ReadOnlySpan<T> Batch
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        get => RuntimeHelpers.IsReferenceOrContainsReferences<T>() && IsCopy ? _copies.AsSpan(0, BatchOf<T>().Length) : BatchOf<T>();
    }

    protected override void Decode(BlockReader block, CodecContext codecs) => block.Decode<T>(codecs);

    protected override void CopyBatch()
    {
        ReadOnlySpan<T> rows = BatchOf<T>();
        _copies = _copies.Length < rows.Length ? new T[rows.Length] : _copies;

        // It cannot fail, since the table's rows are copies themselves.
        bool failed = false;
        Copier<T>.CopyAll(rows, _copies, ref failed);
    }
}
