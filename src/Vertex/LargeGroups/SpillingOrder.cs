using System.Collections;

namespace DryadNet.Vertex;

/// <summary>A sequence that computes its elements when it is read, and so travels as those elements.</summary>
internal interface IDeferredSequence;

/// <summary>OrderBy, with its ThenBys, as a stable external sort.</summary>
/// <param name="inMemory">LINQ's own sort of the same elements.</param>
internal abstract class SpillingOrder<T>(IOrderedEnumerable<T> inMemory) : IOrderedEnumerable<T>, IDeferredSequence
{
    public IOrderedEnumerable<T> InMemory => inMemory;

    /// <summary>The first elements. Only those are kept as the others go by.</summary>
    public abstract IEnumerable<T> First(int count);

    public abstract IOrderedEnumerable<T> CreateOrderedEnumerable<TNext>(
        Func<T, TNext> keySelector,
        IComparer<TNext>? comparer,
        bool descending
    );

    public IEnumerator<T> GetEnumerator() => First(int.MaxValue).GetEnumerator();

    IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

    public static Comparison<TKey> Comparing<TKey>(IComparer<TKey>? comparer, bool descending)
    {
        IComparer<TKey> keys = comparer ?? Comparer<TKey>.Default;
        return descending ? (left, right) => -Math.Sign(keys.Compare(left, right)) : keys.Compare;
    }
}

/// <summary>The key of each ThenBy is paired with the key before it.</summary>
internal sealed class SpillingOrder<T, TKey>(
    IOrderedEnumerable<T> inMemory,
    IEnumerable<T> source,
    Func<T, TKey> key,
    Comparison<TKey> compare
) : SpillingOrder<T>(inMemory)
{
    /// <summary>What <see cref="SortPlaces"/> needs for each element.</summary>
    private const int PlaceBytes = 24;

    /// <summary>A number that ascends with the order, by which elements are radix-sorted before any are compared.</summary>
    public Func<TKey, ulong>? Prefix { get; init; }

    /// <summary>Whether keys with the same prefix are equal.</summary>
    public bool PrefixDecides { get; init; }

    public override IEnumerable<T> First(int count)
    {
        if (count <= 0)
        {
            yield break;
        }

        IEnumerable<T> sorted =
            GroupBudget.For<(TKey, T)>() is not { } budget ? InMemory.Take(count)
            : PrefixDecides && Group<T>.Behind(source) is { InMemory.Length: > 0 and var size } group && size <= budget.Bytes / PlaceBytes
                ? SortPlaces(group, count)
            : Sort(count, budget);
        foreach (T element in sorted)
        {
            yield return element;
        }
    }

    public override IOrderedEnumerable<T> CreateOrderedEnumerable<TNext>(
        Func<T, TNext> keySelector,
        IComparer<TNext>? comparer,
        bool descending
    )
    {
        Comparison<TNext> next = Comparing(comparer, descending);
        return new SpillingOrder<T, (TKey First, TNext Next)>(
            InMemory.CreateOrderedEnumerable(keySelector, comparer, descending),
            source,
            element => (key(element), keySelector(element)),
            (left, right) => compare(left.First, right.First) is not 0 and int order ? order : next(left.Next, right.Next)
        )
        {
            Prefix = Prefix is null ? null : keys => Prefix(keys.First),
        };
    }

    /// <summary>Sorts a group that is in memory without copying its elements.</summary>
    private IEnumerable<T> SortPlaces(Group<T> group, int count)
    {
        int size = group.Count;
        var entries = Page.Rent<SortEntry>(2 * size);
        try
        {
            for (int i = 0; i < size; i++)
            {
                entries.At<SortEntry>(i) = new SortEntry { Prefix = Prefix!(key(group.InMemory[i].Value)), Index = i };
            }

            PrefixSort.Sort(entries.Span<SortEntry>(size), entries.Span<SortEntry>(2 * size)[size..]);
            for (int i = 0; i < Math.Min(size, count); i++)
            {
                yield return group.InMemory[entries.At<SortEntry>(i).Index].Value;
            }
        }
        finally
        {
            entries.Free();
        }
    }

    private IEnumerable<T> Sort(int count, GroupBudget budget)
    {
        using var sorted = new SortedBuffer<(TKey Key, T Element)>(
            budget,
            PrefixDecides ? null : Comparer<(TKey Key, T Element)>.Create((left, right) => compare(left.Key, right.Key)),
            count
        );
        foreach (T element in source)
        {
            TKey of = key(element);
            sorted.Add(Prefix?.Invoke(of) ?? 0, (of, element));
        }

        foreach ((_, (_, T element)) in sorted.Read())
        {
            yield return element;
        }
    }
}
