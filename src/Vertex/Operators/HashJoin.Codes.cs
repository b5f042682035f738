using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

// While the key depends only on columns with small dictionaries and gives a row at most one partner, the scan's loop finds that partner by
// their codes. Only the first row of each combination of codes is hashed and compared. The join has no residual condition.
internal sealed partial class HashJoin<TLeft, TRight, TOps>
{
    private const int NoPartner = -1;

    public CodeIndex Codes { get; } = new();

    /// <summary>Whether the loop may use codes for its batch. <see cref="Codes"/> has been told its columns, and no row is waiting.</summary>
    public bool StartCodes() => _rightParts is null && (!_table!.HasChains || TOps.Kind.StopsAtFirstMatch()) && Codes.Start();

    /// <summary>Looks a key up, and notes for its codes one more than the index of its partner, or that it has none.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    public int NotePartner(int codes, in TLeft key)
    {
        _program.Step = _step;
        int row = 0;
        _table!.FindFirst(ref _ops, _seed, new ReadOnlySpan<TLeft>(in key), new Span<int>(ref row));
        while (row >= 0 && !_ops.Matches(in key, in _table.Rows[row]))
        {
            row = _table.After(row);
        }

        Codes.Note(codes, row < 0 ? NoPartner : row + 1);
        return Codes[codes];
    }

    /// <summary>Room for the left side of the row that the join yields for what was noted, or a null reference if it yields none.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public ref TLeft Yield(int partner)
    {
        if (partner == NoPartner ? !TOps.Kind.KeepsUnmatched() : !TOps.Kind.KeepsMatched())
        {
            return ref Unsafe.NullRef<TLeft>();
        }

        ref Match<TLeft, TRight> match = ref _outlet.Append();
        match.Mark = partner != NoPartner;
        match.Right = partner == NoPartner ? default : _table!.Rows[partner - 1];
        return ref match.Left;
    }

    /// <summary>The yielded rows borrow their texts, so they are handed on before the batch ends.</summary>
    public void EndCodes() => _outlet.Flush();
}
