namespace DryadNet.Protocol;

/// <summary>How another process on the same machine finds a worker's <see cref="SharedMemory"/>.</summary>
/// <param name="Process">The daemon's process id.</param>
/// <param name="Descriptor">The file descriptor by which the daemon holds it.</param>
/// <param name="Name">A random name, which proves that the descriptor leads to this very memory.</param>
/// <param name="Pages">Its size.</param>
internal sealed record MemoryAddress(int Process, int Descriptor, string Name, int Pages);

/// <summary>What one writer may use: pages of shared memory under this owner's number, and a file for what does not fit.</summary>
internal sealed record ChannelSpace(long Owner, string Path);

/// <summary>Where consecutive partitions of an output lie on its worker. The output's first bytes are in pages, and the rest in a file.</summary>
/// <param name="Space">The owner of the pages, and the file.</param>
/// <param name="FirstPage">How many of the output's pages come before <paramref name="Pages"/>.</param>
/// <param name="Pages">The pages that hold these partitions, in order.</param>
/// <param name="FileStart">The offset in the output at which the file begins, or the largest long if there is no file.</param>
/// <param name="FirstPartition">The first of the partitions.</param>
/// <param name="Offsets">Where in the output each partition begins, and where the last one ends.</param>
internal sealed record StoredChannel(ChannelSpace Space, int FirstPage, int[] Pages, long FileStart, int FirstPartition, long[] Offsets)
{
    public bool HasFile => FileStart != long.MaxValue;

    public (long Start, long End) RangeOf(int partition) => (Offsets[partition - FirstPartition], Offsets[partition - FirstPartition + 1]);

    public bool Has(int first, int count) => first >= FirstPartition && count >= 0 && count < Offsets.Length - (first - FirstPartition);

    /// <summary>Describes just these partitions, or returns null if they are not all here.</summary>
    public StoredChannel? Slice(int first, int count)
    {
        if (!Has(first, count))
        {
            return null;
        }

        long[] offsets = Offsets[(first - FirstPartition)..(first - FirstPartition + count + 1)];
        (int from, int to) = (IndexOfPage(offsets[0]), IndexOfPage(offsets[^1] + SharedMemory.PageBytes - 1));
        return new StoredChannel(Space, FirstPage + from, Pages[from..to], FileStart, first, offsets);
    }

    private int IndexOfPage(long offset) => (int)Math.Min((offset / SharedMemory.PageBytes) - FirstPage, Pages.Length);
}
