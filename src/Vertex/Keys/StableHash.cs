using System.IO.Hashing;
using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>The building blocks of the hash that routes keys. Every bit of a result depends on every bit of the input.</summary>
internal static partial class StableHash
{
    /// <summary>Stored tables record this. Raise it whenever the hash of any key changes.</summary>
    public const int Version = 1;

    private const ulong Golden = 0x9E3779B97F4A7C15;
    private const ulong Odd = 0xD6E8FEB86659FD93;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ulong Of(ulong bits)
    {
        bits = (bits ^ (bits >> 32)) * Golden;
        bits = (bits ^ (bits >> 29)) * Odd;
        return bits ^ (bits >> 32);
    }

    /// <summary>Extends a hash with the next part of a key.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ulong Combine(ulong hash, ulong next) => Of((hash * Golden) + next);

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static ulong OfBytes(ReadOnlySpan<byte> bytes) => XxHash3.HashToUInt64(bytes);

    /// <summary>The partition of a hash, from its high bits; hash tables use the low ones.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static int Partition(ulong hash, int count) => (int)(((hash >> 32) * (ulong)count) >> 32);
}
