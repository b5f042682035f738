using System.Runtime.InteropServices;
using ZstdSharp;
using ZstdSharp.Unsafe;

namespace DryadNet.Storage;

/// <summary>A decompressor of the native zstd library. It keeps its tables from one call to the next, and serves one thread at a time.</summary>
internal sealed unsafe class NativeZstd : SafeHandle
{
    private readonly Functions _functions;

    public NativeZstd(Functions functions)
        : base(0, ownsHandle: true)
    {
        _functions = functions;
        SetHandle(functions.Create() is not 0 and var made ? made : throw new InsufficientMemoryException());
    }

    public override bool IsInvalid => handle == 0;

    /// <summary>Returns whether whole frames decompress to exactly the output's size.</summary>
    public bool DecompressBlock(ReadOnlySpan<byte> from, Span<byte> to)
    {
        fixed (
            byte* input = from,
                output = to
        )
        {
            nuint written = _functions.DecompressBlock(handle, output, (nuint)to.Length, input, (nuint)from.Length);
            GC.KeepAlive(this);
            return written == (nuint)to.Length;
        }
    }

    public void LimitWindow(int log)
    {
        Check(_functions.SetParameter(handle, (int)ZSTD_dParameter.ZSTD_d_windowLogMax, log));
        GC.KeepAlive(this);
    }

    /// <summary>Goes on with a stream for as far as the input and the output allow. Returns whether that ended a frame.</summary>
    public bool DecompressSome(ReadOnlySpan<byte> from, Span<byte> to, out int read, out int written)
    {
        ObjectDisposedException.ThrowIf(IsClosed, this);
        fixed (
            byte* input = from,
                output = to
        )
        {
            Window source = new() { Start = input, Size = (nuint)from.Length },
                target = new() { Start = output, Size = (nuint)to.Length };
            nuint wanted = Check(_functions.DecompressStream(handle, &target, &source));
            GC.KeepAlive(this);
            (read, written) = ((int)source.Position, (int)target.Position);
            return wanted == 0;
        }
    }

    protected override bool ReleaseHandle() => _functions.Free(handle) == 0;

    // The library returns an error as its negated code. The port's exception is thrown, so that callers treat both alike.
    private static nuint Check(nuint result) =>
        (nint)result < 0 ? throw new ZstdException((ZSTD_ErrorCode)(-(nint)result), $"zstd reports error {-(nint)result}.") : result;

    /// <summary>The library's ZSTD_inBuffer and ZSTD_outBuffer.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct Window
    {
        public byte* Start;
        public nuint Size;
        public nuint Position;
    }

    /// <param name="find">The address of an exported function.</param>
    public sealed class Functions(Func<string, nint> find)
    {
        public delegate* unmanaged<nint> Create { get; } = (delegate* unmanaged<nint>)find("ZSTD_createDCtx");

        public delegate* unmanaged<nint, nuint> Free { get; } = (delegate* unmanaged<nint, nuint>)find("ZSTD_freeDCtx");

        public delegate* unmanaged<nint, int, int, nuint> SetParameter { get; } =
            (delegate* unmanaged<nint, int, int, nuint>)find("ZSTD_DCtx_setParameter");

        public delegate* unmanaged<nint, byte*, nuint, byte*, nuint, nuint> DecompressBlock { get; } =
            (delegate* unmanaged<nint, byte*, nuint, byte*, nuint, nuint>)find("ZSTD_decompressDCtx");

        public delegate* unmanaged<nint, Window*, Window*, nuint> DecompressStream { get; } =
            (delegate* unmanaged<nint, Window*, Window*, nuint>)find("ZSTD_decompressStream");
    }
}
