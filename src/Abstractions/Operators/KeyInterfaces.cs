namespace DryadNet;

/// <summary>For a key type with its own Equals: a hash that is the same in every process.</summary>
public interface IStableHash
{
    /// <summary>A hash that is equal for equal keys, in every process.</summary>
    ulong GetStableHash();
}

/// <summary>An equality comparer with a hash that is the same in every process.</summary>
public interface IStableHashComparer<in T> : IEqualityComparer<T>
{
    /// <summary>A hash that is equal for equal keys, in every process.</summary>
    ulong GetStableHash(T value);
}

/// <summary>For a sort key with its own CompareTo: a smaller prefix means a smaller key, and ties ask CompareTo.</summary>
public interface ISortPrefix
{
    /// <summary>The leading part of the key, as a number that orders like it.</summary>
    ulong GetSortPrefix();
}
