using System.Collections;
using System.Collections.Concurrent;
using System.Collections.Frozen;
using System.Collections.Immutable;
using System.Diagnostics.CodeAnalysis;
using System.Dynamic;
using System.Reflection;

namespace DryadNet.Vertex;

/// <summary>How to take apart and rebuild the collections of the class library.</summary>
[SuppressMessage("Performance", "CA1859", Justification = "The makers are called by reflection, once for each type.")]
internal static class KnownCollections
{
    public static TypeShape? Find(Type type)
    {
        string? maker = type.DefinitionName() switch
        {
            "System.Collections.Generic.List`1" => nameof(OfList),
            "System.Collections.Generic.LinkedList`1" => nameof(OfLinkedList),
            "System.Collections.Generic.Queue`1" => nameof(OfQueue),
            "System.Collections.Generic.Stack`1" => nameof(OfStack),
            "System.Collections.Generic.HashSet`1" => nameof(OfHashSet),
            "System.Collections.Generic.SortedSet`1" => nameof(OfSortedSet),
            "System.Collections.Generic.Dictionary`2" => nameof(OfDictionary),
            "System.Collections.Generic.OrderedDictionary`2" => nameof(OfOrderedDictionary),
            "System.Collections.Generic.SortedDictionary`2" => nameof(OfSortedDictionary),
            "System.Collections.Generic.SortedList`2" => nameof(OfSortedList),
            "System.Collections.Concurrent.ConcurrentDictionary`2" => nameof(OfConcurrentDictionary),
            "System.Collections.Concurrent.ConcurrentQueue`1" => nameof(OfConcurrentQueue),
            "System.Collections.Concurrent.ConcurrentStack`1" => nameof(OfConcurrentStack),
            "System.Collections.Concurrent.ConcurrentBag`1" => nameof(OfConcurrentBag),
            "System.Collections.Immutable.ImmutableList`1" => nameof(OfImmutableList),
            "System.Collections.Immutable.ImmutableQueue`1" => nameof(OfImmutableQueue),
            "System.Collections.Immutable.ImmutableHashSet`1" => nameof(OfImmutableHashSet),
            "System.Collections.Immutable.ImmutableHashSet`1+Builder" => nameof(OfHashSetBuilder),
            "System.Collections.Immutable.ImmutableSortedSet`1" => nameof(OfImmutableSortedSet),
            "System.Collections.Immutable.ImmutableDictionary`2" => nameof(OfImmutableDictionary),
            "System.Collections.Immutable.ImmutableDictionary`2+Builder" => nameof(OfDictionaryBuilder),
            "System.Collections.Immutable.ImmutableSortedDictionary`2" => nameof(OfImmutableSortedDictionary),
            "System.Collections.Frozen.FrozenSet`1" => nameof(OfFrozenSet),
            "System.Collections.Frozen.FrozenDictionary`2" => nameof(OfFrozenDictionary),
            "System.Linq.Grouping`2" => nameof(OfGrouping),
            "System.Linq.Lookup`2" => nameof(OfLookup),
            "System.Linq.EnumerableQuery`1" => nameof(OfQuery),
            "System.Collections.Hashtable" => nameof(OfHashtable),
            "System.Dynamic.ExpandoObject" => nameof(OfExpando),
            _ => null,
        };
        MethodInfo? method = maker is null ? null : typeof(KnownCollections).GetMethod(maker, TypeFacts.DeclaredStatic);
        method = method is { IsGenericMethod: true } ? method.MakeGenericMethod(type.GenericTypeArguments) : method;
        return (TypeShape?)method?.Invoke(null, null);
    }

    private static CollectionShape<T, TSettings, TItem> Filled<T, TSettings, TItem>(
        Func<T, TSettings> settings,
        Func<T, IEnumerable<TItem>> elements,
        Func<TSettings, int, T> create,
        Action<T, TItem> add
    )
        where T : class => new(typeof(T), settings, elements) { Create = create, Add = add };

    private static CollectionShape<T, TSettings, TItem> Built<T, TSettings, TItem>(
        Func<T, TSettings> settings,
        Func<T, IEnumerable<TItem>> elements,
        Func<TSettings, TItem[], T> build
    )
        where T : class => new(typeof(T), settings, elements) { Build = build };

    private static object OfList<T>() => Filled((List<T> _) => false, all => all, (_, count) => new(count), (all, item) => all.Add(item));

    private static object OfLinkedList<T>() =>
        Filled((LinkedList<T> _) => false, all => all, (_, _) => new(), (all, item) => all.AddLast(item));

    private static object OfQueue<T>() =>
        Filled((Queue<T> _) => false, all => all, (_, count) => new(count), (all, item) => all.Enqueue(item));

    private static object OfStack<T>() =>
        Filled((Stack<T> _) => false, all => all.Reverse(), (_, count) => new(count), (all, item) => all.Push(item));

    private static object OfHashSet<T>() =>
        Filled((HashSet<T> all) => all.Comparer, all => all, (comparer, count) => new(count, comparer), (all, item) => all.Add(item));

    private static object OfSortedSet<T>() =>
        Filled((SortedSet<T> all) => all.Comparer, all => all, (comparer, _) => new(comparer), (all, item) => all.Add(item));

    private static object OfDictionary<TKey, TValue>()
        where TKey : notnull =>
        Filled(
            (Dictionary<TKey, TValue> all) => all.Comparer,
            all => all,
            (comparer, count) => new(count, comparer),
            (all, pair) => all.Add(pair.Key, pair.Value)
        );

    private static object OfOrderedDictionary<TKey, TValue>()
        where TKey : notnull =>
        Filled(
            (OrderedDictionary<TKey, TValue> all) => all.Comparer,
            all => all,
            (comparer, count) => new(count, comparer),
            (all, pair) => all.Add(pair.Key, pair.Value)
        );

    private static object OfSortedDictionary<TKey, TValue>()
        where TKey : notnull =>
        Filled(
            (SortedDictionary<TKey, TValue> all) => all.Comparer,
            all => all,
            (comparer, _) => new(comparer),
            (all, pair) => all.Add(pair.Key, pair.Value)
        );

    private static object OfSortedList<TKey, TValue>()
        where TKey : notnull =>
        Filled(
            (SortedList<TKey, TValue> all) => all.Comparer,
            all => all,
            (comparer, count) => new(count, comparer),
            (all, pair) => all.Add(pair.Key, pair.Value)
        );

    private static object OfConcurrentDictionary<TKey, TValue>()
        where TKey : notnull =>
        Filled(
            (ConcurrentDictionary<TKey, TValue> all) => all.Comparer,
            all => all.ToArray(),
            (comparer, _) => new(comparer),
            (all, pair) => all[pair.Key] = pair.Value
        );

    private static object OfConcurrentQueue<T>() =>
        Filled((ConcurrentQueue<T> _) => false, all => all.ToArray(), (_, _) => new(), (all, item) => all.Enqueue(item));

    private static object OfConcurrentStack<T>() =>
        Filled((ConcurrentStack<T> _) => false, all => all.Reverse().ToArray(), (_, _) => new(), (all, item) => all.Push(item));

    private static object OfConcurrentBag<T>() =>
        Filled((ConcurrentBag<T> _) => false, all => all.Reverse().ToArray(), (_, _) => new(), (all, item) => all.Add(item));

    private static object OfImmutableList<T>() => Built((ImmutableList<T> _) => false, all => all, (_, items) => [.. items]);

    private static object OfImmutableQueue<T>() =>
        Built((ImmutableQueue<T> _) => false, all => all, (_, items) => ImmutableQueue.CreateRange(items));

    private static object OfImmutableHashSet<T>() =>
        Built((ImmutableHashSet<T> all) => all.KeyComparer, all => all, (comparer, items) => items.ToImmutableHashSet(comparer));

    private static object OfHashSetBuilder<T>() =>
        Built(
            (ImmutableHashSet<T>.Builder all) => all.KeyComparer,
            all => all,
            (comparer, items) => items.ToImmutableHashSet(comparer).ToBuilder()
        );

    private static object OfImmutableSortedSet<T>() =>
        Built((ImmutableSortedSet<T> all) => all.KeyComparer, all => all, (comparer, items) => items.ToImmutableSortedSet(comparer));

    private static object OfImmutableDictionary<TKey, TValue>()
        where TKey : notnull =>
        Built(
            (ImmutableDictionary<TKey, TValue> all) => (all.KeyComparer, all.ValueComparer),
            all => all,
            (comparers, pairs) => pairs.ToImmutableDictionary(comparers.KeyComparer, comparers.ValueComparer)
        );

    private static object OfDictionaryBuilder<TKey, TValue>()
        where TKey : notnull =>
        Built(
            (ImmutableDictionary<TKey, TValue>.Builder all) => (all.KeyComparer, all.ValueComparer),
            all => all,
            (comparers, pairs) => pairs.ToImmutableDictionary(comparers.KeyComparer, comparers.ValueComparer).ToBuilder()
        );

    private static object OfImmutableSortedDictionary<TKey, TValue>()
        where TKey : notnull =>
        Built(
            (ImmutableSortedDictionary<TKey, TValue> all) => (all.KeyComparer, all.ValueComparer),
            all => all,
            (comparers, pairs) => pairs.ToImmutableSortedDictionary(comparers.KeyComparer, comparers.ValueComparer)
        );

    private static object OfFrozenSet<T>() =>
        Built((FrozenSet<T> all) => all.Comparer, all => all, (comparer, items) => items.ToFrozenSet(comparer));

    private static object OfFrozenDictionary<TKey, TValue>()
        where TKey : notnull =>
        Built((FrozenDictionary<TKey, TValue> all) => all.Comparer, all => all, (comparer, pairs) => pairs.ToFrozenDictionary(comparer));

    // LINQ's groups are never empty, and only LINQ can make one.
    private static CollectionShape<IGrouping<TKey, T>, TKey, T> OfGrouping<TKey, T>() =>
        new(
            new T[1]
                .GroupBy(_ => default(TKey))
                .First()
                .GetType(),
            group => group.Key,
            group => group
        )
        {
            Build = (key, items) => items.GroupBy(_ => key, EqualityComparer<TKey>.Create((_, _) => true, _ => 0)).First(),
        };

    private static object OfLookup<TKey, T>()
    {
        FieldInfo comparer = typeof(Lookup<TKey, T>).InstanceFields().Single(field => field.FieldType == typeof(IEqualityComparer<TKey>));
        return Built(
            (Lookup<TKey, T> all) => (IEqualityComparer<TKey>?)comparer.GetValue(all),
            all => all.Select(group => (group.Key, Elements: group.ToArray())),
            (keys, groups) => (Lookup<TKey, T>)Flatten(groups).ToLookup(pair => pair.Key, pair => pair.Item, keys)
        );

        // For an empty array, ToLookup would return another type.
        static IEnumerable<(TKey Key, T Item)> Flatten((TKey Key, T[] Elements)[] groups)
        {
            foreach ((TKey key, T[] elements) in groups)
            {
                foreach (T element in elements)
                {
                    yield return (key, element);
                }
            }
        }
    }

    private static object OfQuery<T>() => Built((EnumerableQuery<T> _) => false, all => all, (_, items) => new(items));

    private static object OfHashtable()
    {
        PropertyInfo comparer = typeof(Hashtable).GetProperty("EqualityComparer", TypeFacts.DeclaredInstance)!;
        return Filled(
            (Hashtable all) => (IEqualityComparer?)comparer.GetValue(all),
            all => all.Cast<DictionaryEntry>(),
            (keys, count) => new(count, keys),
            (all, entry) => all.Add(entry.Key, entry.Value)
        );
    }

    private static object OfExpando() =>
        Filled((ExpandoObject _) => false, all => all, (_, _) => new(), (all, pair) => all.TryAdd(pair.Key, pair.Value));
}
