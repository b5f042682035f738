using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

internal interface IJoining<TLeft, TRight>
{
    static abstract JoinKind Kind { get; }

    /// <summary>Whether <see cref="Kind"/> says what to yield for each right row, and not for each left one.</summary>
    static virtual bool IsMirrored => false;

    /// <summary>Whether the key has an integer part, which is equal in rows that match, and no part that runs user code.</summary>
    static virtual bool HasIntegerKey => false;

    static virtual bool IntegerIsWholeKey => false;

    static virtual long KeyOfLeft(in TLeft row) => 0;

    static virtual long KeyOfRight(in TRight row) => 0;

    ulong HashLeft(in TLeft row);

    ulong HashRight(in TRight row);

    /// <summary>Whether the keys are equal and the residual condition holds.</summary>
    bool Matches(in TLeft left, in TRight right);

    /// <summary>For a merge join: the order of the keys. Keys that match compare as equal.</summary>
    int Compare(in TLeft left, in TRight right);
}

/// <summary>A row of a join. A row without a match comes with a zeroed partner.</summary>
internal struct Match<TLeft, TRight>
{
    public TLeft Left;
    public TRight Right;

    /// <summary>Whether the row has a match.</summary>
    public bool Mark;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Pair(in TLeft left, in TRight right)
    {
        Left = left;
        Right = right;
        Mark = true;
    }
}
