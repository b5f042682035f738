using System.Collections.Concurrent;
using System.Collections.Frozen;
using System.Collections.Immutable;
using System.Collections.ObjectModel;
using System.Linq.Expressions;
using DryadNet.Vertex;

namespace DryadNet.Storage.Mapping;

/// <summary>Makes a collection of a member's type from the items of a list or a map.</summary>
internal static class Collectors
{
    public static bool IsMap(Type collection) =>
        collection
            .GetInterfaces()
            .Append(collection)
            .Any(face =>
                face.IsGenericType
                && face.GetGenericTypeDefinition() is var definition
                && (definition == typeof(IDictionary<,>) || definition == typeof(IReadOnlyDictionary<,>))
            );

    public static bool Exists(Type collection, Type item) =>
        Generics.Call<object?>(typeof(Collectors), nameof(For), [collection, item]) is not null;

    /// <summary>Copies items into a new collection. Null if the type offers no way to.</summary>
    public static Func<List<TItem>, T>? For<T, TItem>() => Cache<T, TItem>.Collect;

    private static object? OfList<T, TItem>() =>
        typeof(T) == typeof(TItem[]) ? new Func<List<TItem>, TItem[]>(items => [.. items])
        : typeof(T) == typeof(ImmutableArray<TItem>) ? new Func<List<TItem>, ImmutableArray<TItem>>(items => [.. items])
        : typeof(T) == typeof(ArraySegment<TItem>) ? new Func<List<TItem>, ArraySegment<TItem>>(items => items.ToArray())
        : As<T, TItem, List<TItem>>(items => [.. items])
            ?? As<T, TItem, HashSet<TItem>>(items => [.. items])
            ?? As<T, TItem, ImmutableList<TItem>>(items => [.. items])
            ?? As<T, TItem, ImmutableHashSet<TItem>>(items => [.. items])
            ?? As<T, TItem, ImmutableSortedSet<TItem>>(items => [.. items])
            ?? As<T, TItem, ImmutableQueue<TItem>>(items => [.. items])
            ?? As<T, TItem, FrozenSet<TItem>>(items => [.. items])
            ?? As<T, TItem, ReadOnlySet<TItem>>(items => new(items.ToHashSet()))
            // A stack lists its top first.
            ?? As<T, TItem, Stack<TItem>>(items => new(Enumerable.Reverse(items)))
            ?? As<T, TItem, ConcurrentStack<TItem>>(items => new(Enumerable.Reverse(items)))
            ?? As<T, TItem, ImmutableStack<TItem>>(items => ImmutableStack.CreateRange(Enumerable.Reverse(items)));

    private static object? OfMap<T, TKey, TValue>()
        where TKey : notnull =>
        As<T, KeyValuePair<TKey, TValue>, Dictionary<TKey, TValue>>(pairs => new(pairs))
        ?? As<T, KeyValuePair<TKey, TValue>, ImmutableDictionary<TKey, TValue>>(pairs => pairs.ToImmutableDictionary())
        ?? As<T, KeyValuePair<TKey, TValue>, ImmutableSortedDictionary<TKey, TValue>>(pairs => pairs.ToImmutableSortedDictionary())
        ?? As<T, KeyValuePair<TKey, TValue>, FrozenDictionary<TKey, TValue>>(pairs => pairs.ToFrozenDictionary());

    private static Func<List<TItem>, T>? As<T, TItem, TMade>(Func<List<TItem>, TMade> make) => make as Func<List<TItem>, T>;

    private static Func<List<TItem>, T>? ByConstructor<T, TItem>(Type content)
    {
        ParameterExpression list = Expression.Parameter(typeof(List<TItem>));
        Expression copy = Expression.New(content.GetConstructor([typeof(IEnumerable<TItem>)])!, list);
        return
            typeof(T).GetConstructors().FirstOrDefault(c => c.GetParameters() is [var only] && only.ParameterType.IsAssignableFrom(content))
                is { } constructor
            ? Expression.Lambda<Func<List<TItem>, T>>(Expression.New(constructor, copy), list).Compile()
            : null;
    }

    private static Func<List<TItem>, T>? ByAdding<T, TItem>() =>
        !typeof(T).IsAssignableTo(typeof(ICollection<TItem>)) || typeof(T).GetConstructor([]) is null
            ? null
            : items =>
            {
                var collection = (ICollection<TItem>)Activator.CreateInstance<T>()!;
                collection.Clear();
                items.ForEach(collection.Add);
                return (T)collection;
            };

    private static class Cache<T, TItem>
    {
        public static readonly Func<List<TItem>, T>? Collect = IsMap(typeof(T))
            ? Generics.Call<Func<List<TItem>, T>?>(typeof(Collectors), nameof(OfMap), [typeof(T), .. typeof(TItem).GenericTypeArguments])
                ?? ByConstructor<T, TItem>(typeof(Dictionary<,>).MakeGenericType(typeof(TItem).GenericTypeArguments))
                ?? ByAdding<T, TItem>()
            : (Func<List<TItem>, T>?)OfList<T, TItem>() ?? ByConstructor<T, TItem>(typeof(List<TItem>)) ?? ByAdding<T, TItem>();
    }
}
