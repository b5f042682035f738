using System.Buffers.Binary;
using System.IO.Compression;
using K4os.Compression.LZ4;

namespace DryadNet.Storage.Parquet;

/// <summary>Decompresses pages. Each codec has a method of its own, so that only the libraries that a file needs are loaded.</summary>
internal static unsafe class PageCodecs
{
    [ThreadStatic]
    private static ZstdSharp.Decompressor? t_zstd;

    /// <summary>Refuses a size that no data of this length can have, before memory is set aside for it.</summary>
    public static void CheckSize(PageCodec codec, long compressed, long uncompressed)
    {
        long mostTimes = codec switch
        {
            PageCodec.Snappy => 32,
            PageCodec.Lz4Hadoop or PageCodec.Lz4Raw => 256,
            PageCodec.Gzip => 1100,
            PageCodec.Zstd => 1 << 16,
            PageCodec.Brotli => int.MaxValue,
            PageCodec.Lzo => throw new UnsupportedFeatureException("is compressed with LZO"),
            _ => throw new UnsupportedFeatureException($"is compressed with the unknown codec {(int)codec}"),
        };
        if (uncompressed > compressed * mostTimes)
        {
            throw WrongSize();
        }
    }

    /// <summary>Fills the page exactly.</summary>
    public static void Decompress(PageCodec codec, ByteCursor compressed, Span<byte> page)
    {
        var from = new ReadOnlySpan<byte>(compressed.Next, (int)compressed.Left);
        bool fits =
            page.IsEmpty
            || codec switch
            {
                PageCodec.Snappy => SnappyPage.Decompress(compressed, page),
                PageCodec.Zstd => FromZstd(from, page),
                PageCodec.Gzip => FromGzip(compressed, page),
                PageCodec.Brotli => FromBrotli(from, page),
                // Early versions of Arrow wrote a bare block under this codec's name.
                PageCodec.Lz4Hadoop => FromHadoopFrames(from, page) || FromLz4(from, page),
                _ => FromLz4(from, page),
            };
        if (!fits)
        {
            throw WrongSize();
        }
    }

    private static InvalidDataException WrongSize() => new("A page does not decompress to the size that its header gives.");

    private static bool FromZstd(ReadOnlySpan<byte> from, Span<byte> to)
    {
        try
        {
            return (t_zstd ??= new()).TryUnwrap(from, to, out int written) && written == to.Length;
        }
        catch (ZstdSharp.ZstdException e)
        {
            throw new InvalidDataException($"A page does not decompress: {e.Message}", e);
        }
    }

    /// <summary>Some writers put zlib's header in place of gzip's.</summary>
    private static bool FromGzip(ByteCursor from, Span<byte> to)
    {
        var stored = new UnmanagedMemoryStream(from.Next, from.Left);
        using Stream page =
            from.ReadByte() == 0x1F
                ? new GZipStream(stored, CompressionMode.Decompress)
                : new ZLibStream(stored, CompressionMode.Decompress);
        try
        {
            return page.ReadAtLeast(to, to.Length, throwOnEndOfStream: false) == to.Length && page.ReadByte() < 0;
        }
        catch (IOException e)
        {
            throw new InvalidDataException($"A page does not decompress: {e.Message}", e);
        }
    }

    private static bool FromBrotli(ReadOnlySpan<byte> from, Span<byte> to) =>
        BrotliDecoder.TryDecompress(from, to, out int written) && written == to.Length;

    private static bool FromLz4(ReadOnlySpan<byte> from, Span<byte> to) => LZ4Codec.Decode(from, to) == to.Length;

    /// <summary>Each block follows its size and its compressed size, both big-endian.</summary>
    private static bool FromHadoopFrames(ReadOnlySpan<byte> from, Span<byte> to)
    {
        while (from.Length >= 2 * sizeof(uint))
        {
            (uint size, uint compressed) = (BinaryPrimitives.ReadUInt32BigEndian(from), BinaryPrimitives.ReadUInt32BigEndian(from[4..]));
            from = from[(2 * sizeof(uint))..];
            if (compressed > from.Length || size > to.Length || !FromLz4(from[..(int)compressed], to[..(int)size]))
            {
                return false;
            }

            from = from[(int)compressed..];
            to = to[(int)size..];
        }

        return from.IsEmpty && to.IsEmpty;
    }
}
