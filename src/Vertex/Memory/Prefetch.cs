using System.Runtime.CompilerServices;
using System.Runtime.Intrinsics.X86;

namespace DryadNet.Vertex;

internal static class Prefetch
{
    /// <summary>Starts loading a value into the cache. If the collector moves it meanwhile, only the hint is lost.</summary>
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
    }
}
