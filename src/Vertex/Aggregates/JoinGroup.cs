using System.Collections;

namespace DryadNet.Vertex;

/// <summary>An element and its matches: what GroupJoin gives when it has no result selector.</summary>
internal sealed class JoinGroup<TKey, T>(TKey key, IEnumerable<T> elements) : IGrouping<TKey, T>, IGroup
{
    public TKey Key => key;

    public bool IsLarge => GroupOperators.IsLarge(elements);

    public IEnumerator<T> GetEnumerator() => elements.GetEnumerator();

    IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();
}
