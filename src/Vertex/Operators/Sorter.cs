using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>
/// A stable external sort. Rows stay where they are while their key prefixes are radix-sorted, and then those of ties. What does not
/// fit in memory becomes sorted runs, which are merged. With a limit, only the first rows are kept as the input goes by.
/// </summary>
internal sealed class Sorter<T, TOps>(StageProgram program, TOps ops, long limit, int step, Action<ReadOnlySpan<T>> next)
    : BatchSink<T>,
        IDisposable
    where T : struct, IRow<T>
    where TOps : struct, IOrdering<T>
{
    private const int PrefetchDistance = 12;
    private const int MostComparedAtOnce = 3;

    // Each further prefix of a text is a level of recursion.
    private const int MostPrefixOffset = 256;

    private readonly List<List<Extent>> _runs = [];
    private readonly Outlet<T> _outlet = new(program, next);
    private TOps _ops = ops;
    private RowList<T> _rows = new();
    private RowList<T> _spareRows = new();
    private Page _entries;
    private SpillWriter? _spill;

    /// <summary>Whether the row at the limit is known to be as far as the output can reach.</summary>
    private bool _hasCutoff;

    public long MemoryBytes { get; init; } = program.OperatorBytes;

    public void Finish()
    {
        Flush();
        program.Step = step;
        if (_spill is null)
        {
            Emit(_outlet);
            return;
        }

        SpillRun();
        FreeMemory();
        new RunMerger<T, TOps>(program, _ops, _spill).Merge(_runs, limit, _outlet);
        _runs.Clear();
        _spill.Dispose();
        _spill = null;
    }

    public void Dispose()
    {
        FreeMemory();
        _spareRows.Dispose();
        _spill?.Dispose();
    }

    protected override void Process(ReadOnlySpan<T> rows)
    {
        program.Step = step;
        if (!_rows.Fits(rows.Length, MemoryBytes, 3 * Unsafe.SizeOf<SortEntry>()))
        {
            SpillRun();
        }

        if (_hasCutoff)
        {
            foreach (ref readonly T row in rows)
            {
                if (_ops.Compare(in row, in _rows[(int)limit - 1]) < 0)
                {
                    _rows.Add(new ReadOnlySpan<T>(in row));
                }
            }
        }
        else if (limit > 0)
        {
            _rows.Add(rows);
        }

        if ((_rows.Count - MaxBatchRows) / 2 > limit)
        {
            Emit(new Outlet<T>(program, _spareRows.Add));
            (_rows, _spareRows, _hasCutoff) = (_spareRows, _rows, true);
        }
    }

    private void FreeMemory()
    {
        _rows.Dispose();
        _entries.Free();
        _entries = default;
    }

    private void SpillRun()
    {
        _spill ??= new SpillWriter(program);
        Emit(new Outlet<T>(program, _spill.Write));
        _runs.Add(_spill.EndRun());
    }

    /// <summary>Hands on the rows in memory, sorted, and forgets them.</summary>
    private void Emit(Outlet<T> outlet)
    {
        Span<SortEntry> order = Sort();
        program.Context.Profiler?.NoteMemory(_rows.Bytes + _entries.Bytes);
        order = order[..(int)Math.Min(order.Length, limit)];
        RowList<T> rows = _rows;
        for (int i = 0; i < order.Length; i++)
        {
            if (i + PrefetchDistance < order.Length)
            {
                Prefetch.Of(ref rows[order[i + PrefetchDistance].Index]);
            }

            outlet.Append() = rows[order[i].Index];
        }

        outlet.Flush();
        rows.Clear();
        _hasCutoff = false;
    }

    private Span<SortEntry> Sort()
    {
        Span<T> rows = _rows.Span;
        if (_entries.Capacity < 2 * rows.Length)
        {
            _entries.Free();
            _entries = default;
            _entries = Page.Rent<SortEntry>(2 * rows.Length);
        }

        Span<SortEntry> both = _entries.Span<SortEntry>(2 * rows.Length);
        Span<SortEntry> entries = both[..rows.Length],
            spare = both[rows.Length..];
        for (int i = 0; i < rows.Length; i++)
        {
            entries[i] = new SortEntry { Prefix = _ops.Prefix(in rows[i]), Index = i };
        }

        PrefixSort.Sort(entries, spare);
        if (!_ops.PrefixDecides)
        {
            SortTies(entries, spare, key: 0, offset: 0);
        }

        return entries;
    }

    /// <summary>Sorts each run of equal prefixes, by further prefixes where the keys allow it.</summary>
    private void SortTies(Span<SortEntry> entries, Span<SortEntry> spare, int key, int offset)
    {
        for (int start = 0, end; start < entries.Length; start = end)
        {
            ulong prefix = entries[start].Prefix;
            for (end = start + 1; end < entries.Length && entries[end].Prefix == prefix;)
            {
                end++;
            }

            Tie tie = end - start > 1 ? _ops.TieOf(key, prefix) : Tie.None;
            Span<SortEntry> run = entries[start..end];
            tie = tie == Tie.Compare && run.Length > MostComparedAtOnce ? TieOfSame(run, key) : tie;
            if (tie == Tie.None)
            {
                continue;
            }

            if (tie == Tie.Compare || run.Length <= MostComparedAtOnce || offset > MostPrefixOffset)
            {
                MergeSort(run, spare);
            }
            else
            {
                SortBy(run, spare, tie == Tie.NextKey ? key + 1 : key, tie == Tie.NextKey ? 0 : offset + Utf8Order.PrefixBytes);
            }
        }
    }

    /// <summary>Rows that all have the same string for a key, as those of one category do, need no comparison of it.</summary>
    private Tie TieOfSame(Span<SortEntry> run, int key)
    {
        for (int i = 1; ; i++)
        {
            Tie tie = _ops.TieOfSame(key, in _rows[run[0].Index], in _rows[run[i].Index]);
            if (tie == Tie.Compare || i == run.Length - 1)
            {
                return tie;
            }
        }
    }

    private void SortBy(Span<SortEntry> entries, Span<SortEntry> spare, int key, int offset)
    {
        program.Pulse();
        RowList<T> rows = _rows;
        foreach (ref SortEntry entry in entries)
        {
            entry.Prefix = _ops.Prefix(in rows[entry.Index], key, offset);
        }

        PrefixSort.Sort(entries, spare);
        SortTies(entries, spare, key, offset);
    }

    private void MergeSort(Span<SortEntry> entries, Span<SortEntry> spare)
    {
        int half = entries.Length / 2;
        if (entries.Length > 2)
        {
            program.Pulse();
            MergeSort(entries[half..], spare);
            if (half > 1)
            {
                MergeSort(entries[..half], spare);
            }
        }

        RowList<T> rows = _rows;
        if (_ops.Compare(in rows[entries[half - 1].Index], in rows[entries[half].Index]) <= 0)
        {
            return;
        }

        entries[..half].CopyTo(spare);
        for (int left = 0, right = half, to = 0; left < half; to++)
        {
            bool takeRight = right < entries.Length && _ops.Compare(in rows[spare[left].Index], in rows[entries[right].Index]) > 0;
            entries[to] = takeRight ? entries[right++] : spare[left++];
        }
    }
}
