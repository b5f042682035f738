using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>
/// Computes window functions over rows that are sorted by window. A row waits until the later rows that it needs have come.
/// <para>
/// Where windows span partitions, a vertex first reads the <see cref="WindowEdges{TRow, TStates, TOps}"/> of the partitions before its
/// own, which leave it as if it had seen all their rows. After its last row it reads those of the later partitions.
/// </para>
/// </summary>
internal sealed class Windower<TRow, TStates, TOutput, TOps>(StageProgram program, TOps ops, int step, Action<ReadOnlySpan<TOutput>> next)
    : WindowScan<TRow, TStates, TOps>(program, ops)
    where TRow : struct, IRow<TRow>
    where TStates : struct, IRow<TStates>
    where TOutput : struct, IRow<TOutput>
    where TOps : struct, IWindowing<TRow, TStates, TOutput>
{
    private const int MostWaitingTextBytes = 64 << 10;

    private readonly Outlet<TOutput> _outlet = new(program, next);

    /// <summary>The texts of the results in the outlet, whose rows may leave memory before them.</summary>
    private readonly TextArena _texts = new();

    /// <summary>The first row that has no result yet.</summary>
    private long _next;

    /// <summary>Where the vertex's own rows end, once that is known.</summary>
    private long? _ownEnd;

    /// <summary>Whether the partition whose edges are being read starts in the window, and in the tie, of the row before it.</summary>
    private bool _continues;
    private bool _isTied;

    public bool IsInFirstPartition => Program.Partition == Program.Context.FirstPartition;

    /// <summary>Ends a partition that a window may reach beyond, and returns whether it was the vertex's last.</summary>
    public bool EndPartition()
    {
        Flush();
        _ownEnd = Program.Partition == Program.Context.FirstPartition + Program.Context.PartitionCount - 1 ? Rows.End : null;
        return _ownEnd is not null;
    }

    public void TakeEdge(in TRow row, in TStates states, in EdgeMark mark)
    {
        Program.Step = step;
        if (_ownEnd is long end)
        {
            Follow(in row, in states, in mark, end);
        }
        else if (mark.Partition < Program.Partition)
        {
            Precede(in row, in states, in mark);
        }
    }

    /// <summary>Ends the current window.</summary>
    public void Finish()
    {
        Flush();
        Program.Step = step;
        EmitUpTo(_ownEnd ?? Rows.End);
        StartWindow();
        HandOn();
    }

    public override void Dispose()
    {
        _texts.Dispose();
        base.Dispose();
    }

    protected override void Process(ReadOnlySpan<TRow> rows)
    {
        Program.Step = step;
        bool continues = Continues(in rows[0]);
        for (int i = 0; i < rows.Length; i++)
        {
            if (i == 0 ? !continues : !Ops.SameWindow(in rows[i - 1], in rows[i]))
            {
                EmitUpTo(Rows.End);
                StartWindow();
            }

            Rows.Add(in rows[i]);
            Ops.AddAll(ref States, in rows[i]);
        }

        EmitUpTo(TOps.HasAll ? _next : Rows.End - Ops.Ahead);
        HandOn();
        DropUnneeded(_next);
    }

    private void Precede(in TRow row, in TStates states, in EdgeMark mark)
    {
        switch (mark.Kind)
        {
            case EdgeKind.First:
                _continues = Continues(in row);
                _isTied = TOps.HasRanks && _continues && Ops.AreTied(in Rows[Rows.End - 1], in row);
                break;
            case EdgeKind.Closing:
                DropUnneeded(_next);
                if (!_continues || !Continues(in row))
                {
                    StartWindow();
                    _isTied = false;
                }

                Place.Skip(mark.Place, _isTied);
                Ops.MergeRunning(ref States, in states);
                Ops.MergeAll(ref States, in states);
                break;
            case EdgeKind.Behind:
                Rows.Add(in row);
                _next = Rows.End;
                break;
        }
    }

    private void Follow(in TRow row, in TStates states, in EdgeMark mark, long ownEnd)
    {
        if (mark.Partition <= Program.Partition || !Continues(in row))
        {
            return;
        }

        if (mark.Kind == EdgeKind.Opening)
        {
            Ops.MergeAll(ref States, in states);
        }
        else if (mark.Kind == EdgeKind.Ahead && Rows.End - ownEnd < Ops.Ahead)
        {
            Rows.Add(in row);
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private void EmitUpTo(long end)
    {
        RowQueue<TRow> rows = Rows;
        for (long index = _next; index < end; index++)
        {
            Advance(index);
            ref TOutput output = ref _outlet.Append();
            Ops.Emit(ref output, rows, index, First, in Place, in States);
            Row.Own(ref output, _texts);
            rows.Settle();
            if (TOutput.TextCount > 0 && _texts.Bytes > MostWaitingTextBytes)
            {
                HandOn();
            }
        }

        _next = Math.Max(_next, end);
    }

    private void HandOn()
    {
        _outlet.Flush();
        _texts.Clear();
    }
}
