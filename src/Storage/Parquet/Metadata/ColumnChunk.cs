namespace DryadNet.Storage.Parquet;

/// <summary>Parquet's compression codecs, with the format's numbers.</summary>
internal enum PageCodec
{
    Uncompressed,
    Snappy,
    Gzip,
    Lzo,
    Brotli,
    Lz4Hadoop,
    Zstd,
    Lz4Raw,
}

/// <summary>What the footer says of one column of one row group. Offsets are from the file's start, and are checked where they are used.</summary>
internal sealed unsafe class ColumnChunk
{
    private readonly ReadOnlyMemory<byte> _bytes;
    private readonly SchemaElement _leaf;
    private StoredType? _type;
    private long _dataOffset;
    private long _dictionaryOffset;
    private Range? _min;
    private Range? _max;

    public ColumnChunk(ReadOnlyMemory<byte> bytes, SchemaElement leaf)
    {
        (_bytes, _leaf) = (bytes, leaf);
        fixed (byte* start = bytes.Span)
        {
            var thrift = new ThriftReader(start, bytes.Length);
            for (int id = 0; thrift.NextField(ref id);)
            {
                ReadField(ref thrift, id);
            }
        }

        if (_type != leaf.Type.Stored || Values < 0 || CompressedBytes < 0 || UncompressedBytes < 0)
        {
            throw new InvalidDataException($"The metadata of the column '{leaf.Name}' does not agree with the schema.");
        }
    }

    public PageCodec Codec { get; private set; }

    /// <summary>The number of values, with the nulls.</summary>
    public long Values { get; private set; }

    /// <summary>Where its first page starts. Some writers give a dictionary's offset as zero when there is none.</summary>
    public long Offset => _dictionaryOffset > 0 && (_dictionaryOffset < _dataOffset || _dataOffset == 0) ? _dictionaryOffset : _dataOffset;

    public long CompressedBytes { get; private set; }

    public long UncompressedBytes { get; private set; }

    public long? NullCount { get; private set; }

    /// <summary>Its least and greatest value, plainly encoded. <see cref="FileFooter.HasOrderedBounds"/> tells whether they can be used.</summary>
    public (ReadOnlyMemory<byte> Min, ReadOnlyMemory<byte> Max)? Bounds =>
        (_min, _max) is ({ } min, { } max) ? (_bytes[min], _bytes[max]) : null;

    /// <summary>Zero if it has no Bloom filter.</summary>
    public long BloomFilterOffset { get; private set; }

    /// <summary>Zero if the writer has not given it.</summary>
    public int BloomFilterBytes { get; private set; }

    /// <summary>Zero if it has no offset index.</summary>
    public long OffsetIndexOffset { get; private set; }

    public int OffsetIndexBytes { get; private set; }

    /// <summary>Zero if it has no column index.</summary>
    public long ColumnIndexOffset { get; private set; }

    public int ColumnIndexBytes { get; private set; }

    public bool IsEncrypted { get; private set; }

    /// <summary>Whether its pages are in another file, as in the _metadata file of a folder.</summary>
    public bool IsElsewhere { get; private set; }

    private void ReadField(ref ThriftReader thrift, int id)
    {
        switch (id)
        {
            case 1:
                IsElsewhere = thrift.Text().Length > 0;
                break;
            case 3:
                for (int inner = thrift.Struct(); thrift.NextField(ref inner);)
                {
                    ReadMetaDataField(ref thrift, inner);
                }

                break;
            case 4:
                OffsetIndexOffset = thrift.Int64();
                break;
            case 5:
                OffsetIndexBytes = thrift.Int32();
                break;
            case 6:
                ColumnIndexOffset = thrift.Int64();
                break;
            case 7:
                ColumnIndexBytes = thrift.Int32();
                break;
            default:
                IsEncrypted |= id == 8;
                thrift.Skip();
                break;
        }
    }

    private void ReadMetaDataField(ref ThriftReader thrift, int id)
    {
        switch (id)
        {
            case 1:
                _type = (StoredType)thrift.Int32();
                break;
            case 4:
                Codec = (PageCodec)thrift.Int32();
                break;
            case 5:
                Values = thrift.Int64();
                break;
            case 6:
                UncompressedBytes = thrift.Int64();
                break;
            case 7:
                CompressedBytes = thrift.Int64();
                break;
            case 9:
                _dataOffset = thrift.Int64();
                break;
            case 11:
                _dictionaryOffset = thrift.Int64();
                break;
            case 12:
                ReadStatistics(ref thrift);
                break;
            case 14:
                BloomFilterOffset = thrift.Int64();
                break;
            // Dremio has used this number for a field of its own.
            case 15 when thrift.Type == ThriftType.Int32:
                BloomFilterBytes = thrift.Int32();
                break;
            default:
                thrift.Skip();
                break;
        }
    }

    /// <summary>Fields 1 and 2 are the older bounds, which were found by signed comparison whatever the type.</summary>
    private void ReadStatistics(ref ThriftReader thrift)
    {
        for (int id = thrift.Struct(); thrift.NextField(ref id);)
        {
            switch (id)
            {
                case 1 when _leaf.Type.SortsAsSigned:
                case 5:
                    _max = thrift.Binary();
                    break;
                case 2 when _leaf.Type.SortsAsSigned:
                case 6:
                    _min = thrift.Binary();
                    break;
                case 3:
                    NullCount = thrift.Int64();
                    break;
                default:
                    thrift.Skip();
                    break;
            }
        }
    }
}
