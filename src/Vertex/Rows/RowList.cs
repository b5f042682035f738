using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>Rows side by side in memory, with their texts, for operators that reach them by index.</summary>
internal sealed class RowList<T> : IDisposable
    where T : struct, IRow<T>
{
    private const int MaxRows = 1 << 29;

    private readonly MemoryMeter _meter = new();
    private readonly TextArena _texts;
    private Page _page;

    public RowList() => _texts = new TextArena(_meter);

    public int Count { get; private set; }

    public long Bytes => _page.Bytes + _meter.Bytes;

    public Span<T> Span => _page.Span<T>(Count);

    public ref T this[int index]
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        get => ref _page.At<T>(index);
    }

    /// <summary>Whether more rows fit, counting the copy that growing makes and what the owner keeps for each row. An empty list takes any.</summary>
    public bool Fits(int rows, long limitBytes, int overheadPerRow)
    {
        long count = (long)Count + rows;
        long growth = count > _page.Capacity ? 2 * _page.Bytes : 0;
        return Count == 0 || (count <= MaxRows && Bytes + Math.Max(growth, count * overheadPerRow) <= limitBytes);
    }

    public void Add(ReadOnlySpan<T> rows)
    {
        if (Count + rows.Length > _page.Capacity)
        {
            var larger = Page.Rent<T>(Math.Max(Count + rows.Length, 2 * _page.Capacity));
            Span.CopyTo(larger.Span<T>(Count));
            _page.Free();
            _page = larger;
        }

        Span<T> added = _page.Span<T>(Count + rows.Length)[Count..];
        rows.CopyTo(added);
        Count += rows.Length;
        if (T.TextCount > 0 || RuntimeHelpers.IsReferenceOrContainsReferences<T>())
        {
            foreach (ref T row in added)
            {
                Row.Own(ref row, _texts);
                _meter.Count(in row);
            }
        }
    }

    /// <summary>Drops the rows and keeps their room.</summary>
    public void Clear()
    {
        if (RuntimeHelpers.IsReferenceOrContainsReferences<T>())
        {
            Span.Clear();
        }

        _texts.Clear();
        _meter.Bytes = 0;
        Count = 0;
    }

    /// <summary>Frees all memory. The list can be used again.</summary>
    public void Dispose()
    {
        Clear();
        _page.Free();
        _page = default;
    }
}
