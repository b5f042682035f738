namespace DryadNet.Vertex;

/// <summary>
/// One row's search of a group by inequalities. It narrows the elements down, and the user's predicate then decides. A group that is small,
/// seldom searched, larger than memory, or has a key that throws is returned as it is.
/// </summary>
/// <param name="Site">The same object for all searches by these keys.</param>
/// <param name="Key">What the elements are sorted by.</param>
/// <param name="IsAboveLow">False for the keys below the range, and true for the others. Null if there is no such bound.</param>
/// <param name="IsBelowHigh">False for the keys above the range.</param>
/// <param name="End">A second key, such as the end of an interval that starts at the first, or null.</param>
/// <param name="Reaches">The one bound on the second key.</param>
/// <param name="EndSign">1 if that holds for the greater ends, and -1 if for the lesser.</param>
internal readonly record struct RangeQuery<T, TKey, TEnd>(
    object Site,
    Func<T, TKey> Key,
    Func<TKey, bool>? IsAboveLow,
    Func<TKey, bool>? IsBelowHigh,
    Func<T, TEnd>? End,
    Func<TEnd, bool>? Reaches,
    int EndSign
)
{
    private const int SearchesBeforeIndex = 8;

    /// <summary>The elements that may be in the range, in the group's order if that is asked for.</summary>
    public IEnumerable<T> Find(IEnumerable<T> elements, bool inOrder) => IndexOf(elements)?.Find(this, inOrder) ?? elements;

    /// <summary>How many keys are in the range, or null if there is no index.</summary>
    public int? Count(IEnumerable<T> elements) => IndexOf(elements)?.Within(this).Count;

    /// <summary>Elements among which are the least or greatest so many that pass a test. Those with equal keys are in the group's order.</summary>
    public IEnumerable<T> Nearest(IEnumerable<T> elements, Func<T, bool> test, int count, bool isGreatest) =>
        IndexOf(elements) is { } index ? index.Nearest(index.Within(this), test, count, isGreatest) : elements;

    private RangeIndex<T, TKey, TEnd>? IndexOf(IEnumerable<T> elements)
    {
        if (Group<T>.Behind(elements) is not { IsWorthIndexing: true } group)
        {
            return null;
        }

        GroupSearches? searches = group.Searches;
        while (searches is not null && searches.Site != Site)
        {
            searches = searches.Next;
        }

        // A race loses a count or an index, which is then made again.
        searches ??= group.Searches = new GroupSearches(Site, group.Searches);
        if (searches.Index is null && ++searches.Count >= SearchesBeforeIndex)
        {
            lock (searches)
            {
                try
                {
                    searches.Index ??= new RangeIndex<T, TKey, TEnd>([.. group], this);
                }
                catch (Exception error) when (error is not OutOfMemoryException)
                {
                    searches.Index = error;
                }
            }
        }

        return searches.Index as RangeIndex<T, TKey, TEnd>;
    }
}

/// <summary>How often one place in a query has searched a group by range, and the index that it has made.</summary>
internal sealed record GroupSearches(object Site, GroupSearches? Next)
{
    public int Count { get; set; }

    public object? Index { get; set; }
}
