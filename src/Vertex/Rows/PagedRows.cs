namespace DryadNet.Vertex;

/// <summary>
/// Blocks, then pages. It does not name the type of its rows, so a later job reads a table through its own struct of the same
/// columns; rows with references are first <see cref="TryOwnObjects">copied</see> or <see cref="Freeze">frozen</see> for that.
/// </summary>
internal abstract class PagedRows(MemoryMeter meter, int rowBytes, bool hasTexts) : RowStore
{
    private const int FirstPageBytes = 256;
    private const int LargestPageBytes = 64 << 10;

    private Page _last;
    private long _earlierRows;
    private long _earlierTextBytes;
    private long _pageBytes;

    public List<Extent>? Blocks { get; protected set; }

    public CodecContext? Codecs { get; protected set; }

    /// <summary>All but the last are full.</summary>
    public List<Page> Pages { get; } = [];

    /// <summary>Whether a reader must copy the rows of the pages, since it could change their objects.</summary>
    public bool OwnsObjects { get; protected set; }

    public int RowsInLastPage { get; protected set; }

    public sealed override long Rows => _earlierRows + RowsInLastPage;

    public sealed override long Bytes => (Rows * (rowBytes + meter.HeapBytesPerRow)) + _earlierTextBytes + (Texts?.Bytes ?? 0);

    protected MemoryMeter Meter => meter;

    protected TextArena? Texts { get; } = hasTexts ? new TextArena(meter) : null;

    protected ref readonly Page Last => ref _last;

    /// <summary>Moves the pages to scratch.</summary>
    public abstract void Spill(SpillWriter spill);

    /// <summary>Replaces the objects in the pages with copies that nobody else has, if they are <see cref="Copier{T}">plain</see>.</summary>
    public abstract bool TryOwnObjects();

    /// <summary>Encodes the pages in memory, so that no reader shares an object with another. Returns the bytes that this takes.</summary>
    public abstract long Freeze(CodecContext codecs);

    /// <summary>Frees the pages.</summary>
    public sealed override void Dispose()
    {
        foreach (Page page in Pages)
        {
            page.Free();
        }

        Pages.Clear();
        _earlierRows += RowsInLastPage;
        _earlierTextBytes += Texts?.Bytes ?? 0;
        Texts?.Clear();
        meter.Bytes -= _pageBytes;
        (_last, _pageBytes, RowsInLastPage) = (default, 0, 0);
    }

    protected abstract Page RentPage(int rows);

    protected void AddPage()
    {
        long bytes = Math.Clamp(_pageBytes / 2, FirstPageBytes, LargestPageBytes);
        _last = RentPage((int)Math.Max(1, bytes / rowBytes));
        Pages.Add(_last);
        _earlierRows += RowsInLastPage;
        RowsInLastPage = 0;
        _pageBytes += _last.Bytes;
        meter.Bytes += _last.Bytes;
    }
}
