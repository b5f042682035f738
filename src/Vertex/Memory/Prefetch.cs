using System.Runtime.CompilerServices;
using System.Runtime.Intrinsics.X86;

namespace DryadNet.Vertex;

internal static class Prefetch
{
    private const int LineBytes = 64;

    /// <summary>
    /// Starts loading a value into the cache. If the collector moves it meanwhile, only the hint is lost. The reference must be to a value
    /// that exists, or to the start of an empty span.
    /// </summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static unsafe void Of<T>(ref T value)
    {
        if (Sse.IsSupported)
        {
            byte* start = (byte*)Unsafe.AsPointer(ref value);
            Sse.Prefetch0(start);
            if (Unsafe.SizeOf<T>() > 16)
            {
                Sse.Prefetch0(start + Unsafe.SizeOf<T>() - 1);
            }
        }
        else if (!Unsafe.IsNullRef(ref value))
        {
            // .NET has no prefetch instruction for Arm64. The JIT keeps a load whose result is unused, and no later instruction waits for it.
            _ = Unsafe.As<T, byte>(ref value) == 0;
        }
    }

    /// <summary>For a writer of more streams than the processor can follow: starts loading where the next value will go.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static unsafe void After<T>(ref T value)
    {
        byte* next = (byte*)Unsafe.AsPointer(ref value) + Unsafe.SizeOf<T>();
        if (Unsafe.SizeOf<T>() > LineBytes)
        {
            From(next);
        }
        else if (Sse.IsSupported)
        {
            Sse.Prefetch0(next + LineBytes - 1);
        }
    }

    /// <summary>Starts loading the two cache lines that follow the one with an address. It may be any address.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static unsafe void From(byte* address)
    {
        if (Sse.IsSupported)
        {
            Sse.Prefetch0(address + LineBytes - 1);
            Sse.Prefetch0(address + (2 * LineBytes) - 1);
        }
    }
}
