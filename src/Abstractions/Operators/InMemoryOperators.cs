namespace DryadNet.Operators;

/// <summary>What DryadNet's own operators mean, in LINQ to Objects. All are deferred.</summary>
internal static class InMemoryOperators
{
    public static IEnumerable<TResult> Apply<T, TResult>(IEnumerable<T> source, Func<IEnumerable<T>, IEnumerable<TResult>> function)
    {
        foreach (TResult result in function(source))
        {
            yield return result;
        }
    }

    public static IEnumerable<TResult> Apply<T, TOther, TResult>(
        IEnumerable<T> source,
        IEnumerable<TOther> other,
        Func<IEnumerable<T>, IEnumerable<TOther>, IEnumerable<TResult>> function
    ) => Apply(source, all => function(all, other));

    public static IEnumerable<TResult> SlidingWindow<T, TResult>(IEnumerable<T> source, int size, Func<IReadOnlyList<T>, TResult> selector)
    {
        var window = new Queue<T>();
        foreach (T element in source)
        {
            window.Enqueue(element);
            if (window.Count == size)
            {
                // The selector may keep the list, so each window is a new one.
                yield return selector(window.ToArray());
                window.Dequeue();
            }
        }
    }

    public static IEnumerable<KeyValuePair<TKey, TAccumulate>> FoldBy<T, TKey, TAccumulate>(
        IEnumerable<T> source,
        Func<T, TKey> key,
        Func<TAccumulate> seed,
        Func<TAccumulate, T, TAccumulate> add,
        IEqualityComparer<TKey>? comparer
    ) => source.GroupBy(key, (first, group) => KeyValuePair.Create(first, group.Aggregate(seed(), add)), comparer);

    public static IEnumerable<T> AssumeOrderedBy<T, TKey>(IEnumerable<T> source, Func<T, TKey> key, IComparer<TKey>? comparer)
    {
        comparer ??= Comparer<TKey>.Default;
        (bool Seen, TKey Key) previous = default;
        foreach (T element in source)
        {
            TKey current = key(element);
            if (previous.Seen && comparer.Compare(previous.Key, current) > 0)
            {
                throw new DryadException(
                    $"AssumeOrderedBy promised ascending keys, but '{current}' follows '{previous.Key}'. Use OrderBy to sort them."
                );
            }

            previous = (true, current);
            yield return element;
        }
    }

    /// <summary>The same elements, for as long as the token is not cancelled.</summary>
    public static IEnumerable<T> Watch<T>(IEnumerable<T> source, CancellationToken token)
    {
        token.ThrowIfCancellationRequested();
        foreach (T element in source)
        {
            yield return element;
            token.ThrowIfCancellationRequested();
        }
    }
}
