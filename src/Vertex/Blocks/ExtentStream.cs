namespace DryadNet.Vertex;

/// <summary>Reads extents one after another.</summary>
internal sealed class ExtentStream(IReadOnlyList<Extent> extents) : ReadOnlyStream
{
    private int _index;
    private int _offset;

    public override int Read(Span<byte> buffer)
    {
        if (_index == extents.Count)
        {
            return 0;
        }

        Extent extent = extents[_index];
        int count = Math.Min(buffer.Length, extent.Length - _offset);
        if (extent.Home is SpillFile file)
        {
            count = file.Read(buffer[..count], extent.Offset + _offset);
        }
        else
        {
            ((byte[])extent.Home).AsSpan(_offset, count).CopyTo(buffer);
        }

        _offset += count;
        if (_offset == extent.Length)
        {
            (_index, _offset) = (_index + 1, 0);
        }

        return count;
    }

    public Exception Damaged(string reason) =>
        (extents[^1].Home as SpillFile)?.Damaged(reason) ?? new DryadException($"A table in memory is damaged: {reason}.");
}
