namespace DryadNet.Storage.Parquet;

/// <summary>The bounds of each data page of a column chunk, in the order of its <see cref="OffsetIndex"/>.</summary>
internal sealed unsafe class ColumnIndex
{
    private readonly byte[] _bytes;
    private readonly Range[] _mins;
    private readonly Range[] _maxes;

    public ColumnIndex(ParquetFile file, ColumnChunk chunk, int pages)
    {
        _bytes = file.ReadBytes(chunk.ColumnIndexOffset, chunk.ColumnIndexBytes);
        (LacksBounds, _mins, _maxes) = (new bool[pages], new Range[pages], new Range[pages]);
        int listsFound = 0;
        fixed (byte* start = _bytes)
        {
            var thrift = new ThriftReader(start, _bytes.Length);
            for (int id = 0; thrift.NextField(ref id);)
            {
                if (id == 5)
                {
                    NullCounts = new long[thrift.List() == pages ? pages : throw Mismatch()];
                    for (int page = 0; page < pages; page++)
                    {
                        NullCounts[page] = thrift.Int64();
                    }

                    continue;
                }

                if (id is < 1 or > 3)
                {
                    thrift.Skip();
                    continue;
                }

                listsFound |= thrift.List() == pages ? 1 << id : throw Mismatch();
                for (int page = 0; page < pages; page++)
                {
                    if (id == 1)
                    {
                        LacksBounds[page] = thrift.BooleanItem();
                    }
                    else
                    {
                        (id == 2 ? _mins : _maxes)[page] = thrift.Binary();
                    }
                }
            }
        }

        if (listsFound != 0b1110)
        {
            throw Mismatch();
        }
    }

    /// <summary>Whether a page has no bounds. The format allows that only for a page of nulls, but writers also use it for others.</summary>
    public bool[] LacksBounds { get; }

    /// <summary>Null if the writer has not counted them.</summary>
    public long[]? NullCounts { get; }

    public (ReadOnlyMemory<byte> Min, ReadOnlyMemory<byte> Max) Bounds(int page) =>
        (_bytes.AsMemory(_mins[page]), _bytes.AsMemory(_maxes[page]));

    private static InvalidDataException Mismatch() => new("A column index does not agree with its offset index.");
}
