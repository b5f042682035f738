namespace DryadNet.Vertex;

internal interface IJoining<TLeft, TRight>
{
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
