using System.Collections;

namespace DryadNet.Vertex;

/// <summary>
/// Joins left rows, as they are appended, against a table of the right ones.
/// <para>
/// If the right side does not fit, both sides are split by hash and joined part by part, splitting further as needed. A part that
/// splitting no longer shrinks is one heavy key: its right rows are loaded a tableful at a time, and its left rows read for each.
/// </para>
/// </summary>
internal sealed partial class HashJoin<TLeft, TRight, TOps> : BatchSink<TLeft>, IDisposable
    where TLeft : struct, IRow<TLeft>
    where TRight : struct, IRow<TRight>
    where TOps : struct, IJoining<TLeft, TRight>
{
    private readonly ulong _seed = HashBits.Seed(-3);
    private readonly StageProgram _program;
    private readonly Outlet<Match<TLeft, TRight>> _outlet;
    private readonly int _step;
    private readonly int[] _found = new int[MaxBatchRows];
    private readonly bool[] _matched = new bool[MaxBatchRows];
    private TOps _ops;
    private JoinTable<TRight> _own = new();
    private JoinTable<TRight>? _table;
    private BufferSet<TRight>? _rightParts;
    private BufferSet<TLeft>? _leftParts;
    private BitArray? _matchedRight;
    private bool _keepsRight;

    public HashJoin(StageProgram program, TOps ops, int step, Action<ReadOnlySpan<Match<TLeft, TRight>>> next)
    {
        (_program, _ops, _step) = (program, ops, step);
        _outlet = new Outlet<Match<TLeft, TRight>>(program, next);
        Right = new Outlet<TRight>(program, AddRight);
    }

    public BatchSink<TRight> Right { get; }

    /// <summary>Which integer keys of left rows can have a partner, from <see cref="Build"/> until <see cref="Finish"/>.</summary>
    public KeyFilter Filter => _rightParts is null ? _table!.Filter : default;

    /// <summary>Whether some right rows are yielded only after all left rows have passed.</summary>
    private static bool TracksRight => TOps.IsMirrored || TOps.Kind == JoinKind.Full;

    private long PartBytes => _program.OperatorBytes / 4;

    /// <summary>Takes in the right side for a partition. One that is the same for all has a name, and is read once, and shared by all attempts if it fits.</summary>
    public void Build(string? broadcastName, Action produceRight)
    {
        if (broadcastName is not null && !_keepsRight)
        {
            _keepsRight = true;
            JobEnvironment job = _program.Context.Job;
            bool builtHere = false;
            _program.Step = Jobs.SiteFigures.Waiting;
            SharedTable shared = job.Share(
                broadcastName,
                () =>
                {
                    builtHere = true;
                    Load(produceRight);
                    return TryGiveAway(job.ChannelMemory);
                }
            );
            if (shared.Table is not null)
            {
                _table = shared.Table;
            }
            else if (!builtHere)
            {
                Load(produceRight);
            }
        }
        else if (!_keepsRight)
        {
            Load(produceRight);
        }
    }

    /// <summary>Ends a partition.</summary>
    public void Finish()
    {
        Flush();
        _program.Step = _step;
        if (_rightParts is not null)
        {
            JoinParts(_leftParts ??= NewParts<TLeft>(), _rightParts, level: 1);
            _leftParts.Dispose();
            _leftParts = null;
        }
        else if (TracksRight)
        {
            YieldRightRows();
        }

        if (!_keepsRight)
        {
            _own.Rows.Clear();
            _rightParts?.Dispose();
            _rightParts = null;
        }
    }

    public void Dispose()
    {
        _own.Dispose();
        Codes.Dispose();
        _rightParts?.Dispose();
        _leftParts?.Dispose();
    }

    protected override void Process(ReadOnlySpan<TLeft> rows)
    {
        _program.Step = _step;
        if (_rightParts is not null)
        {
            SplitLeft(rows, _leftParts ??= NewParts<TLeft>(), level: 0);
        }
        else if (TOps.IsMirrored)
        {
            ProbeAndMark(rows);
        }
        else if (_table!.HasChains)
        {
            Array.Clear(_matched);
            Probe(rows, _table, isLastTable: true);
        }
        else
        {
            ProbeUnique(rows, _table);
        }
    }

    private BufferSet<T> NewParts<T>()
        where T : struct, IRow<T> => new(_program, HashBits.Fanout, PartBytes);

    private bool Fits(int rows) => _own.Rows.Fits(rows, _program.OperatorBytes - PartBytes, JoinTable<TRight>.IndexBytesPerRow);

    private void Load(Action produceRight)
    {
        Codes.Clear();
        produceRight();
        Right.Flush();
        _program.Step = _step;
        _rightParts?.Spill();

        // Only a table that serves every partition meets left rows that nothing has narrowed down to its keys.
        Index(wantsFilter: _keepsRight && !TOps.Kind.KeepsUnmatched());
        _table = _own;
    }

    private void Index(bool wantsFilter)
    {
        _own.Index<TLeft, TOps>(ref _ops, _seed, wantsFilter);
        _program.Context.Profiler?.NoteMemory(_own.Bytes);
        _matchedRight = TracksRight ? new BitArray(_own.Rows.Count) : null;
    }

    private SharedTable TryGiveAway(MemoryAccount account)
    {
        if (_rightParts is not null || !account.TryReserve(_own.Bytes))
        {
            return new SharedTable(null, account);
        }

        var shared = new SharedTable(_own, account);
        _own = new JoinTable<TRight>();
        return shared;
    }

    private void AddRight(ReadOnlySpan<TRight> rows)
    {
        _program.Step = _step;
        if (_rightParts is null && Fits(rows.Length))
        {
            _own.Rows.Add(rows);
            return;
        }

        if (_rightParts is null)
        {
            _program.Context.Profiler?.NoteMemory(_own.Bytes);
            SplitRight(_own.Rows.Span, _rightParts = NewParts<TRight>(), level: 0);
            _own.Dispose();
        }

        SplitRight(rows, _rightParts, level: 0);
    }

    private void SplitLeft(ReadOnlySpan<TLeft> rows, BufferSet<TLeft> parts, int level)
    {
        foreach (ref readonly TLeft row in rows)
        {
            parts.Add(HashBits.SpillPartition(_ops.HashLeft(in row), level), in row);
            parts.Settle();
        }
    }

    private void SplitRight(ReadOnlySpan<TRight> rows, BufferSet<TRight> parts, int level)
    {
        foreach (ref readonly TRight row in rows)
        {
            parts.Add(HashBits.SpillPartition(_ops.HashRight(in row), level), in row);
            parts.Settle();
        }
    }

    private void JoinParts(BufferSet<TLeft> left, BufferSet<TRight> right, int level)
    {
        left.Spill();
        right.Spill();
        long total = Enumerable.Range(0, right.Count).Sum(right.RowsIn);
        for (int part = 0; part < right.Count; part++)
        {
            long rows = right.RowsIn(part);
            long bytes = (2 * right.BytesIn(part)) + (rows * JoinTable<TRight>.IndexBytesPerRow);
            if (left.RowsIn(part) == 0 && !(TracksRight && TOps.Kind.KeepsUnmatched()))
            {
                continue;
            }

            // A few tablefuls cost less than writing both sides again.
            if (bytes <= 2 * _program.OperatorBytes || rows > total / 2 || rows <= 2 * MaxBatchRows || left.RowsIn(part) == 0)
            {
                JoinInTablefuls(left, right, part);
                continue;
            }

            using BufferSet<TRight> rightParts = NewParts<TRight>();
            using BufferSet<TLeft> leftParts = NewParts<TLeft>();
            ForEachBatch(right, part, batch => SplitRight(batch, rightParts, level));
            ForEachBatch(left, part, batch => SplitLeft(batch, leftParts, level));
            JoinParts(leftParts, rightParts, level + 1);
        }
    }

    private void JoinInTablefuls(BufferSet<TLeft> left, BufferSet<TRight> right, int part)
    {
        bool remembers = TOps.Kind != JoinKind.Inner && !TOps.IsMirrored;
        ulong[] matched = new ulong[remembers ? (left.RowsIn(part) / 64) + 1 : 0];
        void ProbeAll(bool isLast)
        {
            Index(wantsFilter: false);
            if (TOps.IsMirrored)
            {
                ForEachBatch(left, part, ProbeAndMark);
            }
            else
            {
                long position = 0;
                ForEachBatch(left, part, rows => ProbeAgain(rows, (position += rows.Length) - rows.Length, isLast));
            }

            if (TracksRight)
            {
                YieldRightRows();
            }

            _own.Dispose();
        }

        void ProbeAgain(ReadOnlySpan<TLeft> rows, long first, bool isLast)
        {
            for (int i = 0; remembers && i < rows.Length; i++)
            {
                _matched[i] = ((matched[(first + i) / 64] >> (int)(first + i)) & 1) != 0;
            }

            Probe(rows, _own, isLast);
            for (int i = 0; remembers && i < rows.Length; i++)
            {
                matched[(first + i) / 64] |= _matched[i] ? 1UL << (int)(first + i) : 0;
            }
        }

        ForEachBatch(
            right,
            part,
            rows =>
            {
                if (!Fits(rows.Length))
                {
                    ProbeAll(isLast: false);
                }

                _own.Rows.Add(rows);
            }
        );
        ProbeAll(isLast: true);
    }

    private void ForEachBatch<T>(BufferSet<T> parts, int part, Action<ReadOnlySpan<T>> action)
        where T : struct, IRow<T>
    {
        using RowReader<T> reader = parts.Read(part);
        while (reader.Next())
        {
            _program.Pulse();
            for (ReadOnlySpan<T> rows = reader.Batch; !rows.IsEmpty; rows = rows[Math.Min(rows.Length, MaxBatchRows)..])
            {
                action(rows[..Math.Min(rows.Length, MaxBatchRows)]);
            }
        }
    }

    /// <summary>A broadcast table, or word that it is too large to share.</summary>
    private sealed class SharedTable(JoinTable<TRight>? table, MemoryAccount account) : IDisposable
    {
        public JoinTable<TRight>? Table => table;

        public void Dispose()
        {
            account.Release(table?.Bytes ?? 0);
            table?.Dispose();
        }
    }
}
