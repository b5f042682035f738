using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>
/// Independent bits of one hash for each use of it. The keys of a partition share the bits that routed them, and a table that is
/// filled in the slot order of another would cluster if the two used the same bits.
/// </summary>
internal static class HashBits
{
    /// <summary>How many ways an operator that is out of memory splits its input.</summary>
    public const int Fanout = 32;

    public static ulong Seed(int use) => StableHash.Of((ulong)use + 1) | 1;

    /// <summary>What a slot holds of the hash. Never zero, which marks an empty slot.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static uint Tag(ulong hash, ulong seed) => (uint)((hash * seed) >> 32) | 0x8000_0000;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static int SpillPartition(ulong hash, int level) => StableHash.Partition(StableHash.Combine(hash, (ulong)level), Fanout);
}
