using K4os.Compression.LZ4;
using ZstdSharp;
using ZstdSharp.Unsafe;

namespace DryadNet.Storage;

/// <summary>
/// Decompresses LZ4 and zstd with their .NET ports. A method for a block returns whether the input is sound and fills the output exactly.
/// Each codec has its own methods, so that only the libraries that a file needs are loaded.
/// </summary>
internal class Decompressors
{
    [ThreadStatic]
    private static Decompressor? t_zstd;

    /// <summary>The native codecs where this platform has them, and otherwise the ports.</summary>
    public static Decompressors Fastest { get; } = NativeDecompressors.TryLoad() ?? new Decompressors();

    public virtual bool FromLz4(ReadOnlySpan<byte> from, Span<byte> to) => LZ4Codec.Decode(from, to) == to.Length;

    public virtual bool FromZstd(ReadOnlySpan<byte> from, Span<byte> to)
    {
        try
        {
            return (t_zstd ??= new()).TryUnwrap(from, to, out int written) && written == to.Length;
        }
        catch (ZstdException)
        {
            return false;
        }
    }

    /// <summary>The content of a stream of frames. Reading it throws ZstdException for damage, and EndOfStreamException if it is cut short.</summary>
    public virtual Stream OpenZstd(Stream stored, int largestWindowLog)
    {
        var zstd = new DecompressionStream(stored, checkEndOfStream: true);
        zstd.SetParameter(ZSTD_dParameter.ZSTD_d_windowLogMax, largestWindowLog);
        return zstd;
    }
}
