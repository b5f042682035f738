namespace DryadNet.Storage.Parquet;

/// <summary>Where each data page of a column chunk lies, and its first row in the row group. Such pages start with a new row.</summary>
internal sealed unsafe class OffsetIndex
{
    private OffsetIndex(int pages) => (Offsets, FirstRows) = (new long[pages], new long[pages]);

    public long[] Offsets { get; }

    public long[] FirstRows { get; }

    /// <summary>Null if the chunk has none.</summary>
    public static OffsetIndex? Read(ParquetFile file, ColumnChunk chunk, long rows)
    {
        if (chunk.OffsetIndexOffset == 0 || chunk.IsEncrypted)
        {
            return null;
        }

        OffsetIndex? index = null;
        fixed (byte* start = file.ReadBytes(chunk.OffsetIndexOffset, chunk.OffsetIndexBytes))
        {
            var thrift = new ThriftReader(start, chunk.OffsetIndexBytes);
            for (int id = 0; thrift.NextField(ref id);)
            {
                if (id == 1)
                {
                    index = new OffsetIndex(thrift.ListOfStructs());
                    index.ReadPages(ref thrift);
                }
                else
                {
                    thrift.Skip();
                }
            }
        }

        return index is { FirstRows: [0, ..] } && index.FirstRows[^1] < rows && index.Offsets[0] >= chunk.Offset
            ? index
            : throw Disordered();
    }

    public int PageOf(long row) => FirstRows.AsSpan().BinarySearch(row) is var page && page >= 0 ? page : ~page - 1;

    private static InvalidDataException Disordered() => new("An offset index does not agree with its column.");

    private void ReadPages(ref ThriftReader thrift)
    {
        for (int page = 0; page < Offsets.Length; page++)
        {
            for (int id = 0; thrift.NextField(ref id);)
            {
                if (id is 1 or 3)
                {
                    (id == 1 ? Offsets : FirstRows)[page] = thrift.Int64();
                }
                else
                {
                    thrift.Skip();
                }
            }

            if (page > 0 && (Offsets[page] <= Offsets[page - 1] || FirstRows[page] <= FirstRows[page - 1]))
            {
                throw Disordered();
            }
        }
    }
}
