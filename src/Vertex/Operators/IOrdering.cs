namespace DryadNet.Vertex;

internal interface IOrdering<T>
{
    /// <summary>Whether equal prefixes mean equal keys.</summary>
    bool PrefixDecides { get; }

    /// <summary>A smaller prefix means a smaller key. It is that of the first key, at offset zero.</summary>
    ulong Prefix(in T row);

    /// <summary>The prefix of one of the keys, which orders rows that are equal up to there. The offset counts the bytes of a text.</summary>
    ulong Prefix(in T row, int key, int offset);

    /// <summary>What can tell rows apart that have this prefix for a key.</summary>
    Tie TieOf(int key, ulong prefix);

    /// <summary>
    /// For a key whose prefix cannot show that two values are equal, as under a culture: what can tell the rows apart if they have the very
    /// same string for it. Otherwise <see cref="Tie.Compare"/>.
    /// </summary>
    Tie TieOfSame(int key, in T left, in T right) => Tie.Compare;

    int Compare(in T left, in T right);
}

internal enum Tie
{
    /// <summary>Only comparing the rows.</summary>
    Compare,

    /// <summary>The prefix that starts <see cref="Utf8Order.PrefixBytes"/> further on in the same text.</summary>
    RestOfText,

    /// <summary>The next key, since this one is equal.</summary>
    NextKey,

    /// <summary>Nothing, since all keys are equal.</summary>
    None,
}
