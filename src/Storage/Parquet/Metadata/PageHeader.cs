namespace DryadNet.Storage.Parquet;

internal enum PageKind
{
    Data,
    Index,
    Dictionary,
    DataV2,
}

/// <summary>Parquet's encodings, with the format's numbers.</summary>
internal enum PageEncoding
{
    Plain = 0,
    PlainDictionary = 2,
    Rle = 3,
    BitPacked = 4,
    DeltaBinaryPacked = 5,
    DeltaLengthByteArray = 6,
    DeltaByteArray = 7,
    RleDictionary = 8,
    ByteStreamSplit = 9,
}

/// <summary>What comes before each page.</summary>
internal struct PageHeader
{
    public PageKind Kind;
    public int UncompressedBytes;
    public int CompressedBytes;
    public int? Checksum;

    /// <summary>The number of values, with the nulls.</summary>
    public int Values;
    public PageEncoding Encoding;
    public PageEncoding DefinitionEncoding;
    public PageEncoding RepetitionEncoding;

    // A version 2 data page starts with its levels, which are not compressed, and says whether its values are.
    public int DefinitionBytes;
    public int RepetitionBytes;
    public bool IsUncompressed;

    /// <summary>Where the page's bytes start in the file.</summary>
    public long Offset;

    public readonly bool HasCodes => Encoding is PageEncoding.RleDictionary or PageEncoding.PlainDictionary;

    public static PageHeader Read(ref ThriftReader thrift)
    {
        var header = new PageHeader
        {
            Kind = (PageKind)(-1),
            Values = -1,
            UncompressedBytes = -1,
            CompressedBytes = -1,
        };
        for (int id = 0; thrift.NextField(ref id);)
        {
            switch (header.Kind, id)
            {
                case (_, 1):
                    header.Kind = (PageKind)thrift.Int32();
                    break;
                case (_, 2):
                    header.UncompressedBytes = thrift.Int32();
                    break;
                case (_, 3):
                    header.CompressedBytes = thrift.Int32();
                    break;
                case (_, 4):
                    header.Checksum = thrift.Int32();
                    break;
                case (PageKind.Data, 5) or (PageKind.Dictionary, 7) or (PageKind.DataV2, 8):
                    for (int inner = thrift.Struct(); thrift.NextField(ref inner);)
                    {
                        header.ReadFieldOfKind(ref thrift, inner);
                    }

                    break;
                default:
                    thrift.Skip();
                    break;
            }
        }

        return
            (uint)header.Kind <= (uint)PageKind.DataV2
            && (header.Values >= 0 || header.Kind == PageKind.Index)
            && (header.DefinitionBytes | header.RepetitionBytes) >= 0
            && (long)header.DefinitionBytes + header.RepetitionBytes <= Math.Min(header.UncompressedBytes, header.CompressedBytes)
            ? header
            : throw new InvalidDataException("A page header is incomplete or contradicts itself.");
    }

    private void ReadFieldOfKind(ref ThriftReader thrift, int id)
    {
        switch (Kind, id)
        {
            case (_, 1):
                Values = thrift.Int32();
                break;
            case (PageKind.Data or PageKind.Dictionary, 2) or (PageKind.DataV2, 4):
                Encoding = (PageEncoding)thrift.Int32();
                break;
            case (PageKind.Data, 3):
                DefinitionEncoding = (PageEncoding)thrift.Int32();
                break;
            case (PageKind.Data, 4):
                RepetitionEncoding = (PageEncoding)thrift.Int32();
                break;
            case (PageKind.DataV2, 5):
                DefinitionBytes = thrift.Int32();
                break;
            case (PageKind.DataV2, 6):
                RepetitionBytes = thrift.Int32();
                break;
            case (PageKind.DataV2, 7):
                IsUncompressed = !thrift.Boolean();
                break;
            default:
                thrift.Skip();
                break;
        }
    }
}
