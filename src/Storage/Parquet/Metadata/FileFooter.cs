namespace DryadNet.Storage.Parquet;

/// <summary>A file's metadata. It does not change, so threads share it. Column chunks are parsed when they are first asked for.</summary>
internal sealed unsafe class FileFooter
{
    private readonly List<SchemaElement> _schema = [];
    private readonly List<RowGroupFooter> _rowGroups = [];
    private readonly List<bool> _hasTypeOrder = [];
    private readonly Dictionary<string, Range> _keyValues = [];

    /// <param name="bytes">The FileMetaData struct.</param>
    /// <param name="offset">Where it starts in the file.</param>
    public FileFooter(byte[] bytes, long offset)
    {
        (Bytes, Offset) = (bytes, offset);
        fixed (byte* start = bytes)
        {
            var thrift = new ThriftReader(start, bytes.Length);
            for (int id = 0; thrift.NextField(ref id);)
            {
                ReadField(ref thrift, id);
            }
        }

        Root = ParquetNode.Of(_schema);
        Leaves = [.. _schema.Skip(1).Where(element => element.IsLeaf)];
        long rows = 0;
        foreach (RowGroupFooter group in _rowGroups)
        {
            group.FirstRow = rows;
            rows += group.Rows;
            if (group.Rows < 0 || rows < 0 || (group.Rows > 0 && group.ColumnCount != Leaves.Length))
            {
                throw new InvalidDataException("A row group does not agree with the schema.");
            }
        }

        // Some writers get the file's own count wrong, so where it differs, the columns decide.
        if (Rows != rows && Leaves.Length == 0)
        {
            throw new InvalidDataException($"It should have {Rows} rows, and its row groups have {rows}.");
        }

        foreach (RowGroupFooter group in Rows == rows ? [] : _rowGroups)
        {
            group.CheckRows();
        }

        Rows = rows;
    }

    public byte[] Bytes { get; }

    /// <summary>Where the footer starts in the file. Pages, indexes and Bloom filters lie before that.</summary>
    public long Offset { get; }

    public long Rows { get; private set; }

    public string CreatedBy { get; private set; } = "";

    public IReadOnlyList<SchemaElement> Schema => _schema;

    public StructNode Root { get; }

    /// <summary>The schema's columns, in the order of each row group's chunks.</summary>
    public SchemaElement[] Leaves { get; }

    public IReadOnlyList<RowGroupFooter> RowGroups => _rowGroups;

    /// <summary>A value of the key-value metadata, or null.</summary>
    public string? ValueOf(string key) =>
        _keyValues.TryGetValue(key, out Range value) ? System.Text.Encoding.UTF8.GetString(Bytes.AsSpan(value)) : null;

    /// <summary>Whether a column's bounds are known to follow the order of its logical type.</summary>
    public bool HasOrderedBounds(int column) =>
        Leaves[column].Type is var type
        && (column < _hasTypeOrder.Count ? _hasTypeOrder[column] && Enum.IsDefined(type.Annotation) : type.SortsAsSigned);

    /// <summary>
    /// Whether the bounds of a column's row groups cover all their pages. Polars finds them from the bounds of the pages, which it compares as
    /// they are stored. That is the wrong order for unsigned integers and wide decimals. It also leaves out every page that holds a NaN.
    /// </summary>
    public bool HasSoundGroupBounds(int column) =>
        !CreatedBy.StartsWith("Polars", StringComparison.Ordinal)
        || Leaves[column].Type is { SortsAsText: true } or { SortsAsSigned: true, Stored: not (StoredType.Float or StoredType.Double) };

    private void ReadField(ref ThriftReader thrift, int id)
    {
        switch (id)
        {
            case 2:
                for (int count = thrift.ListOfStructs(); count > 0; count--)
                {
                    _schema.Add(SchemaElement.Read(ref thrift));
                }

                break;
            case 3:
                Rows = thrift.Int64();
                break;
            case 4:
                for (int count = thrift.ListOfStructs(); count > 0; count--)
                {
                    _rowGroups.Add(new RowGroupFooter(this, _rowGroups.Count, ref thrift));
                }

                break;
            case 5:
                for (int count = thrift.ListOfStructs(); count > 0; count--)
                {
                    ReadKeyValue(ref thrift);
                }

                break;
            case 6:
                CreatedBy = thrift.Text();
                break;
            case 7:
                for (int count = thrift.ListOfStructs(); count > 0; count--)
                {
                    _hasTypeOrder.Add(false);
                    for (int order = 0; thrift.NextField(ref order); thrift.Skip())
                    {
                        _hasTypeOrder[^1] = order == 1;
                    }
                }

                break;
            default:
                thrift.Skip();
                break;
        }
    }

    private void ReadKeyValue(ref ThriftReader thrift)
    {
        (string key, Range value) = ("", default);
        for (int id = 0; thrift.NextField(ref id);)
        {
            switch (id)
            {
                case 1:
                    key = thrift.Text();
                    break;
                case 2:
                    value = thrift.Binary();
                    break;
                default:
                    thrift.Skip();
                    break;
            }
        }

        _keyValues.TryAdd(key, value);
    }
}
