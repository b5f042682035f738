using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>Goes through sorted rows a window at a time, and keeps those that the window's later rows may still look back at.</summary>
internal abstract class WindowScan<TRow, TStates, TOps>(StageProgram program, TOps ops) : BatchSink<TRow>, IDisposable
    where TRow : struct, IRow<TRow>
    where TStates : struct, IRow<TStates>
    where TOps : struct, IWindowing<TRow, TStates>
{
    protected readonly StageProgram Program = program;
    protected readonly RowQueue<TRow> Rows = new(program);
    protected TOps Ops = ops;
    protected TStates States;
    protected WindowPlace Place;

    /// <summary>The index in <see cref="Rows"/> at which the current window started.</summary>
    protected long First;

    public virtual void Dispose() => Rows.Dispose();

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    protected bool Continues(in TRow row) => Rows.End > First && Ops.SameWindow(in Rows[Rows.End - 1], in row);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    protected void StartWindow() => (First, States, Place) = (Rows.End, default, default);

    /// <summary>Numbers the next row, and adds it to the running aggregates.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    protected void Advance(long index)
    {
        ref TRow row = ref Rows[index];
        Place.RowNumber++;
        if (TOps.HasRanks && (index == First || !Ops.AreTied(in Rows[index - 1], in row)))
        {
            Place.StartRank();
        }

        Ops.AddRunning(ref States, in row);
    }

    /// <summary>Whether the row at <paramref name="next"/>, or a later one, may look at an earlier row.</summary>
    protected bool IsNeeded(long index, long next) =>
        index >= First
        && (next - index <= Math.Max(Ops.Behind, 1) || (TOps.HasTimeFrames && Ops.Reaches(in Rows[next - 1], in Rows[index])));

    protected void DropUnneeded(long next)
    {
        while (Rows.NextStart <= next && !IsNeeded(Rows.NextStart - 1, next))
        {
            Rows.DropChunk();
        }

        Rows.Settle();
    }
}
