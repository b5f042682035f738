using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace DryadNet.Vertex;

/// <summary>
/// The build side of a hash join. Each distinct tag has one slot, which leads to its rows in their order, so a heavy key slows down
/// no other. Dense integer keys address their slots directly, and ascending, evenly spread ones by their high bits, so that probes
/// for nearby keys stay in the cache. Once indexed, any number of threads may probe it.
/// </summary>
internal sealed class JoinTable<T> : IDisposable
    where T : struct, IRow<T>
{
    /// <summary>The index takes at most this for each row, and a small table's a megabyte or two more.</summary>
    public const int IndexBytesPerRow = 48;

    private const int DirectSlotsPerRow = 4;
    private const int MostRowsInSharedSlot = 16;
    private const int FilterBitsPerRow = 32;
    private const int SmallFilterBits = 1 << 23;

    /// <summary>Up to here a table can afford to be sparse, which spares most probes a second step.</summary>
    private const int SmallRows = 1 << 15;

    private Page _slots;
    private Page _next;
    private uint _mask;
    private bool _hasChains;
    private long _firstKey;
    private ulong _directSlots;
    private int _shift;

    public RowList<T> Rows { get; } = new();

    /// <summary>Whether <see cref="After"/> can lead anywhere.</summary>
    public bool HasChains => _hasChains;

    public KeyFilter Filter { get; private set; }

    public long Bytes => Rows.Bytes + _slots.Bytes + _next.Bytes + Filter.Bytes;

    public void Index<TLeft, TOps>(ref TOps ops, ulong seed, bool wantsFilter)
        where TOps : struct, IJoining<TLeft, T>
    {
        FreeIndex();
        _next = Page.Rent<int>(Rows.Count);
        if (!TOps.HasIntegerKey || Rows.Count == 0 || !IndexIntegers<TLeft, TOps>(wantsFilter))
        {
            IndexByHash<TLeft, TOps>(ref ops, seed);
        }
    }

    /// <summary>For each left row, the first row that may match it, or -1. Passes of their own let the misses on slots overlap, and then those on rows.</summary>
    public void FindFirst<TLeft, TOps>(ref TOps ops, ulong seed, ReadOnlySpan<TLeft> left, Span<int> found)
        where TOps : struct, IJoining<TLeft, T>
    {
        ref T rows = ref MemoryMarshal.GetReference(Rows.Span);
        if (TOps.HasIntegerKey && _directSlots != 0)
        {
            ref int firsts = ref _slots.At<int>(0);
            (long firstKey, ulong count, int shift) = (_firstKey, _directSlots, _shift);
            for (int i = 0; i < left.Length; i++)
            {
                // The slot after the last has no row.
                int index = found[i] = (int)Math.Min((ulong)(TOps.KeyOfLeft(in left[i]) - firstKey) >> shift, count);
                Prefetch.Of(ref Unsafe.Add(ref firsts, index));
            }

            foreach (ref int row in found)
            {
                row = Unsafe.Add(ref firsts, row);
                Prefetch.Of(ref Unsafe.Add(ref rows, row & ~(row >> 31)));
            }

            return;
        }

        ref Slot slots = ref _slots.At<Slot>(0);
        uint mask = _mask;
        for (int i = 0; i < left.Length; i++)
        {
            uint tag = HashBits.Tag(ops.HashLeft(in left[i]), seed);
            found[i] = (int)tag;
            Prefetch.Of(ref Unsafe.Add(ref slots, tag & mask));
        }

        foreach (ref int row in found)
        {
            row = Find(ref slots, mask, (uint)row).RowAfter - 1;
            Prefetch.Of(ref Unsafe.Add(ref rows, row & ~(row >> 31)));
        }
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public int After(int row) => _hasChains ? _next.At<int>(row) : -1;

    /// <summary>Takes the row after this one out of its chain. No other thread may be probing.</summary>
    public void UnlinkAfter(int row) => _next.At<int>(row) = After(After(row));

    /// <summary>Frees all memory. The table can be filled again.</summary>
    public void Dispose()
    {
        Rows.Dispose();
        FreeIndex();
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static ref Slot Find(ref Slot slots, uint mask, uint tag)
    {
        for (uint index = tag & mask; ; index = (index + 1) & mask)
        {
            ref Slot slot = ref Unsafe.Add(ref slots, index);
            if (slot.Tag == tag || slot.Tag == 0)
            {
                return ref slot;
            }
        }
    }

    /// <summary>Makes the filter and the direct slots, each if the keys are dense enough. Returns whether there are such slots.</summary>
    private bool IndexIntegers<TLeft, TOps>(bool wantsFilter)
        where TOps : struct, IJoining<TLeft, T>
    {
        Span<T> rows = Rows.Span;
        (long least, long most) = (long.MaxValue, long.MinValue);
        foreach (ref readonly T row in rows)
        {
            long key = TOps.KeyOfRight(in row);
            (least, most) = (Math.Min(least, key), Math.Max(most, key));
        }

        ulong spread = (ulong)(most - least);
        bool hasGaps = spread >= 2 * (ulong)rows.Length;
        if (wantsFilter && hasGaps && spread < Math.Min(Math.Max((ulong)rows.Length * FilterBitsPerRow, SmallFilterBits), int.MaxValue))
        {
            KeyFilter filter = Filter = new KeyFilter(least, (long)spread + 1);
            foreach (ref readonly T row in rows)
            {
                filter.Add(TOps.KeyOfRight(in row));
            }
        }

        int shift = 0;
        while (spread >> shift >= Math.Min((ulong)rows.Length * DirectSlotsPerRow, 1 << 30))
        {
            shift++;
        }

        if (shift > 0 && (rows.Length <= SmallRows || !AscendEvenly<TLeft, TOps>(least, shift)))
        {
            return false;
        }

        spread >>= shift;
        _slots = Page.Rent<int>((int)spread + 2);
        Span<int> slots = _slots.Span<int>((int)spread + 2),
            next = _next.Span<int>(rows.Length);
        slots.Fill(-1);
        for (int i = rows.Length - 1; i >= 0; i--)
        {
            ref int first = ref slots[(int)((ulong)(TOps.KeyOfRight(in rows[i]) - least) >> shift)];
            _hasChains |= first >= 0;
            (next[i], first) = (first, i);
        }

        // A part of a key will do only if it tells the rows apart by itself.
        if (_hasChains && !TOps.IntegerIsWholeKey)
        {
            _slots.Free();
            (_slots, _hasChains) = (default, false);
            return false;
        }

        (_firstKey, _directSlots, _shift) = (least, spread + 1, shift);
        return true;
    }

    /// <summary>Whether few rows would share a slot, and those lie side by side, so that a probe passes over them at little cost.</summary>
    private bool AscendEvenly<TLeft, TOps>(long least, int shift)
        where TOps : struct, IJoining<TLeft, T>
    {
        (long previous, int inSlot, int sharing) = (-1, 0, 0);
        foreach (ref readonly T row in Rows.Span)
        {
            long slot = (long)((ulong)(TOps.KeyOfRight(in row) - least) >> shift);
            int shares = slot == previous ? 1 : 0;
            (inSlot, sharing) = ((inSlot * shares) + 1, sharing + shares);
            if (slot < previous || inSlot > MostRowsInSharedSlot)
            {
                return false;
            }

            previous = slot;
        }

        return sharing <= Rows.Count / 4;
    }

    private void IndexByHash<TLeft, TOps>(ref TOps ops, ulong seed)
        where TOps : struct, IJoining<TLeft, T>
    {
        const int Ahead = 16;
        Span<T> rows = Rows.Span;
        int count = (int)BitOperations.RoundUpToPowerOf2((uint)Math.Max((rows.Length <= SmallRows ? 4 : 2) * rows.Length, 2));
        _slots = Page.Rent<Slot>(count);
        _slots.Span<Slot>(count).Clear();
        ref Slot slots = ref _slots.At<Slot>(0);
        uint mask = _mask = (uint)count - 1;

        // A row's link holds its tag until the row is inserted. Inserting from the end leaves each chain in order.
        Span<int> next = _next.Span<int>(rows.Length);
        for (int i = 0; i < rows.Length; i++)
        {
            next[i] = (int)HashBits.Tag(ops.HashRight(in rows[i]), seed);
        }

        for (int i = rows.Length - 1; i >= 0; i--)
        {
            Prefetch.Of(ref Unsafe.Add(ref slots, (uint)next[Math.Max(i - Ahead, 0)] & mask));
            uint tag = (uint)next[i];
            ref Slot slot = ref Find(ref slots, mask, tag);
            _hasChains |= slot.Tag != 0;
            next[i] = slot.RowAfter - 1;
            slot = new Slot { Tag = tag, RowAfter = i + 1 };
        }
    }

    private void FreeIndex()
    {
        _slots.Free();
        _next.Free();
        Filter.Free();
        (_slots, _next, Filter, _hasChains, _directSlots) = (default, default, default, false, 0);
    }

    private struct Slot
    {
        public uint Tag;
        public int RowAfter;
    }
}
