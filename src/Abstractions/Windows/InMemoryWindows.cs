using System.Linq.Expressions;

namespace DryadNet.Windows;

/// <summary>What Window means, in LINQ to Objects.</summary>
internal static class InMemoryWindows
{
    public static IEnumerable<TResult> Window<T, TKey, TResult>(
        IQueryable<T> source,
        Func<T, TKey> key,
        Expression<Func<WindowRow<T>, TResult>> selector,
        IEqualityComparer<TKey>? comparer
    )
    {
        var ties = SortTies.Of(source.Expression);
        TieCursor? cursor = TieCursor.Under(ties);
        IEnumerable<T> elements = ties.HasSort && WindowSelectors.MayReadRanks(selector) ? (cursor = new()).Follow(source, ties) : source;
        List<(T Element, long Tie)> all = [];
        foreach (T element in elements)
        {
            all.Add((element, cursor?.Tie ?? all.Count));
        }

        var rows = new WindowRow<T>[all.Count];
        bool hasRanks = !ties.AreLost;
        foreach (IGrouping<TKey, int> places in Enumerable.Range(0, all.Count).GroupBy(place => key(all[place].Element), comparer))
        {
            var window = new Elements<T>([.. places.Select(place => all[place].Element)]);
            (long rank, long denseRank, long tie) = (0, 0, -1);
            foreach ((int index, int place) in places.Index())
            {
                if (hasRanks && all[place].Tie != tie)
                {
                    (rank, denseRank, tie) = (index + 1, denseRank + 1, all[place].Tie);
                }

                rows[place] = new WindowRow<T>(window, index, rank, denseRank);
            }
        }

        foreach ((int place, TResult result) in rows.Select(selector.Compile()).ToArray().Index())
        {
            cursor?.Tie = all[place].Tie;
            yield return result;
        }
    }

    private sealed class Elements<T>(T[] elements) : IWindowElements<T>
    {
        public int Count => elements.Length;

        public T this[int index] => elements[index];

        public IEnumerable<T> Slice(int start, int count) => elements.Skip(start).Take(count);
    }
}
