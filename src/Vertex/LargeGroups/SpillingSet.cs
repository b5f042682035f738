using System.Runtime.ExceptionServices;

namespace DryadNet.Vertex;

/// <summary>
/// Distinct, Except and Intersect in bounded memory, with LINQ's order. While the set of keys fits, items stream through it. Once it is
/// full, its keys and the remaining items are sorted by hash, each run of one hash goes through a set of its own, and what passes is
/// sorted back by position.
/// </summary>
internal static class SpillingSet
{
    /// <summary>The position of an entry that only puts its key in the set.</summary>
    private const long Seed = -1;

    /// <summary>The first item of each key, of those keys that are among the seeds or of those that are not.</summary>
    public static IEnumerable<(TKey Key, TValue Value)> Filter<TKey, TValue>(
        IEnumerable<TKey> seeds,
        IEnumerable<(TKey Key, TValue Value)> items,
        IEqualityComparer<TKey>? comparer,
        bool keepsSeeded
    )
    {
        GroupBudget? budget = GroupBudget.For<TKey, TValue>(comparer);
        var set = new HashSet<TKey>(comparer);
        using IEnumerator<Entry<TKey, TValue>> entries = Entries(seeds, items).GetEnumerator();
        while (budget is not { IsSpent: true })
        {
            if (!entries.MoveNext())
            {
                yield break;
            }

            (Entry<TKey, TValue> entry, int before) = (entries.Current, set.Count);
            if (Passes(entry, set, keepsSeeded))
            {
                yield return (entry.Key, entry.Value);
            }

            if (set.Count > before)
            {
                budget?.Charge(entry.Key);
            }
        }

        using var byPosition = new SortedBuffer<(TKey, TValue)>(budget);
        ExceptionDispatchInfo? failure = FilterRest(set, entries, keepsSeeded, budget, byPosition);
        foreach ((_, (TKey, TValue) item) in byPosition.Read())
        {
            yield return item;
        }

        failure?.Throw();
    }

    /// <summary>Returns what the entries threw, which LINQ throws only to a reader that gets so far.</summary>
    private static ExceptionDispatchInfo? FilterRest<TKey, TValue>(
        HashSet<TKey> set,
        IEnumerator<Entry<TKey, TValue>> entries,
        bool keepsSeeded,
        GroupBudget budget,
        SortedBuffer<(TKey, TValue)> passed
    )
    {
        using var byHash = new SortedBuffer<Entry<TKey, TValue>>(budget);
        foreach (TKey key in set)
        {
            byHash.Add(GroupBudget.RankOf(key, set.Comparer), new(Seed, key, default!));
        }

        set.Clear();
        set.TrimExcess();
        ExceptionDispatchInfo? failure;
        while (TryMoveNext(entries, out failure))
        {
            byHash.Add(GroupBudget.RankOf(entries.Current.Key, set.Comparer), entries.Current);
        }

        ulong run = 0;
        foreach ((ulong hash, Entry<TKey, TValue> entry) in byHash.Read())
        {
            if (hash != run)
            {
                run = hash;
                set.Clear();
            }

            if (Passes(entry, set, keepsSeeded))
            {
                passed.Add((ulong)entry.Position, (entry.Key, entry.Value));
            }
        }

        return failure;
    }

    private static bool TryMoveNext<T>(IEnumerator<T> entries, out ExceptionDispatchInfo? failure)
    {
        failure = null;
        try
        {
            return entries.MoveNext();
        }
        catch (Exception error)
        {
            failure = ExceptionDispatchInfo.Capture(error);
            return false;
        }
    }

    private static bool Passes<TKey, TValue>(Entry<TKey, TValue> entry, HashSet<TKey> set, bool keepsSeeded) =>
        entry.Position != Seed && keepsSeeded ? set.Remove(entry.Key) : set.Add(entry.Key) && entry.Position != Seed;

    private static IEnumerable<Entry<TKey, TValue>> Entries<TKey, TValue>(IEnumerable<TKey> seeds, IEnumerable<(TKey, TValue)> items)
    {
        foreach (TKey key in seeds)
        {
            yield return new(Seed, key, default!);
        }

        long position = 0;
        foreach ((TKey key, TValue value) in items)
        {
            yield return new(position++, key, value);
        }
    }

    private readonly record struct Entry<TKey, TValue>(long Position, TKey Key, TValue Value);
}
