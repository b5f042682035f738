using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>
/// What the functions of a window need of its rows, which come sorted. <typeparamref name="TStates"/> holds the aggregates of the running
/// frame and those of the whole window.
/// </summary>
internal interface IWindowing<TRow, TStates>
{
    static abstract bool HasRanks { get; }

    /// <summary>Whether the whole window is aggregated, so that no result is known before its end.</summary>
    static abstract bool HasAll { get; }

    static abstract bool HasTimeFrames { get; }

    /// <summary>How many rows before its own a result may need, apart from frames by time.</summary>
    long Behind { get; }

    long Ahead { get; }

    bool SameWindow(in TRow left, in TRow right);

    bool AreTied(in TRow left, in TRow right);

    /// <summary>Whether one of the later row's frames by time holds the earlier row.</summary>
    bool Reaches(in TRow later, in TRow earlier);

    void AddRunning(ref TStates states, in TRow row);

    void AddAll(ref TStates states, in TRow row);

    void MergeRunning(ref TStates states, in TStates later);

    void MergeAll(ref TStates states, in TStates later);
}

internal interface IWindowing<TRow, TStates, TOutput> : IWindowing<TRow, TStates>
    where TRow : struct, IRow<TRow>
{
    /// <summary>Makes the result of a row. Its window's rows in the queue go from <paramref name="first"/> to the queue's end.</summary>
    void Emit(ref TOutput output, RowQueue<TRow> rows, long index, long first, in WindowPlace place, in TStates states);
}

/// <summary>The aggregates of a sliding frame.</summary>
internal interface IFrameFold<TRow, TStates>
{
    void Add(ref TStates states, in TRow row);

    void Merge(ref TStates states, in TStates later);
}

/// <summary>The numbers of the latest row in a window.</summary>
internal struct WindowPlace
{
    public long RowNumber;
    public long Rank;
    public long DenseRank;

    /// <summary>Gives the latest row a rank of its own.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void StartRank() => (Rank, DenseRank) = (RowNumber, DenseRank + 1);

    /// <summary>Moves past some rows that were numbered by themselves, the first of which may be tied with the latest.</summary>
    public void Skip(in WindowPlace last, bool isTied)
    {
        Rank = isTied && last.Rank == 1 ? Rank : RowNumber + last.Rank;
        DenseRank += last.DenseRank - (isTied ? 1 : 0);
        RowNumber += last.RowNumber;
    }
}
