using System.Buffers;

namespace DryadNet.Storage;

/// <summary>Reads a part in whole blocks, and hands out no byte before its block has matched its checksum.</summary>
internal sealed class CheckedStream(InputStream stored, byte[] checksums) : InputStream(stored.File)
{
    private const int BlockBytes = BlockChecksums.BlockBytes;

    private byte[]? _buffer;
    private long _buffered = -1;

    protected override int ReadAt(Span<byte> buffer, long offset)
    {
        (long block, long skipped) = Math.DivRem(offset, BlockBytes);
        int length = (int)Math.Min(BlockBytes, Length - (block * BlockBytes));
        if (skipped == 0 && buffer.Length >= length)
        {
            Load(block, buffer[..length]);
            return length;
        }

        _buffer ??= ArrayPool<byte>.Shared.Rent(BlockBytes);
        if (_buffered != block)
        {
            _buffered = -1;
            Load(block, _buffer.AsSpan(0, length));
            _buffered = block;
        }

        int taken = Math.Min(buffer.Length, length - (int)skipped);
        _buffer.AsSpan((int)skipped, taken).CopyTo(buffer);
        return taken;
    }

    protected override void Dispose(bool disposing)
    {
        stored.Dispose();
        if (_buffer is not null)
        {
            ArrayPool<byte>.Shared.Return(_buffer);
            (_buffer, _buffered) = (null, -1);
        }

        base.Dispose(disposing);
    }

    private void Load(long block, Span<byte> bytes)
    {
        long start = block * BlockBytes;
        (stored.Position, stored.End) = (start, (Math.Min(End, Length) + BlockBytes - 1) / BlockBytes * BlockBytes);
        stored.ReadExactly(bytes);
        if (!BlockChecksums.Holds(checksums, block, bytes))
        {
            throw File.Damaged($"bytes {start} to {start + bytes.Length} do not match their checksum");
        }
    }
}
