using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>
/// Blocks, then pages. It does not name the type of its rows, so a later job reads a table through its own struct of the same
/// columns; rows with references are first <see cref="RowBuffer{T}.Freeze">frozen</see> for that.
/// </summary>
internal abstract class PagedRows : RowStore
{
    public List<Extent>? Blocks { get; protected set; }

    public CodecContext? Codecs { get; protected set; }

    /// <summary>All but the last are full.</summary>
    public List<Page> Pages { get; } = [];

    public int RowsInLastPage { get; protected set; }
}

/// <summary>A list of rows that only grows, and that can move what it holds to scratch.</summary>
internal sealed class RowBuffer<T>(MemoryMeter meter) : PagedRows
    where T : struct, IRow<T>
{
    private const int FirstPageBytes = 256;
    private const int LargestPageBytes = 64 << 10;

    private readonly TextArena? _texts = T.TextCount > 0 ? new TextArena(meter) : null;
    private Page _last;
    private long _earlierRows;
    private long _earlierTextBytes;
    private long _pageBytes;

    public override long Rows => _earlierRows + RowsInLastPage;

    public override long Bytes => (Rows * (Unsafe.SizeOf<T>() + meter.HeapBytesPerRow)) + _earlierTextBytes + (_texts?.Bytes ?? 0);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Add(in T row)
    {
        if (RowsInLastPage == _last.Capacity)
        {
            AddPage();
        }

        ref T copy = ref _last.At<T>(RowsInLastPage++);
        copy = row;
        Prefetch.After(ref copy);
        Row.Own(ref copy, _texts!);
        meter.Count(in row);
    }

    public void Spill(SpillWriter spill)
    {
        foreach (Page page in Pages)
        {
            spill.Write<T>(RowsOf(page));
        }

        (Blocks ??= []).AddRange(spill.EndRun());
        Codecs = spill.Codecs;
        Dispose();
    }

    /// <summary>Encodes the pages in memory, so that no reader shares an object with another. Returns the bytes that this takes.</summary>
    public long Freeze(CodecContext codecs)
    {
        long bytes = 0;
        using var writer = new BlockWriter(
            codecs,
            ChannelCompression.None,
            block =>
            {
                (Blocks ??= []).Add(new Extent(block.ToArray(), 0, block.Length));
                bytes += block.Length;
            }
        );
        foreach (Page page in Pages)
        {
            writer.Write<T>(RowsOf(page));
        }

        writer.Flush();
        Codecs = codecs;
        Dispose();
        return bytes;
    }

    public override ulong WriteBlocks(Stream destination, ChannelCompression compression)
    {
        using var writer = new BlockWriter(new CodecContext(), compression, destination.Write);
        using var reader = new RowReader<T>([this]);
        while (reader.Next())
        {
            writer.Write(reader.Batch);
        }

        writer.WriteEndMark();
        return writer.Fingerprint;
    }

    /// <summary>Frees the pages.</summary>
    public override void Dispose()
    {
        foreach (Page page in Pages)
        {
            page.Free();
        }

        Pages.Clear();
        _earlierRows += RowsInLastPage;
        _earlierTextBytes += _texts?.Bytes ?? 0;
        _texts?.Clear();
        meter.Bytes -= _pageBytes;
        (_last, _pageBytes, RowsInLastPage) = (default, 0, 0);
    }

    private Span<T> RowsOf(Page page) => page.Span<T>(page.IsSame(_last) ? RowsInLastPage : page.Capacity);

    private void AddPage()
    {
        long bytes = Math.Clamp(_pageBytes / 2, FirstPageBytes, LargestPageBytes);
        _last = Page.Rent<T>((int)Math.Max(1, bytes / Unsafe.SizeOf<T>()));
        Pages.Add(_last);
        _earlierRows += RowsInLastPage;
        RowsInLastPage = 0;
        _pageBytes += _last.Bytes;
        meter.Bytes += _last.Bytes;
    }
}
