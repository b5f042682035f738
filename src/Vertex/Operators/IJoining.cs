namespace DryadNet.Vertex;

internal interface IJoining<TLeft, TRight>
{
    /// <summary>Whether the key has an integer part, which is equal in rows that match, and no part that runs user code.</summary>
    static virtual bool HasIntegerKey => false;

    static virtual bool IntegerIsWholeKey => false;

    static virtual long KeyOfLeft(in TLeft row) => 0;

    static virtual long KeyOfRight(in TRight row) => 0;

    ulong HashLeft(in TLeft row);

    ulong HashRight(in TRight row);

    bool Matches(in TLeft left, in TRight right);

    /// <summary>For a merge join: the order of the keys. Keys that match compare as equal.</summary>
    int Compare(in TLeft left, in TRight right);
}

/// <summary>A row of a join. In an outer join, a left row without a match comes with a zeroed right one.</summary>
internal struct Match<TLeft, TRight>
{
    public TLeft Left;
    public TRight Right;
}
