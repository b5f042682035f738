namespace DryadNet.Storage.Parquet;

/// <summary>What the footer says of a row group.</summary>
internal sealed class RowGroupFooter
{
    private readonly FileFooter _footer;

    // Where each chunk's struct starts in the footer, and where the last ends.
    private readonly int[] _starts = [0];
    private ColumnChunk?[]? _chunks;

    public RowGroupFooter(FileFooter footer, int index, ref ThriftReader thrift)
    {
        (_footer, Index, Rows) = (footer, index, -1);
        for (int id = 0; thrift.NextField(ref id);)
        {
            switch (id)
            {
                case 1:
                    _starts = new int[thrift.ListOfStructs() + 1];
                    for (int column = 0; column < ColumnCount; column++)
                    {
                        _starts[column] = thrift.Position;
                        thrift.SkipStruct();
                    }

                    _starts[^1] = thrift.Position;
                    break;
                case 2:
                    UncompressedBytes = thrift.Int64();
                    break;
                case 3:
                    Rows = thrift.Int64();
                    break;
                default:
                    thrift.Skip();
                    break;
            }
        }

        if (Rows < 0)
        {
            throw new InvalidDataException("A row group has no count of rows.");
        }
    }

    public int Index { get; }

    public long Rows { get; }

    /// <summary>The number of rows in the row groups before it.</summary>
    public long FirstRow { get; set; }

    public long UncompressedBytes { get; }

    public int ColumnCount => _starts.Length - 1;

    /// <summary>The ColumnChunk struct of a column, as it is stored.</summary>
    public ReadOnlyMemory<byte> ColumnBytes(int column) => _footer.Bytes.AsMemory(_starts[column].._starts[column + 1]);

    /// <summary>A query that only counts reads no page, so this compares the count of rows with the first column's count of values.</summary>
    public void CheckRows()
    {
        if (
            ColumnCount > 0
            && _footer.Root.Leaves.FirstOrDefault() is { } leaf
            && Column(0).Values is var values
            && (leaf.Repeats > 0 && Rows > 0 ? values < Rows : values != Rows)
        )
        {
            throw new InvalidDataException($"A row group should have {Rows} rows, and its first column has {values} values.");
        }
    }

    /// <summary>Threads that race here parse a chunk twice, which does no harm.</summary>
    public ColumnChunk Column(int column) =>
        (_chunks ??= new ColumnChunk?[ColumnCount])[column] ??= new ColumnChunk(ColumnBytes(column), _footer.Leaves[column]);
}
