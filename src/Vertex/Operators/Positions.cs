using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>Arithmetic for operators that place rows by their index.</summary>
internal static class Positions
{
    /// <summary>Greater than the position of any row.</summary>
    public const long Beyond = 1L << 62;

    private static readonly long[] OwnBlock = [0];
    private static readonly long[] PreviousAndOwnBlock = [-1, 0];

    /// <summary>A partition's first place in an order that needs no counts: the partition, then 40 bits for the row.</summary>
    public static long FirstOf(int partition) => (long)partition << 40;

    public static int PartitionOf(long position) => (int)(position >> 40);

    /// <summary>Splits the positions below a total into ranges of even size.</summary>
    public static int Range(long position, long total, int ranges) => Math.Min(ranges - 1, (int)(position * ((double)ranges / total)));

    /// <summary>
    /// The blocks that need an element, counted from its own: that one, and the one before if a window that starts there reaches it.
    /// </summary>
    /// <param name="index">The element's index.</param>
    /// <param name="blockBits">A block has 2 to this power elements.</param>
    /// <param name="size">The size of a window.</param>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static long[] WindowBlocks(long index, int blockBits, int size) =>
        index >> blockBits > 0 && (index & ((1L << blockBits) - 1)) < size - 1 ? PreviousAndOwnBlock : OwnBlock;

    public static IEnumerable<T[]> Windows<T>(IEnumerable<KeyValuePair<long, T>> elements, int size) =>
        new SlidingWindows<T>(elements, size);
}
