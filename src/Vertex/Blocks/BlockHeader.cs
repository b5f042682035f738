using System.IO.Hashing;
using System.Runtime.InteropServices;

namespace DryadNet.Vertex;

/// <summary>
/// Precedes each block of rows. The payload is the rows (their bytes, or MessagePack if they hold references), then the bytes of
/// their long texts in order. A block of no rows is the end mark. Blocks never outlive the context that wrote them.
/// </summary>
[StructLayout(LayoutKind.Sequential, Pack = 4)]
internal struct BlockHeader
{
    public const int Bytes = 32;

    public int Rows;
    public int RowBytes;
    public int TextBytes;
    public int StoredBytes;
    public ulong PayloadHash;
    public ChannelCompression Compression;
    public uint HeaderHash;

    public readonly uint ComputeHash() =>
        (uint)XxHash3.HashToUInt64(MemoryMarshal.AsBytes(new ReadOnlySpan<BlockHeader>(in this))[..(Bytes - sizeof(uint))]);
}
