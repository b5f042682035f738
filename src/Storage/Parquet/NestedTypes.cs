using System.Collections.Immutable;
using System.Linq.Expressions;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Parquet;

/// <summary>The types that a nested column can be: scalars, collections of them and records of them, to a fixed depth.</summary>
internal static class NestedTypes
{
    private const int MaxDepth = 32;

    /// <summary>Called on the client. It throws <see cref="DryadPlanException"/> for a type that has no schema in Parquet.</summary>
    public static void Validate(IEnumerable<Member> members, bool forReading)
    {
        foreach (Member member in members)
        {
            Validate(member.ValueType, member.Name, 0, forReading);
        }
    }

    public static bool IsMap(Type collection) =>
        collection
            .GetInterfaces()
            .Append(collection)
            .Any(face =>
                face.IsGenericType
                && face.GetGenericTypeDefinition() is var definition
                && (definition == typeof(IDictionary<,>) || definition == typeof(IReadOnlyDictionary<,>))
            );

    /// <summary>Copies items into a new collection. Null if the type offers no way to.</summary>
    public static Func<List<TItem>, T>? Collector<T, TItem>() => Cache<T, TItem>.Collect;

    private static void Validate(Type type, string path, int depth, bool forReading)
    {
        if (Types.IsScalar(type))
        {
            return;
        }

        Type? item = Types.ItemOf(type);
        string? problem =
            depth == MaxDepth ? $"it contains itself, or is nested more than {MaxDepth} levels deep"
            : item is null && (type == typeof(object) || type.IsAssignableTo(typeof(System.Collections.IEnumerable)))
                ? "its content has no fixed type"
            : item is not null && forReading && Generics.Call<object?>(typeof(NestedTypes), nameof(Collector), [type, item]) is null
                ? "it has no constructor that takes its items; use an array, a List or a Dictionary"
            : null;
        if (problem is not null)
        {
            throw new DryadPlanException(
                $"The member {ColumnNames.Quote(path)} of type {Types.Name(type)} cannot be a Parquet column: {problem}."
            );
        }

        Member[] inner =
            item is not null ? [new Member(null, item)]
            : forReading ? RecordMap.Of(type).Members
            : RecordMap.Readable(type);
        foreach (Member member in inner)
        {
            Validate(member.ValueType, item is null ? $"{path}.{member.Name}" : path + "[]", depth + 1, forReading);
        }
    }

    private static class Cache<T, TItem>
    {
        public static readonly Func<List<TItem>, T>? Collect = Find();

        private static Func<List<TItem>, T>? Find()
        {
            Type type = typeof(T);
            Type[] pair = IsMap(type) ? typeof(TItem).GenericTypeArguments : [];
            object? known =
                type.IsAssignableFrom(typeof(TItem[])) && !type.IsInterface ? new Func<List<TItem>, TItem[]>(items => [.. items])
                : type == typeof(ImmutableArray<TItem>) ? new Func<List<TItem>, ImmutableArray<TItem>>(items => [.. items])
                : type.IsAssignableFrom(typeof(List<TItem>)) ? new Func<List<TItem>, List<TItem>>(items => [.. items])
                : type.IsAssignableFrom(typeof(HashSet<TItem>)) ? new Func<List<TItem>, HashSet<TItem>>(items => [.. items])
                : type.IsAssignableFrom(typeof(ImmutableList<TItem>)) ? new Func<List<TItem>, ImmutableList<TItem>>(items => [.. items])
                : type == typeof(Stack<TItem>) ? new Func<List<TItem>, Stack<TItem>>(items => new(Enumerable.Reverse(items)))
                : null;
            if (known is not null)
            {
                return (Func<List<TItem>, T>)known;
            }

            ParameterExpression list = Expression.Parameter(typeof(List<TItem>));
            Expression content = pair is [_, _]
                ? Expression.New(typeof(Dictionary<,>).MakeGenericType(pair).GetConstructor([typeof(IEnumerable<TItem>)])!, list)
                : Expression.New(typeof(List<TItem>).GetConstructor([typeof(IEnumerable<TItem>)])!, list);
            Expression? made =
                type.IsAssignableFrom(content.Type) ? content
                : type.GetConstructors()
                    .FirstOrDefault(c => c.GetParameters() is [var only] && only.ParameterType.IsAssignableFrom(content.Type))
                    is { } constructor
                    ? Expression.New(constructor, content)
                : null;
            return made is null ? null : Expression.Lambda<Func<List<TItem>, T>>(made, list).Compile();
        }
    }
}
