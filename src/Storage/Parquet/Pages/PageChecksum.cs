using System.IO.Hashing;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;
using System.Runtime.Intrinsics.X86;

namespace DryadNet.Storage.Parquet;

/// <summary>
/// The CRC-32 of a page. The library's loop is not precompiled, and until the runtime has optimized it, it takes longer than the rest of a
/// scan. So on x64 a page is first folded into 64 bytes with the same remainder, and the library gets only those and the last few.
/// </summary>
internal static class PageChecksum
{
    private const int StepBytes = 64;

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public static uint Of(ReadOnlySpan<byte> page)
    {
        if (!Pclmulqdq.IsSupported || page.Length < 2 * StepBytes)
        {
            return Crc32.HashToUInt32(page);
        }

        // CRC-32 inverts the first four bytes. That must happen before they are folded, and is undone for the library, which does it again.
        Vector128<ulong> inverted = Vector128.Create(uint.MaxValue, 0UL);
        ReadOnlySpan<Vector128<ulong>> parts = MemoryMarshal.Cast<byte, Vector128<ulong>>(page[..^(page.Length % StepBytes)]);
        (Vector128<ulong> a, Vector128<ulong> b, Vector128<ulong> c, Vector128<ulong> d) = (
            parts[0] ^ inverted,
            parts[1],
            parts[2],
            parts[3]
        );
        for (int i = 4; i < parts.Length; i += 4)
        {
            (a, b, c, d) = (Fold(a) ^ parts[i], Fold(b) ^ parts[i + 1], Fold(c) ^ parts[i + 2], Fold(d) ^ parts[i + 3]);
        }

        Span<byte> rest = MemoryMarshal.AsBytes((Span<Vector128<ulong>>)[a ^ inverted, b, c, d, default, default, default, default]);
        page[^(page.Length % StepBytes)..].CopyTo(rest[StepBytes..]);
        return Crc32.HashToUInt32(rest[..(StepBytes + (page.Length % StepBytes))]);
    }

    /// <summary>
    /// Sixteen bytes that leave the same remainder as these do, when they stand 64 bytes later. The factors are x^544 and x^480 modulo the
    /// polynomial, with their bits reversed.
    /// </summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static Vector128<ulong> Fold(Vector128<ulong> bytes)
    {
        Vector128<ulong> factors = Vector128.Create(0x1_5444_2BD4UL, 0x1_C6E4_1596UL);
        return Pclmulqdq.CarrylessMultiply(bytes, factors, 0x00) ^ Pclmulqdq.CarrylessMultiply(bytes, factors, 0x11);
    }
}
