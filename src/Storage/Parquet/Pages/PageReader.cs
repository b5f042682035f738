namespace DryadNet.Storage.Parquet;

/// <summary>Walks the pages of one column chunk. It reads their headers, and a page's own bytes only when that page is loaded.</summary>
internal sealed unsafe class PageReader : IDisposable
{
    private const int UsualHeaderBytes = 256;
    private const int MostHeaderBytes = 16 << 20;
    private const int HeaderGrowth = 16;

    // Before version 1.2.9, parquet-mr left the dictionary's header out of a chunk's size.
    private const int UncountedBytes = 100;

    private readonly ParquetFile _file;
    private readonly RowGroupFooter _group;
    private readonly ColumnChunk _chunk;
    private readonly FileWindow _window;
    private readonly PageBuffer _page = new();
    private readonly long _end;
    private readonly long _limit;
    private PageHeader? _dictionaryHeader;
    private DictionaryPage? _dictionary;
    private OffsetIndex? _index;
    private long _next;
    private long _valuesLeft;

    public PageReader(ParquetFile file, RowGroupFooter group, LeafNode leaf)
    {
        (_file, _group, Leaf, _chunk) = (file, group, leaf, group.Column(leaf.Column));
        if (_chunk.IsEncrypted || _chunk.IsElsewhere)
        {
            throw _chunk.IsEncrypted
                ? new InvalidDataException(ParquetFile.Encrypted)
                : new UnsupportedFeatureException("keeps its columns in other files");
        }

        (_next, _valuesLeft) = (_chunk.Offset, _chunk.Values);
        if (_next < ParquetFile.MagicBytes || _chunk.CompressedBytes > file.Footer.Offset - _next)
        {
            throw new InvalidDataException($"The column '{leaf.Name}' lies outside the file.");
        }

        _end = _next + _chunk.CompressedBytes;
        _limit = Math.Min(_end + UncountedBytes, file.Footer.Offset);
        _window = new FileWindow(file, _limit);
    }

    public LeafNode Leaf { get; }

    /// <summary>The current data page.</summary>
    public PageHeader Header { get; private set; }

    /// <summary>The header of the dictionary that the current page refers to.</summary>
    public PageHeader DictionaryHeader =>
        _dictionaryHeader ?? throw new InvalidDataException($"The column '{Leaf.Name}' lacks its dictionary.");

    /// <summary>The first use ends the life of the page that was loaded last.</summary>
    public DictionaryPage Dictionary => _dictionary ??= LoadDictionary();

    /// <summary>Moves to the next data page that has values. Returns false at the end of the chunk.</summary>
    public bool Next()
    {
        while (_valuesLeft > 0 && _next < _end)
        {
            PageHeader header = ReadHeader();
            if (header.Kind == PageKind.Dictionary)
            {
                _dictionaryHeader = _dictionaryHeader is null ? header : throw new InvalidDataException("A column has two dictionaries.");
            }
            else if (header.Kind != PageKind.Index && header.Values > 0)
            {
                _valuesLeft -=
                    header.Values <= _valuesLeft ? header.Values : throw new InvalidDataException("A column has too many values.");
                Header = header;
                return true;
            }
        }

        return false;
    }

    /// <summary>
    /// If an offset index shows a page that starts after one row and not after another, this makes the last such page the next, and returns
    /// its first row. <see cref="Next"/> must have been called before, since the dictionary comes first.
    /// </summary>
    public long? Jump(long afterRow, long toRow)
    {
        _index ??= OffsetIndex.Read(_file, _chunk, _group.Rows);
        if (_index?.PageOf(toRow) is not int page || _index.FirstRows[page] <= afterRow || _index.Offsets[page] < _next)
        {
            return null;
        }

        _next = _index.Offsets[page];
        return _index.FirstRows[page];
    }

    /// <summary>The current page, decompressed. It is good until the next call of any method.</summary>
    public ByteCursor Load() => Load(Header, _page, mayBorrow: true);

    public void Dispose()
    {
        _window.Dispose();
        _page.Dispose();
        _dictionary?.Dispose();
    }

    private DictionaryPage LoadDictionary()
    {
        var buffer = new PageBuffer();
        try
        {
            return new DictionaryPage(DictionaryHeader, Load(DictionaryHeader, buffer, mayBorrow: false), Leaf.Type, buffer);
        }
        catch
        {
            buffer.Dispose();
            throw;
        }
    }

    private ByteCursor Load(PageHeader header, PageBuffer buffer, bool mayBorrow)
    {
        ByteCursor stored = _window.Fetch(header.Offset, header.CompressedBytes).Slice(header.CompressedBytes);
        if (header.Checksum is int checksum && !Matches(stored, checksum))
        {
            throw new InvalidDataException($"A page of the column '{Leaf.Name}' does not match its checksum.");
        }

        bool isCompressed = _chunk.Codec != PageCodec.Uncompressed && !header.IsUncompressed;
        if (!isCompressed && mayBorrow)
        {
            return stored;
        }

        int copied = isCompressed ? header.RepetitionBytes + header.DefinitionBytes : header.CompressedBytes;
        int size = isCompressed ? header.UncompressedBytes : copied;
        if (isCompressed)
        {
            PageCodecs.CheckSize(_chunk.Codec, header.CompressedBytes - copied, size - copied);
        }

        byte* page = buffer.Reserve(size);
        Buffer.MemoryCopy(stored.Take(copied), page, size, copied);
        PageCodecs.Decompress(_chunk.Codec, stored, new Span<byte>(page + copied, size - copied));
        if (_file.IsLocal && header.CompressedBytes > _file.ReadAheadBytes)
        {
            _window.Release();
        }

        return new ByteCursor(page, size);
    }

    private static bool Matches(ByteCursor page, int checksum) =>
        PageChecksum.Of(new ReadOnlySpan<byte>(page.Next, (int)page.Left)) == (uint)checksum;

    /// <summary>A header does not give its own length, so one that runs out of bytes is tried again with more.</summary>
    private PageHeader ReadHeader()
    {
        for (long wanted = UsualHeaderBytes; ; wanted *= HeaderGrowth)
        {
            ByteCursor bytes = _window.Fetch(_next, (int)Math.Min(wanted, _limit - _next));
            try
            {
                var thrift = new ThriftReader(bytes.Next, bytes.Left);
                PageHeader header = PageHeader.Read(ref thrift);
                header.Offset = _next + thrift.Position;
                _next = header.Offset + header.CompressedBytes;
                return header;
            }
            catch (InvalidDataException) when (wanted < MostHeaderBytes && bytes.Left < _limit - _next) { }
        }
    }
}
