namespace DryadNet.Storage.Parquet;

/// <summary>The entries of a column chunk's dictionary, as a <see cref="ValueDecoder"/> gives values.</summary>
internal sealed unsafe class DictionaryPage : IDisposable
{
    private readonly PageBuffer _page;
    private readonly PageBuffer _decoded = new();

    /// <summary>It disposes the buffer, which holds the bytes.</summary>
    public DictionaryPage(PageHeader header, ByteCursor bytes, ColumnType type, PageBuffer buffer)
    {
        (_page, Count) = (buffer, header.Values);
        if (header.Encoding is not (PageEncoding.Plain or PageEncoding.PlainDictionary))
        {
            throw new InvalidDataException("A dictionary is not plainly encoded.");
        }

        try
        {
            Entries = new PlainDecoder(bytes, type, _decoded).Read(Count);
        }
        catch
        {
            _decoded.Dispose();
            throw;
        }

        Longest = ValueDecoder.WidthOf(type);
        for (int i = 0; i < Count && type.Stored == StoredType.ByteArray; i++)
        {
            Longest = Math.Max(Longest, ((StoredBytes*)Entries)[i].Length);
        }
    }

    public int Count { get; }

    public byte* Entries { get; }

    /// <summary>The bytes in the longest entry.</summary>
    public int Longest { get; }

    public void Dispose()
    {
        _page.Dispose();
        _decoded.Dispose();
    }
}
