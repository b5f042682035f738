namespace DryadNet.Vertex;

/// <summary>Narrows a subquery's elements down to those for which its predicate can hold or throw, in their order.</summary>
internal static class Candidates
{
    /// <summary>The elements of two sequences that ascend by position. One that is in both comes once.</summary>
    public static IEnumerable<T> Merge<T>(IEnumerable<KeyValuePair<long, T>> first, IEnumerable<KeyValuePair<long, T>>? second)
    {
        using IEnumerator<KeyValuePair<long, T>> others = (second ?? []).GetEnumerator();
        bool hasOther = others.MoveNext();
        foreach ((long position, T element) in first)
        {
            for (; hasOther && others.Current.Key <= position; hasOther = others.MoveNext())
            {
                if (others.Current.Key < position)
                {
                    yield return others.Current.Value;
                }
            }

            yield return element;
        }

        for (; hasOther; hasOther = others.MoveNext())
        {
            yield return others.Current.Value;
        }
    }

    /// <summary>The elements with the wanted key. If a key throws they are all candidates, and the predicate throws where LINQ's does.</summary>
    public static IEnumerable<T> WithKey<T, TKey>(
        IEnumerable<T> elements,
        Func<T, TKey> key,
        Func<TKey> wanted,
        IEqualityComparer<TKey>? comparer
    )
    {
        if (elements is not Group<T> { IsWorthIndexing: true } group)
        {
            return elements;
        }

        try
        {
            return (group.Index ??= group.ToLookup(key, comparer)) is ILookup<TKey, T> index ? index[wanted()] : elements;
        }
        catch (Exception)
        {
            group.Index ??= elements;
            return elements;
        }
    }
}
