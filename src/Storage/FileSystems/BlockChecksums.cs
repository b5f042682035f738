using System.Buffers;
using System.Buffers.Binary;
using System.IO.Hashing;

namespace DryadNet.Storage;

/// <summary>
/// Hashes a file as it is written. Each block has a checksum of its own, so that a reader can check any range: the low four bytes of
/// its XXH3, little-endian. The last block may be short.
/// </summary>
internal sealed class BlockChecksums
{
    public const int BlockBytes = 256 << 10;

    private readonly XxHash3 _hash = new();
    private readonly ArrayBufferWriter<byte> _sums = new();
    private int _filled;

    public static bool Fit(byte[] sums, long length) => sums.Length == (length + BlockBytes - 1) / BlockBytes * sizeof(uint);

    public static bool Holds(byte[] sums, long block, ReadOnlySpan<byte> bytes) =>
        (uint)XxHash3.HashToUInt64(bytes) == BinaryPrimitives.ReadUInt32LittleEndian(sums.AsSpan((int)block * sizeof(uint)));

    public void Append(ReadOnlySpan<byte> bytes)
    {
        while (!bytes.IsEmpty)
        {
            int length = Math.Min(bytes.Length, BlockBytes - _filled);
            _hash.Append(bytes[..length]);
            bytes = bytes[length..];
            if ((_filled += length) == BlockBytes)
            {
                EndBlock();
            }
        }
    }

    public byte[] Finish()
    {
        if (_filled > 0)
        {
            EndBlock();
        }

        return _sums.WrittenSpan.ToArray();
    }

    private void EndBlock()
    {
        BinaryPrimitives.WriteUInt32LittleEndian(_sums.GetSpan(sizeof(uint)), (uint)_hash.GetCurrentHashAsUInt64());
        _sums.Advance(sizeof(uint));
        _hash.Reset();
        _filled = 0;
    }
}
