using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

// When the table grows, and when it is emptied.
internal sealed partial class HashAggregator<TRow, TEntry, TOps>
{
    /// <summary>Up to here a table stays in the cache, and is cheap even if it reduces nothing.</summary>
    private const int CachedSlots = 1 << 17;

    /// <summary>With more bytes than this, the texts of the entries are unlikely to be in the cache.</summary>
    private const int CachedTextBytes = 512 << 10;

    /// <summary>The size of the table for keys that repeat only in adjacent rows.</summary>
    private const int ClusteredSlots = 1 << 11;

    /// <summary>After a table has reduced almost nothing, so many rows pass unaggregated for each that it took in.</summary>
    private const int BypassFactor = 30;

    /// <summary>Copying a larger entry costs more than a mispredicted branch.</summary>
    private const int CheapEntryBytes = 64;

    private bool HasColdTexts
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        get => TEntry.TextCount > 0 && _texts.Bytes > CachedTextBytes;
    }

    private bool MakeRoom()
    {
        bool canGrow = _overflow is null && _count >= _slots / 2 && _slots < MostSlots && _meter.Bytes + (3 * _table.Bytes) <= _limitBytes;
        bool isOnTrial = _isPartial && (_slots >= _trialSlots || !canGrow);
        bool fruitless = isOnTrial && (_trialSlots == CachedSlots || !canGrow) && _rowsSeen < _count + (_count / 8);

        // Keys that repeat only in adjacent rows are reduced as well by a small table that is emptied often. The current batch has been
        // counted whole, although only a part of it is in the table.
        bool clustered = isOnTrial && _rowsSeen - _repeats < _count + (_count / 8) + MaxBatchRows;
        if (canGrow && !clustered)
        {
            // A table that has left the cache and still fills is likely to go on, and each resize misses the cache for every key.
            bool leaps = _slots >= CachedSlots && _slots < 8 * CachedSlots && _meter.Bytes + (16 * _table.Bytes) <= _limitBytes;
            Resize(_slots * (leaps ? 4 : 2));
            (_hasGrown, _trialSlots) = (true, CachedSlots);
            return true;
        }

        if (_isPartial)
        {
            _bypassRows = fruitless ? BypassFactor * _rowsSeen : 0;
            Empty();
            if (clustered && !fruitless && _slots > ClusteredSlots)
            {
                Resize(_trialSlots = ClusteredSlots);
            }
        }

        return _isPartial;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private ref Slot FreeSlot(uint tag)
    {
        int index = (int)tag & (_slots - 1);
        while (_table.At<Slot>(index).Tag != 0)
        {
            index = (index + 1) & (_slots - 1);
        }

        return ref _table.At<Slot>(index);
    }

    private void Resize(int slots)
    {
        (Page old, int oldSlots) = (_table, _count == 0 ? 0 : _slots);
        _table = Page.Rent<Slot>(slots);
        (_slots, _isDirect) = (slots, false);
        Codes.Clear();
        _table.Span<Slot>(slots).Clear();
        foreach (ref Slot slot in old.Span<Slot>(oldSlots))
        {
            if (slot.Tag != 0)
            {
                FreeSlot(slot.Tag) = slot;
            }
        }

        old.Free();
    }

    /// <summary>Sends every entry on, and queues the rows that overflowed.</summary>
    private void Empty()
    {
        if (_overflow is not null)
        {
            _overflow.Spill();
            _pending.Push((_overflow, 0, _level + 1));
            _overflow = null;
        }

        if (_count > 0)
        {
            _program.Context.Profiler?.NoteMemory(_table.Bytes + _meter.Bytes);
            SendEntries();
            bool sparse = _count < _slots / 16 && _slots > LeastSlots;
            _texts.Clear();
            Codes.Clear();
            (_count, _rowsSeen, _repeats, _rowsMeasured, _meter.Bytes, _hasGrown) = (0, 0, 0, 0, 0, false);
            if (sparse)
            {
                Resize(LeastSlots);
            }
        }
    }

    /// <summary>Moves the entries to the outlet. No processor can predict which slots are empty, so cheap entries are copied without a branch.</summary>
    private void SendEntries()
    {
        bool isCheap = Unsafe.SizeOf<TEntry>() <= CheapEntryBytes && !RuntimeHelpers.IsReferenceOrContainsReferences<TEntry>();
        for (Span<Slot> slots = _table.Span<Slot>(_slots); !slots.IsEmpty;)
        {
            Span<TEntry> room = _outlet.Room();
            (int taken, int count) = (0, 0);
            for (; taken < slots.Length && count < room.Length; taken++)
            {
                if (isCheap || slots[taken].Tag != 0)
                {
                    room[count] = slots[taken].Entry;
                    count += slots[taken].Tag != 0 ? 1 : 0;
                }
            }

            foreach (ref TEntry entry in HasColdTexts ? room[..count] : [])
            {
                Row.PrefetchTexts(ref entry);
            }

            slots[..taken].Clear();
            slots = slots[taken..];
            _outlet.Flush(count);
        }
    }
}
