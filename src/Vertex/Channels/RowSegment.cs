namespace DryadNet.Vertex;

/// <summary>A run of rows that one producer wrote for one partition: a <see cref="RowStore"/> or a <see cref="BlockSegment"/>.</summary>
internal abstract class RowSegment
{
    private protected RowSegment() { }
}

/// <summary>Rows that arrive as blocks, from a file or from the network.</summary>
internal abstract class BlockSegment : RowSegment
{
    /// <summary>A stream of whole blocks, as <see cref="RowStore.WriteBlocks"/> wrote them, one store's or several in a row.</summary>
    public abstract Stream Open();

    /// <summary>What to throw when the stream fails its checksum or stops short, so that the producer is blamed.</summary>
    public abstract Exception Damaged(string reason);
}

/// <summary>Rows held by this process, in memory or spilled. Once written it never changes, and any number of threads may read it.</summary>
internal abstract class RowStore : RowSegment, IDisposable
{
    public abstract long Rows { get; }

    /// <summary>The size of the rows in memory, wherever they are now.</summary>
    public abstract long Bytes { get; }

    /// <summary>Writes the rows as checksummed blocks and an end mark, and returns a fingerprint of them.</summary>
    public abstract ulong WriteBlocks(Stream destination, ChannelCompression compression);

    public abstract void Dispose();
}
