namespace DryadNet.Vertex;

/// <summary>Arithmetic for operators that place rows by their index.</summary>
internal static class Positions
{
    /// <summary>Greater than the position of any row.</summary>
    public const long Beyond = 1L << 62;

    /// <summary>A partition's first place in an order that needs no counts: the partition, then 40 bits for the row.</summary>
    public static long FirstOf(int partition) => (long)partition << 40;

    public static int PartitionOf(long position) => (int)(position >> 40);

    /// <summary>Splits the positions below a total into ranges of even size.</summary>
    public static int Range(long position, long total, int ranges) => Math.Min(ranges - 1, (int)(position * ((double)ranges / total)));

    /// <summary>The blocks that need an element: its own, and the one before if a window that starts there reaches it.</summary>
    public static long[] WindowBlocks(long index, long blockRows, int size) =>
        index >= blockRows && index % blockRows < size - 1 ? [(index / blockRows) - 1, index / blockRows] : [index / blockRows];

    /// <summary>Every run of <paramref name="size"/> elements. An element that two blocks needed comes twice in a row.</summary>
    public static IEnumerable<T[]> Windows<T>(IEnumerable<KeyValuePair<long, T>> elements, int size)
    {
        var window = new Queue<T>();
        long last = -1;
        foreach ((long index, T element) in elements)
        {
            if (index == last)
            {
                continue;
            }

            last = index;
            window.Enqueue(element);
            if (window.Count == size)
            {
                yield return window.ToArray();
                window.Dequeue();
            }
        }
    }
}
