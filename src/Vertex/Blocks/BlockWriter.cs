using System.IO.Hashing;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using MessagePack;

namespace DryadNet.Vertex;

/// <summary>Turns rows into blocks, and gives each with its header to <paramref name="sink"/>.</summary>
internal sealed unsafe class BlockWriter(CodecContext codecs, ChannelCompression compression, Action<ReadOnlySpan<byte>> sink) : IDisposable
{
    /// <summary>Small enough for a merge to hold a block of each of many runs, and to stay off the large-object heap.</summary>
    public const int TargetBytes = 60 << 10;

    private readonly ByteBuffer _block = new();
    private readonly ByteBuffer _texts = new();
    private readonly ByteBuffer _packed = new();
    private ChannelCompression _compression = compression;
    private bool _mayShrink;
    private int _rows;

    /// <summary>A hash of all rows so far. It depends neither on the batches that the rows came in nor on their compression.</summary>
    public ulong Fingerprint { get; private set; }

    public void Write<T>(ReadOnlySpan<T> rows)
        where T : struct, IRow<T>
    {
        while (!rows.IsEmpty)
        {
            if (_rows == 0)
            {
                _block.Resize(BlockHeader.Bytes);
            }

            int taken = 1;
            if (T.TextCount == 0 && !RuntimeHelpers.IsReferenceOrContainsReferences<T>())
            {
                taken = Math.Min(rows.Length, ((TargetBytes - _block.Count) / Unsafe.SizeOf<T>()) + 1);
                AddRaw(rows[..taken]);
            }
            else
            {
                WriteRow(rows[0]);
            }

            rows = rows[taken..];
            _rows += taken;
            if (_block.Count + _texts.Count > TargetBytes)
            {
                Flush();
            }
        }
    }

    public void Flush()
    {
        if (_rows > 0)
        {
            Emit();
        }
    }

    public void WriteEndMark()
    {
        Flush();
        _block.Resize(BlockHeader.Bytes);
        Emit();
    }

    public void Dispose()
    {
        _block.Dispose();
        _texts.Dispose();
        _packed.Dispose();
    }

    /// <summary>A shuffle has thousands of small partitions, and trying a whole block of each would be costly.</summary>
    private static bool SampleShrinks(ReadOnlySpan<byte> payload, Span<byte> room)
    {
        const int sampleBytes = 2 << 10;
        return payload.Length < 4 * sampleBytes
            || BlockCompression.Compress(
                ChannelCompression.Lz4,
                payload.Slice(payload.Length / 2, sampleBytes),
                room[..(sampleBytes / 8 * 7)]
            ) > 0;
    }

    private void WriteRow<T>(T row)
        where T : struct, IRow<T>
    {
        for (int i = 0; i < T.TextCount; i++)
        {
            ref Utf8Text text = ref T.TextAt(ref row, i);
            if (text.IsBorrowed)
            {
                _texts.Add(text.Bytes);
                text = text.MovedTo(null);
            }
        }

        if (RuntimeHelpers.IsReferenceOrContainsReferences<T>())
        {
            Encode(row);
        }
        else
        {
            AddRaw(new ReadOnlySpan<T>(in row));
        }
    }

    private void AddRaw<T>(ReadOnlySpan<T> rows)
        where T : struct
    {
        int start = _block.Count;
        _block.Add(MemoryMarshal.AsBytes(rows));
        Padding<T>.Clear(_block.Written.Span[start..]);
    }

    private void Encode<T>(T row)
    {
        var writer = new MessagePackWriter(_block);
        Codec<T>.Write(ref writer, row, codecs);
        writer.Flush();
    }

    private void Emit()
    {
        var header = new BlockHeader
        {
            Rows = _rows,
            RowBytes = _block.Count - BlockHeader.Bytes,
            TextBytes = _texts.Count,
            Compression = ChannelCompression.None,
        };
        _block.Add(_texts.Written.Span);
        Span<byte> block = _block.Written.Span;
        ulong rowsHash = XxHash3.HashToUInt64(block[BlockHeader.Bytes..]);
        if (_compression != ChannelCompression.None && block.Length > 512)
        {
            block = Compress(block, ref header);
        }

        header.StoredBytes = block.Length - BlockHeader.Bytes;
        header.PayloadHash = header.Compression == ChannelCompression.None ? rowsHash : XxHash3.HashToUInt64(block[BlockHeader.Bytes..]);
        header.HeaderHash = header.ComputeHash();
        MemoryMarshal.Write(block, in header);
        Fingerprint = StableHash.Combine(Fingerprint, rowsHash);
        _rows = _texts.Count = 0;
        sink(block);
    }

    private Span<byte> Compress(Span<byte> block, scoped ref BlockHeader header)
    {
        bool auto = _compression == ChannelCompression.Auto;
        ChannelCompression method = auto ? ChannelCompression.Lz4 : _compression;
        Span<byte> packed = _packed.Resize(auto ? block.Length / 3 * 2 : block.Length);
        Span<byte> payload = block[BlockHeader.Bytes..];
        _mayShrink = _mayShrink || !auto || SampleShrinks(payload, packed);
        int size = _mayShrink ? BlockCompression.Compress(method, payload, packed[BlockHeader.Bytes..]) : 0;
        if (size > 0)
        {
            header.Compression = method;
            return packed[..(BlockHeader.Bytes + size)];
        }

        // Rows that do not shrink by a third are not worth the time, and the next ones will be like them.
        _compression = auto ? ChannelCompression.None : _compression;
        return block;
    }
}
