using System.Buffers;
using System.IO.Hashing;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using MessagePack;

namespace DryadNet.Vertex;

/// <summary>Checks and decodes blocks. The rows of one, with their texts, are good until the next is read.</summary>
internal sealed unsafe class BlockReader : IDisposable
{
    private readonly ByteBuffer _stored = new();
    private readonly ByteBuffer _expanded = new();
    private Memory<byte> _payload;
    private MemoryHandle _pin;
    private BlockHeader _header;
    private Array? _decoded;

    /// <summary>The rows in the block; zero for an end mark.</summary>
    public int Rows => _header.Rows;

    /// <summary>Reads the next block, or returns false if the stream ends before it.</summary>
    public bool Read(Stream stream, Func<string, Exception> damaged)
    {
        _pin.Dispose();
        Span<byte> header = MemoryMarshal.AsBytes(new Span<BlockHeader>(ref _header));
        int read = stream.ReadAtLeast(header, header.Length, throwOnEndOfStream: false);
        if (read == 0)
        {
            return false;
        }

        if (read < header.Length || _header.HeaderHash != _header.ComputeHash())
        {
            throw damaged(read < header.Length ? "it is cut short" : "a block's header fails its checksum");
        }

        Span<byte> stored = _stored.Resize(_header.StoredBytes);
        if (!stored.IsEmpty && stream.ReadAtLeast(stored, stored.Length, throwOnEndOfStream: false) < stored.Length)
        {
            throw damaged("it is cut short");
        }

        if (XxHash3.HashToUInt64(stored) != _header.PayloadHash)
        {
            throw damaged("a block fails its checksum");
        }

        _payload = _stored.Written;
        if (_header.Compression != ChannelCompression.None)
        {
            BlockCompression.Expand(_header.Compression, stored, _expanded.Resize(_header.RowBytes + _header.TextBytes));
            _payload = _expanded.Written;
        }

        _pin = _payload.Pin();
        return true;
    }

    /// <summary>Makes <see cref="Batch"/> ready.</summary>
    public void Decode<T>(CodecContext codecs)
        where T : struct, IRow<T>
    {
        if (RuntimeHelpers.IsReferenceOrContainsReferences<T>())
        {
            DecodeObjects<T>(codecs);
        }

        if (T.TextCount > 0)
        {
            byte* next = (byte*)_pin.Pointer + _header.RowBytes;
            foreach (ref T row in Batch<T>())
            {
                for (int i = 0; i < T.TextCount; i++)
                {
                    ref Utf8Text text = ref T.TextAt(ref row, i);
                    if (text.IsBorrowed)
                    {
                        text = text.MovedTo(next);
                        next += text.ByteCount;
                    }
                }
            }
        }
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public Span<T> Batch<T>() =>
        RuntimeHelpers.IsReferenceOrContainsReferences<T>()
            ? Unsafe.As<T[]>(_decoded).AsSpan(0, Rows)
            : MemoryMarshal.CreateSpan(ref Unsafe.AsRef<T>(_pin.Pointer), Rows);

    public void Dispose()
    {
        _pin.Dispose();
        _stored.Dispose();
        _expanded.Dispose();
        _decoded = null;
    }

    private void DecodeObjects<T>(CodecContext codecs)
    {
        T[] rows = _decoded is T[] kept && kept.Length >= Rows ? kept : new T[Rows];
        _decoded = rows;
        var reader = new MessagePackReader(_payload[.._header.RowBytes]);
        for (int i = 0; i < Rows; i++)
        {
            rows[i] = Codec<T>.Read(ref reader, codecs);
        }
    }
}
