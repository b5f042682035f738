namespace DryadNet.Vertex;

/// <summary>What a partition tells the others of the windows at its two ends, in the order in which it does.</summary>
internal enum EdgeKind
{
    /// <summary>The partition's first row.</summary>
    First,

    /// <summary>One of the first rows of its first window.</summary>
    Ahead,

    /// <summary>The aggregates of its first window.</summary>
    Opening,

    /// <summary>The aggregates and numbers of its last window.</summary>
    Closing,

    /// <summary>One of the last rows of its last window. There is at least one.</summary>
    Behind,
}

internal record struct EdgeMark(int Partition, EdgeKind Kind, WindowPlace Place);

internal record struct Edge<TRow, TStates>(TRow Row, TStates States, EdgeMark Mark);

/// <summary>
/// Sums up the first and the last window of each sorted partition, so that a <see cref="Windower{TRow, TStates, TOutput, TOps}"/> can
/// start and end in the middle of a window. The windows in between are skipped.
/// </summary>
internal sealed class WindowEdges<TRow, TStates, TOps>(
    StageProgram program,
    TOps ops,
    int step,
    Action<ReadOnlySpan<Edge<TRow, TStates>>> next
) : WindowScan<TRow, TStates, TOps>(program, ops)
    where TRow : struct, IRow<TRow>
    where TStates : struct, IRow<TStates>
    where TOps : struct, IWindowing<TRow, TStates>
{
    private bool _isInFirstWindow = true;

    public void Finish()
    {
        Flush();
        if (Rows.End > First)
        {
            EndFirstWindow();
            Tell(EdgeKind.Closing, in Rows[Rows.End - 1]);
            for (long index = Math.Max(First, Rows.Start); index < Rows.End; index++)
            {
                if (IsNeeded(index, Rows.End))
                {
                    Tell(EdgeKind.Behind, in Rows[index]);
                }

                Rows.Settle();
            }
        }

        StartWindow();
        _isInFirstWindow = true;
    }

    protected override void Process(ReadOnlySpan<TRow> rows)
    {
        Program.Step = step;
        if (Rows.End == First)
        {
            Tell(EdgeKind.First, in rows[0]);
            Add(in rows[0]);
            rows = rows[1..];
        }

        for (; _isInFirstWindow && !rows.IsEmpty && Continues(in rows[0]); rows = rows[1..])
        {
            Add(in rows[0]);
        }

        if (!rows.IsEmpty && !Continues(in rows[^1]))
        {
            EndFirstWindow();
            StartWindow();
            int start = rows.Length - 1;
            while (start > 0 && Ops.SameWindow(in rows[start - 1], in rows[start]))
            {
                start--;
            }

            rows = rows[start..];
        }

        foreach (ref readonly TRow row in rows)
        {
            Add(in row);
        }

        DropUnneeded(Rows.End);
    }

    private void Add(in TRow row)
    {
        Rows.Add(in row);
        Advance(Rows.End - 1);
        Ops.AddAll(ref States, in row);
        if (_isInFirstWindow && Place.RowNumber <= Ops.Ahead)
        {
            Tell(EdgeKind.Ahead, in row);
        }
    }

    private void EndFirstWindow()
    {
        if (_isInFirstWindow)
        {
            Tell(EdgeKind.Opening, in Rows[Rows.End - 1]);
            _isInFirstWindow = false;
        }
    }

    private void Tell(EdgeKind kind, in TRow row)
    {
        TStates states = kind is EdgeKind.Opening or EdgeKind.Closing ? States : default;
        var edge = new Edge<TRow, TStates>(row, states, new EdgeMark(Program.Partition, kind, Place));
        next(new ReadOnlySpan<Edge<TRow, TStates>>(in edge));
        Program.Step = step;
    }
}
