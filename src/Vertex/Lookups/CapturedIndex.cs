using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>Finds the elements of a captured collection by key. Each process makes the index when it is first asked.</summary>
internal static class CapturedIndex
{
    private static readonly ConditionalWeakTable<Array, object> Indexes = [];

    /// <summary>The elements with the wanted key, in their order.</summary>
    /// <param name="elements">An array that is searched by no other key.</param>
    /// <param name="key">An element's key. If it throws for one, all are returned, and the predicate throws where LINQ's does.</param>
    /// <param name="wanted">The key to find.</param>
    /// <param name="comparer">Null for the default one.</param>
    public static IEnumerable<T> WithKey<T, TKey>(T[] elements, Func<T, TKey> key, TKey wanted, IEqualityComparer<TKey>? comparer)
    {
        if (!Indexes.TryGetValue(elements, out object? index))
        {
            index = Indexes.GetOrAdd(elements, Index(elements, key, comparer));
        }

        return index is Lookup<TKey, T> lookup ? lookup[wanted] : elements;
    }

    private static object Index<T, TKey>(T[] elements, Func<T, TKey> key, IEqualityComparer<TKey>? comparer)
    {
        try
        {
            return elements.ToLookup(key, comparer);
        }
        catch (Exception error) when (error is not OutOfMemoryException)
        {
            return error;
        }
    }
}
