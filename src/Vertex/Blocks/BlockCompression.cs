using K4os.Compression.LZ4;

namespace DryadNet.Vertex;

/// <summary>A method for each library, so that one that is not used is not loaded.</summary>
internal static class BlockCompression
{
    /// <summary>The size of the compressed bytes, or a negative number if they do not fit.</summary>
    public static int Compress(ChannelCompression method, ReadOnlySpan<byte> source, Span<byte> target) =>
        method == ChannelCompression.Zstd ? Zstd.Compress(source, target) : CompressLz4(source, target);

    public static void Expand(ChannelCompression method, ReadOnlySpan<byte> source, Span<byte> target) =>
        _ = method == ChannelCompression.Zstd ? Zstd.Expand(source, target) : ExpandLz4(source, target);

    private static int CompressLz4(ReadOnlySpan<byte> source, Span<byte> target) => LZ4Codec.Encode(source, target);

    private static int ExpandLz4(ReadOnlySpan<byte> source, Span<byte> target) => LZ4Codec.Decode(source, target);

    private static class Zstd
    {
        [ThreadStatic]
        private static ZstdSharp.Compressor? t_compressor;

        [ThreadStatic]
        private static ZstdSharp.Decompressor? t_decompressor;

        public static int Compress(ReadOnlySpan<byte> source, Span<byte> target) =>
            (t_compressor ??= new(level: 1)).TryWrap(source, target, out int written) ? written : -1;

        public static int Expand(ReadOnlySpan<byte> source, Span<byte> target) => (t_decompressor ??= new()).Unwrap(source, target);
    }
}
