namespace DryadNet.Vertex;

/// <summary>Joins two sides that are sorted by their keys, in the order of the left one, holding one run of equal right keys at a time.</summary>
internal sealed class MergeJoin<TLeft, TRight, TOps> : BatchSink<TLeft>, IDisposable
    where TLeft : struct, IRow<TLeft>
    where TRight : struct, IRow<TRight>
    where TOps : struct, IJoining<TLeft, TRight>
{
    private readonly StageProgram _program;
    private readonly Outlet<Match<TLeft, TRight>> _outlet;
    private readonly int _step;
    private readonly RowList<TRight> _run = new();
    private TOps _ops;
    private BufferSet<TRight>? _right;
    private BufferSet<TRight>? _restOfRun;
    private RowReader<TRight>? _cursor;
    private int _index;

    public MergeJoin(StageProgram program, TOps ops, int step, Action<ReadOnlySpan<Match<TLeft, TRight>>> next)
    {
        (_program, _ops, _step) = (program, ops, step);
        _outlet = new Outlet<Match<TLeft, TRight>>(program, next);
        Right = new Outlet<TRight>(program, AddRight);
    }

    public BatchSink<TRight> Right { get; }

    public void Build(Action produceRight)
    {
        _right = new BufferSet<TRight>(_program, 1, _program.OperatorBytes / 2);
        produceRight();
        Right.Flush();
        (_cursor, _index) = (_right.Read(0), 0);
    }

    public void Finish()
    {
        Flush();
        Dispose();
    }

    public void Dispose()
    {
        _cursor?.Dispose();
        _right?.Dispose();
        _restOfRun?.Dispose();
        _run.Dispose();
        (_cursor, _right, _restOfRun) = (null, null, null);
    }

    protected override void Process(ReadOnlySpan<TLeft> rows)
    {
        _program.Step = _step;
        while (!rows.IsEmpty)
        {
            if (_run.Count == 0 || _ops.Compare(in rows[0], in _run[0]) != 0)
            {
                if (_index < _cursor!.Batch.Length && JoinInBatch(rows) is > 0 and var done)
                {
                    rows = rows[done..];
                    continue;
                }

                LoadRun(in rows[0]);
            }

            JoinWithRun(in rows[0]);
            rows = rows[1..];
        }

        _outlet.Flush();
    }

    private static bool IsSettled(bool hasMatch) => TOps.Kind.StopsAtFirstMatch() && hasMatch;

    private static void Add(BufferSet<TRight> buffer, ReadOnlySpan<TRight> rows)
    {
        buffer.AddRange(0, rows);
        buffer.Settle();
    }

    private void AddRight(ReadOnlySpan<TRight> rows)
    {
        _program.Step = _step;
        Add(_right!, rows);
    }

    /// <summary>
    /// Joins left rows with runs where those lie, with no copy. It stops at a run that may go on in the cursor's next batch or that the
    /// output has no room for, leaves the cursor at its start, and returns how many rows it has joined.
    /// </summary>
    private int JoinInBatch(ReadOnlySpan<TLeft> rows)
    {
        ReadOnlySpan<TRight> right = _cursor!.Batch;
        Span<Match<TLeft, TRight>> room = _outlet.Room();
        (int start, int end, int count, int done) = (_index, _index, 0, 0);
        for (; done < rows.Length; done++)
        {
            ref readonly TLeft row = ref rows[done];
            if (start == end || _ops.Compare(in row, in right[start]) != 0)
            {
                start = end;
                while (start < right.Length && _ops.Compare(in row, in right[start]) > 0)
                {
                    start++;
                }

                end = start;
                while (end < right.Length && _ops.Compare(in row, in right[end]) == 0)
                {
                    end++;
                }
            }

            if (end == right.Length || end - start >= room.Length - count)
            {
                break;
            }

            bool any = false;
            for (int i = start; i < end && !IsSettled(any); i++)
            {
                if (_ops.Matches(in row, in right[i]))
                {
                    any = true;
                    if (TOps.Kind.KeepsMatched())
                    {
                        room[count++].Pair(in row, in right[i]);
                    }
                }
            }

            if (!any && TOps.Kind.KeepsUnmatched())
            {
                room[count++] = new Match<TLeft, TRight> { Left = row };
            }
        }

        _index = start;
        _outlet.Flush(count);
        return done;
    }

    private void JoinWithRun(in TLeft row)
    {
        bool any = Pair(in row, _run.Span);
        if (_restOfRun is not null && !IsSettled(any))
        {
            using RowReader<TRight> rest = _restOfRun.Read(0);
            while (!IsSettled(any) && rest.Next())
            {
                any |= Pair(in row, rest.Batch);
                _outlet.Flush();
            }
        }

        if (!any && TOps.Kind.KeepsUnmatched())
        {
            _outlet.Append() = new Match<TLeft, TRight> { Left = row };
        }
    }

    private bool Pair(in TLeft left, ReadOnlySpan<TRight> candidates)
    {
        bool any = false;
        for (int i = 0; i < candidates.Length && !IsSettled(any); i++)
        {
            if (_ops.Matches(in left, in candidates[i]))
            {
                any = true;
                if (TOps.Kind.KeepsMatched())
                {
                    _outlet.Append().Pair(in left, in candidates[i]);
                }
            }
        }

        return any;
    }

    private void LoadRun(in TLeft left)
    {
        if (TRight.TextCount > 0)
        {
            _outlet.Flush();
        }

        _run.Clear();
        _restOfRun?.Dispose();
        _restOfRun = null;
        for (RowReader<TRight> cursor = _cursor!; ; _index++)
        {
            if (_index == cursor.Batch.Length)
            {
                _index = 0;
                if (!cursor.Next())
                {
                    return;
                }
            }

            ReadOnlySpan<TRight> right = cursor.Batch.Slice(_index, 1);
            int order = _ops.Compare(in left, in right[0]);
            if (order < 0)
            {
                return;
            }

            if (order == 0 && _restOfRun is null && _run.Fits(1, _program.OperatorBytes / 4, 0))
            {
                _run.Add(right);
            }
            else if (order == 0)
            {
                Add(_restOfRun ??= new BufferSet<TRight>(_program, 1, _program.OperatorBytes / 4), right);
            }
        }
    }
}
