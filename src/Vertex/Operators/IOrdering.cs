namespace DryadNet.Vertex;

internal interface IOrdering<T>
{
    /// <summary>Whether equal prefixes mean equal keys.</summary>
    bool PrefixDecides { get; }

    /// <summary>A smaller prefix means a smaller key.</summary>
    ulong Prefix(in T row);

    int Compare(in T left, in T right);
}
