namespace DryadNet.Vertex;

/// <summary>Joins two sides that are sorted by their keys, in the order of the left one, holding one run of equal right keys at a time.</summary>
internal sealed class MergeJoin<TLeft, TRight, TOps> : BatchSink<TLeft>, IDisposable
    where TLeft : struct, IRow<TLeft>
    where TRight : struct, IRow<TRight>
    where TOps : struct, IJoining<TLeft, TRight>
{
    private readonly StageProgram _program;
    private readonly Outlet<Match<TLeft, TRight>> _outlet;
    private readonly bool _isOuter;
    private readonly int _step;
    private readonly RowList<TRight> _run = new();
    private TOps _ops;
    private BufferSet<TRight>? _right;
    private BufferSet<TRight>? _restOfRun;
    private RowReader<TRight>? _cursor;
    private int _index;

    public MergeJoin(StageProgram program, TOps ops, bool isOuter, int step, Action<ReadOnlySpan<Match<TLeft, TRight>>> next)
    {
        (_program, _ops, _isOuter, _step) = (program, ops, isOuter, step);
        _outlet = new Outlet<Match<TLeft, TRight>>(program, next);
        Right = new Outlet<TRight>(program, rows => Add(_right!, rows));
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
        foreach (ref readonly TLeft row in rows)
        {
            if (_run.Count == 0 || _ops.Compare(in row, in _run[0]) != 0)
            {
                LoadRun(in row);
            }

            bool any = Pair(in row, _run.Span);
            if (_restOfRun is not null)
            {
                using RowReader<TRight> rest = _restOfRun.Read(0);
                while (rest.Next())
                {
                    any |= Pair(in row, rest.Batch);
                    _outlet.Flush();
                }
            }

            if (!any && _isOuter)
            {
                _outlet.Append() = new Match<TLeft, TRight> { Left = row };
            }
        }

        _outlet.Flush();
    }

    private static void Add(BufferSet<TRight> buffer, ReadOnlySpan<TRight> rows)
    {
        foreach (ref readonly TRight row in rows)
        {
            buffer.Add(0, in row);
        }

        buffer.Settle();
    }

    private bool Pair(in TLeft left, ReadOnlySpan<TRight> candidates)
    {
        bool any = false;
        foreach (ref readonly TRight right in candidates)
        {
            if (_ops.Matches(in left, in right))
            {
                _outlet.Append() = new Match<TLeft, TRight> { Left = left, Right = right };
                any = true;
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
