using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace DryadNet.Vertex;

/// <summary>
/// Aggregates in an open-addressed table whose slots hold key and states inline, probed in prefetched batches.
/// <para>
/// When its table is full, a partial aggregation sends the entries on and starts again. If few keys repeat, it passes rows through
/// unaggregated for a while. A complete aggregation keeps the keys that it has, spills the rows of all others in parts by hash, and
/// aggregates each part in turn. Either way the rows of a key are folded in their order.
/// </para>
/// </summary>
internal sealed partial class HashAggregator<TRow, TEntry, TOps> : BatchSink<TRow>, IDisposable
    where TRow : struct, IRow<TRow>
    where TEntry : struct, IRow<TEntry>
    where TOps : struct, IAggregation<TRow, TEntry>
{
    private const int LeastSlots = 32;
    private const int MostSlots = 1 << 30;

    private const int RowsBetweenMeasures = 4096;
    private const int MeasuredEntries = 16;

    private readonly StageProgram _program;
    private readonly Outlet<TEntry> _outlet;
    private readonly bool _isPartial;
    private readonly int _step;
    private readonly long _limitBytes;
    private readonly MemoryMeter _meter = new();
    private readonly TextArena _texts;
    private readonly uint[] _tags = new uint[MaxBatchRows];
    private readonly Stack<(BufferSet<TRow> Parts, int Next, int Level)> _pending = new();
    private TOps _ops;
    private Page _table;
    private int _slots;
    private int _count;
    private int _level;
    private ulong _seed;
    private long _rowsSeen;

    /// <summary>About how many of the rows seen had the key of the row before.</summary>
    private long _repeats;
    private long _rowsMeasured;
    private long _bypassRows;

    /// <summary>The size at which a partial aggregation asks whether its table is worth growing.</summary>
    private int _trialSlots = CachedSlots;
    private BufferSet<TRow>? _overflow;

    public HashAggregator(StageProgram program, TOps ops, bool isPartial, int step, Action<ReadOnlySpan<TEntry>> next)
    {
        (_program, _ops, _isPartial, _step) = (program, ops, isPartial, step);
        _outlet = new Outlet<TEntry>(program, next);
        _texts = new TextArena(_meter);

        // A quarter is left for the rows that overflow.
        _limitBytes = program.OperatorBytes / 4 * 3;
        _seed = HashBits.Seed(isPartial ? -2 : 0);
        Resize(LeastSlots);
    }

    public void Finish()
    {
        Flush();
        _program.Step = _step;
        Empty();
        while (_pending.TryPop(out (BufferSet<TRow> Parts, int Next, int Level) work))
        {
            if (work.Next == work.Parts.Count)
            {
                work.Parts.Dispose();
                continue;
            }

            _pending.Push(work with { Next = work.Next + 1 });
            SetLevel(work.Level);
            using (RowReader<TRow> reader = work.Parts.Read(work.Next))
            {
                while (reader.Next())
                {
                    _program.Pulse();
                    Append(reader.Batch);
                }
            }

            Empty();
        }

        SetLevel(0);
    }

    public void Dispose()
    {
        _table.Free();
        _texts.Dispose();
        Codes.Dispose();
        _overflow?.Dispose();
        foreach ((BufferSet<TRow> parts, _, _) in _pending)
        {
            parts.Dispose();
        }
    }

    protected override void Process(ReadOnlySpan<TRow> rows)
    {
        _program.Step = _step;
        (bool areCoded, _rowsAreCoded) = (_rowsAreCoded, false);
        if (_bypassRows > 0)
        {
            Bypass(rows);
            return;
        }

        // The rows of a coded batch were counted when it started.
        _rowsSeen += areCoded ? 0 : rows.Length;
        Add(rows);
        if (areCoded)
        {
            NoteEntries(rows);
        }
    }

    private void Add(ReadOnlySpan<TRow> rows)
    {
        if (CanBeDirect)
        {
            if (_hasGrown && _overflow is null)
            {
                _hasGrown = false;
                TryBecomeDirect(2L * _slots);
            }

            if (_isDirect && (rows = rows[AddDirectly(rows)..]).IsEmpty)
            {
                return;
            }
        }

        Span<uint> tags = _tags.AsSpan(0, rows.Length);
        ref Slot slots = ref _table.At<Slot>(0);
        (uint mask, ulong seed, uint previous, int repeats) = ((uint)_slots - 1, _seed, 0, 0);
        for (int i = 0; i < tags.Length; i++)
        {
            uint tag = tags[i] = HashBits.Tag(_ops.Hash(in rows[i]), seed);
            repeats += tag == previous ? 1 : 0;
            previous = tag;
            Prefetch.Of(ref Unsafe.Add(ref slots, tag & mask));
        }

        _repeats += repeats;
        if (HasColdTexts)
        {
            PrefetchKeys(tags);
        }

        for (int i = 0; i < tags.Length; i++)
        {
            ref readonly TRow row = ref rows[i];
            uint tag = tags[i];
            for (uint index = tag & mask; ; index = (index + 1) & mask)
            {
                ref Slot slot = ref Unsafe.Add(ref slots, index);
                if (slot.Tag == tag && _ops.Matches(in slot.Entry, in row))
                {
                    _ops.Add(ref slot.Entry, in row);
                    break;
                }

                if (slot.Tag == 0)
                {
                    Insert(ref slot, tag, in row);
                    slots = ref _table.At<Slot>(0);
                    mask = (uint)_slots - 1;
                    break;
                }
            }
        }

        _overflow?.Settle();
        if (_bypassRows > 0)
        {
            // What the rest of this batch put in the table must precede the rows that pass by.
            Empty();
        }
        else
        {
            MeasureIfDue();
        }
    }

    /// <summary>Starts loading the texts that the batch's rows will be compared with. Their slots are on their way to the cache.</summary>
    private void PrefetchKeys(ReadOnlySpan<uint> tags)
    {
        ref Slot slots = ref _table.At<Slot>(0);
        uint mask = (uint)_slots - 1;
        foreach (uint tag in tags)
        {
            for (uint index = tag & mask; Unsafe.Add(ref slots, index).Tag is var found and not 0; index = (index + 1) & mask)
            {
                if (found == tag)
                {
                    Row.PrefetchTexts(ref Unsafe.Add(ref slots, index).Entry);
                    break;
                }
            }
        }
    }

    /// <summary>An entry is charged when it is made, but an accumulator such as a set goes on growing.</summary>
    private void MeasureIfDue()
    {
        if (RuntimeHelpers.IsReferenceOrContainsReferences<TEntry>() && _isPartial && _program.Groups.TakeIfDueToShuffle())
        {
            Empty();
        }

        if (
            !RuntimeHelpers.IsReferenceOrContainsReferences<TEntry>()
            || _rowsSeen <= _rowsMeasured + (_rowsMeasured / 4) + RowsBetweenMeasures
        )
        {
            return;
        }

        (long bytes, int entries) = (0, 0);
        for (int i = 0; i < _slots && entries < MeasuredEntries; i++)
        {
            if (_table.At<Slot>(i).Tag != 0)
            {
                bytes += ObjectSizer.HeapBytes(_table.At<Slot>(i).Entry);
                entries++;
            }
        }

        _rowsMeasured = _rowsSeen;
        _meter.Bytes = Math.Max(_meter.Bytes, _texts.Bytes + (bytes / Math.Max(entries, 1) * _count));
        if (_isPartial && _meter.Bytes > _limitBytes)
        {
            Empty();
        }
    }

    private void Bypass(ReadOnlySpan<TRow> rows)
    {
        _bypassRows -= rows.Length;
        foreach (ref readonly TRow row in rows)
        {
            // A local can stay in registers, where the outlet's memory would be cleared and then read again.
            TEntry entry = default;
            _ops.Start(ref entry, in row);
            _ops.Add(ref entry, in row);
            _outlet.Append() = entry;
        }

        _outlet.Flush();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private void Insert(ref Slot slot, uint tag, in TRow row)
    {
        if (_overflow is not null || _count >= _slots / 2 || (_meter.Bytes > _limitBytes - _table.Bytes && _count >= LeastSlots / 2))
        {
            if (!MakeRoom())
            {
                _overflow ??= new BufferSet<TRow>(_program, HashBits.Fanout, _program.OperatorBytes / 4);
                _overflow.Add(HashBits.SpillPartition(_ops.Hash(in row), _level), in row);
                return;
            }

            slot = ref FreeSlot(tag);
        }

        slot.Tag = tag;
        _count++;
        _ops.Start(ref slot.Entry, in row);
        Row.Own(ref slot.Entry, _texts);
        _ops.Add(ref slot.Entry, in row);
        _meter.Count(in slot.Entry);
    }

    private void SetLevel(int level) => (_level, _seed) = (level, HashBits.Seed(_isPartial ? -2 : level));

    [StructLayout(LayoutKind.Sequential, Pack = 4)]
    private struct Slot
    {
        public TEntry Entry;
        public uint Tag;
    }
}
