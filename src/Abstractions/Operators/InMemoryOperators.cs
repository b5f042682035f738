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

    public static IEnumerable<bool> ForEach<T>(IEnumerable<T> source, Action<T> action, bool result)
    {
        foreach (T element in source)
        {
            action(element);
            yield return result;
        }
    }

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

    public static IEnumerable<TResult> FullOuterJoin<TOuter, TInner, TKey, TResult>(
        IEnumerable<TOuter> outer,
        IEnumerable<TInner> inner,
        Func<TOuter, TKey> outerKey,
        Func<TInner, TKey> innerKey,
        Func<TOuter?, TInner?, TResult> result,
        IEqualityComparer<TKey>? comparer
    )
    {
        TInner[] partners = [.. inner];
        bool[] isMatched = new bool[partners.Length];
        ILookup<TKey, int> places = partners
            .Select((partner, place) => (Key: innerKey(partner), Place: place))
            .Where(keyed => keyed.Key is not null)
            .ToLookup(keyed => keyed.Key, keyed => keyed.Place, comparer);
        foreach (TOuter element in outer)
        {
            IEnumerable<int> matches = outerKey(element) is { } key ? places[key] : [];
            foreach (int place in matches)
            {
                isMatched[place] = true;
                yield return result(element, partners[place]);
            }

            if (!matches.Any())
            {
                yield return result(element, default);
            }
        }

        foreach (TInner alone in partners.Where((_, place) => !isMatched[place]))
        {
            yield return result(default, alone);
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
