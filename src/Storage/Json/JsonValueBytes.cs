namespace DryadNet.Storage.Json;

/// <summary>One well-formed value in a reader's buffer. The buffer does not move, and sixteen bytes after the value can be read too.</summary>
internal readonly unsafe struct JsonValueBytes(byte* start, int length)
{
    public byte* Start => start;

    public int Length => length;

    public ReadOnlySpan<byte> Span => new(start, length);
}
