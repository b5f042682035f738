using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>A list of rows that only grows, and that can move what it holds to scratch.</summary>
internal sealed class RowBuffer<T>(MemoryMeter meter) : PagedRows(meter, Unsafe.SizeOf<T>(), hasTexts: T.TextCount > 0)
    where T : struct, IRow<T>
{
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Add(in T row)
    {
        if (RowsInLastPage == Last.Capacity)
        {
            AddPage();
        }

        ref T copy = ref Last.At<T>(RowsInLastPage++);
        copy = row;
        Prefetch.After(ref copy);
        Row.Own(ref copy, Texts!);
        Meter.Count(in row);
    }

    public void AddRange(ReadOnlySpan<T> rows)
    {
        if (T.TextCount > 0 || RuntimeHelpers.IsReferenceOrContainsReferences<T>())
        {
            foreach (ref readonly T row in rows)
            {
                Add(in row);
            }

            return;
        }

        while (!rows.IsEmpty)
        {
            if (RowsInLastPage == Last.Capacity)
            {
                AddPage();
            }

            int count = Math.Min(rows.Length, Last.Capacity - RowsInLastPage);
            rows[..count].CopyTo(Last.Span<T>(Last.Capacity)[RowsInLastPage..]);
            RowsInLastPage += count;
            rows = rows[count..];
        }
    }

    public override void Spill(SpillWriter spill)
    {
        foreach (Page page in Pages)
        {
            spill.Write<T>(RowsOf(page));
        }

        (Blocks ??= []).AddRange(spill.EndRun());
        Codecs = spill.Codecs;
        Dispose();
    }

    public override bool TryOwnObjects()
    {
        bool failed = Copier<T>.Instance is null;
        for (int page = 0; page < Pages.Count && !failed && !Codec.IsImmutable(typeof(T)); page++)
        {
            foreach (ref T row in RowsOf(Pages[page]))
            {
                T copy = Copier<T>.Of(row, ref failed);
                row = failed ? row : copy;
            }
        }

        OwnsObjects = !failed && !Codec.IsImmutable(typeof(T));
        return !failed;
    }

    public override long Freeze(CodecContext codecs)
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
        using var writer = new BlockWriter(new CodecContext { KeepsIdentity = true }, compression, destination.Write);
        using var reader = new RowReader<T>([this]);
        while (reader.Next())
        {
            writer.Write(reader.Batch);
        }

        writer.WriteEndMark();
        return writer.Fingerprint;
    }

    protected override Page RentPage(int rows) => Page.Rent<T>(rows);

    private Span<T> RowsOf(Page page) => page.Span<T>(page.IsSame(Last) ? RowsInLastPage : page.Capacity);
}
