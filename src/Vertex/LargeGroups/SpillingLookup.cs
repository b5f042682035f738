namespace DryadNet.Vertex;

/// <summary>
/// AggregateBy and GroupBy in bounded memory, with the keys in the order of their first elements. What does not fit is sorted by hash,
/// folded one run of a hash at a time, and sorted back by the position of each key's first element.
/// </summary>
internal static class SpillingLookup
{
    /// <summary>The keys that come first keep their states in memory, so only the elements of later keys spill.</summary>
    public static IEnumerable<KeyValuePair<TKey, TState>> Aggregate<T, TKey, TState>(
        IEnumerable<T> source,
        Func<T, TKey> keyOf,
        Func<TKey, TState> seed,
        Func<TState, T, TState> add,
        IEqualityComparer<TKey>? comparer
    )
        where TKey : notnull
    {
        GroupBudget? budget = GroupBudget.For<TKey, (T, TState)>(comparer);
        var states = new OrderedDictionary<TKey, TState>(comparer);
        using var rest = budget is null ? null : new SortedBuffer<(long, TKey, T)>(budget);
        long position = 0;
        foreach (T element in source)
        {
            TKey key = keyOf(element);
            if (states.TryGetValue(key, out TState? state, out int index))
            {
                states.SetAt(index, add(state, element));
            }
            else if (budget is { IsSpent: true })
            {
                rest!.Add(GroupBudget.RankOf(key, comparer), (position++, key, element));
            }
            else
            {
                states.Add(key, state = add(seed(key), element));
                budget?.Charge((key, state));
            }
        }

        foreach (KeyValuePair<TKey, TState> resident in states)
        {
            yield return resident;
        }

        states.Clear();
        foreach ((TKey key, TState state) in position > 0 ? Fold(rest!, seed, add, comparer, budget!) : [])
        {
            yield return new(key, state);
        }
    }

    /// <summary>Every group grows until the end, so if the elements do not fit then all of them spill.</summary>
    public static IEnumerable<IGrouping<TKey, T>> Group<TKey, T>(
        IEnumerable<(TKey Key, T Element)> source,
        IEqualityComparer<TKey>? comparer
    )
    {
        GroupBudget? budget = GroupBudget.For<TKey, T>(comparer);
        List<(TKey Key, T Element)> first = [];
        using IEnumerator<(TKey Key, T Element)> items = source.GetEnumerator();
        while (budget is not { IsSpent: true } && items.MoveNext())
        {
            first.Add(items.Current);
            budget?.Charge(items.Current);
        }

        IEnumerable<IGrouping<TKey, T>> groups = budget is { IsSpent: true }
            ? GroupOnDisk(first, items, comparer, budget)
            : first.GroupBy(item => item.Key, item => item.Element, comparer);
        foreach (IGrouping<TKey, T> group in groups)
        {
            yield return group;
        }
    }

    private static IEnumerable<IGrouping<TKey, T>> GroupOnDisk<TKey, T>(
        List<(TKey Key, T Element)> first,
        IEnumerator<(TKey Key, T Element)> rest,
        IEqualityComparer<TKey>? comparer,
        GroupBudget budget
    )
    {
        using var byHash = new SortedBuffer<(long, TKey, T)>(budget);
        long position = 0;
        first.ForEach(Add);
        first.Clear();
        while (rest.MoveNext())
        {
            Add(rest.Current);
        }

        foreach ((TKey key, Group<T> group) in Fold(byHash, _ => new Group<T>(), Collect, comparer, budget))
        {
            yield return new Grouping<TKey, T>(key, group);
        }

        void Add((TKey Key, T Element) item) => byHash.Add(GroupBudget.RankOf(item.Key, comparer), (position++, item.Key, item.Element));

        Group<T> Collect(Group<T> group, T element)
        {
            group.Add(element, budget.Program.Groups);
            return group;
        }
    }

    private static IEnumerable<(TKey Key, TState State)> Fold<T, TKey, TState>(
        SortedBuffer<(long Position, TKey Key, T Element)> byHash,
        Func<TKey, TState> seed,
        Func<TState, T, TState> add,
        IEqualityComparer<TKey>? comparer,
        GroupBudget budget
    )
    {
        comparer ??= EqualityComparer<TKey>.Default;
        using var byPosition = new SortedBuffer<(TKey, TState)>(budget);

        // The keys of one hash: nearly always just one.
        List<(long Position, TKey Key, TState State)> run = [];
        ulong runHash = 0;
        foreach ((ulong hash, (long position, TKey key, T element)) in byHash.Read())
        {
            if (hash != runHash)
            {
                EndRun();
                runHash = hash;
            }

            int index = 0;
            while (index < run.Count && !comparer.Equals(run[index].Key, key))
            {
                index++;
            }

            if (index == run.Count)
            {
                run.Add((position, key, seed(key)));
            }

            run[index] = run[index] with { State = add(run[index].State, element) };
        }

        EndRun();
        byHash.Dispose();
        foreach ((_, (TKey, TState) folded) in byPosition.Read())
        {
            yield return folded;
        }

        void EndRun()
        {
            foreach ((long position, TKey key, TState state) in run)
            {
                byPosition.Add((ulong)position, (key, state));
            }

            // One state may be a whole group.
            byPosition.Settle();
            run.Clear();
        }
    }
}
