using System.Numerics;
using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

// While integer keys are dense, a key's distance from a base is its slot, with no hash, no collision and no room to spare.
internal sealed partial class HashAggregator<TRow, TEntry, TOps>
{
    private bool _hasGrown;
    private bool _isDirect;
    private long _firstKey;

    /// <summary>Entries that take no more memory than their slots, so that a direct table never runs out.</summary>
    private static bool CanBeDirect
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        get => TOps.HasIntegerKey && TEntry.TextCount == 0 && !RuntimeHelpers.IsReferenceOrContainsReferences<TEntry>();
    }

    /// <summary>Moves the entries to a direct table, if one of at most so many slots covers their keys.</summary>
    private void TryBecomeDirect(long mostSlots)
    {
        // Turning back into a hash table takes three times the memory for a moment, and blocks are rounded up.
        mostSlots = Math.Min(Math.Min(mostSlots, MostSlots / 2), _limitBytes / 6 / Unsafe.SizeOf<Slot>());
        (long least, long most) = (long.MaxValue, long.MinValue);
        Span<Slot> old = _table.Span<Slot>(_slots);
        foreach (ref Slot slot in old)
        {
            if (slot.Tag != 0)
            {
                long key = TOps.KeyOfEntry(in slot.Entry);
                (least, most) = (Math.Min(least, key), Math.Max(most, key));
                if ((ulong)(most - least) >= (ulong)mostSlots)
                {
                    return;
                }
            }
        }

        int slots = (int)BitOperations.RoundUpToPowerOf2((uint)Math.Max(most - least + 1, LeastSlots));
        if (slots > mostSlots)
        {
            return;
        }

        var table = Page.Rent<Slot>(slots);
        table.Span<Slot>(slots).Clear();
        _firstKey = least - ((slots - (most - least + 1)) / 2);
        foreach (ref Slot slot in old)
        {
            if (slot.Tag != 0)
            {
                table.At<Slot>((int)(TOps.KeyOfEntry(in slot.Entry) - _firstKey)) = slot;
            }
        }

        _table.Free();
        (_table, _slots, _isDirect) = (table, slots, true);
        Codes.Clear();
    }

    /// <summary>Returns how many rows it took. At a key out of range it stops, and leaves a hash table.</summary>
    private int AddDirectly(ReadOnlySpan<TRow> rows)
    {
        ref Slot slots = ref _table.At<Slot>(0);
        (long first, uint mask, long previous, int repeats) = (_firstKey, (uint)_slots - 1, 0, 0);
        foreach (ref readonly TRow row in rows)
        {
            long key = TOps.KeyOf(in row);
            repeats += key == previous ? 1 : 0;
            previous = key;
            Prefetch.Of(ref Unsafe.Add(ref slots, (uint)(key - first) & mask));
        }

        _repeats += repeats;
        for (int i = 0; i < rows.Length; i++)
        {
            ref readonly TRow row = ref rows[i];
            ulong index = (ulong)(TOps.KeyOf(in row) - first);
            if (index > mask)
            {
                Resize((int)BitOperations.RoundUpToPowerOf2((uint)Math.Max(2 * _count, LeastSlots)));
                return i;
            }

            ref Slot slot = ref Unsafe.Add(ref slots, (nuint)index);
            if (slot.Tag == 0)
            {
                slot.Tag = HashBits.Tag(_ops.Hash(in row), _seed);
                _count++;
                _ops.Start(ref slot.Entry, in row);
            }

            _ops.Add(ref slot.Entry, in row);
        }

        return rows.Length;
    }
}
