using System.Runtime.InteropServices;

namespace DryadNet.Storage;

/// <summary>
/// The reference implementations of LZ4 and zstd, which ParquetSharp's native library contains and, on Linux and macOS, exports. They run
/// at full speed from the first block. The .NET ports are not precompiled, so they take several times as long until the runtime has
/// optimized them, which on a busy machine takes seconds. The library's Snappy is not used, since it is slower than Snappier.
/// </summary>
internal sealed unsafe class NativeDecompressors : Decompressors
{
    [ThreadStatic]
    private static NativeZstd? t_zstd;

    private readonly delegate* unmanaged<byte*, byte*, int, int, int> _lz4;
    private readonly NativeZstd.Functions _zstd;
    private readonly bool _isComplete;

    private NativeDecompressors(nint library)
    {
        bool isComplete = true;
        _lz4 = (delegate* unmanaged<byte*, byte*, int, int, int>)Find("LZ4_decompress_safe");
        _zstd = new NativeZstd.Functions(Find);
        _isComplete = isComplete;

        nint Find(string name)
        {
            isComplete &= NativeLibrary.TryGetExport(library, name, out nint function);
            return function;
        }
    }

    /// <summary>Null if the library is not built for this platform, or lacks one of the functions.</summary>
    public static NativeDecompressors? TryLoad() =>
        !OperatingSystem.IsWindows()
        && NativeLibrary.TryLoad("ParquetSharpNative", typeof(ParquetSharp.ParquetFileWriter).Assembly, null, out nint library)
        && new NativeDecompressors(library) is { _isComplete: true } codecs
            ? codecs
            : null;

    public override bool FromLz4(ReadOnlySpan<byte> from, Span<byte> to)
    {
        fixed (
            byte* input = from,
                output = to
        )
        {
            return _lz4(input, output, from.Length, to.Length) == to.Length;
        }
    }

    public override bool FromZstd(ReadOnlySpan<byte> from, Span<byte> to) => (t_zstd ??= new(_zstd)).DecompressBlock(from, to);

    public override Stream OpenZstd(Stream stored, int largestWindowLog)
    {
        var zstd = new NativeZstd(_zstd);
        zstd.LimitWindow(largestWindowLog);
        return new NativeZstdStream(zstd, stored);
    }
}
