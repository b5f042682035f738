using System.Collections;
using System.Collections.Frozen;
using System.Collections.Immutable;
using System.Text.RegularExpressions;

namespace DryadNet.Planner.Expressions;

/// <summary>Reads the framework's collections while planning. Any other type may search or enumerate as it likes, and is left alone.</summary>
internal static partial class CapturedCollections
{
    /// <summary>A lazy sequence may be endless.</summary>
    private const int MostLazyElements = 10_000_000;

    /// <summary>A larger set is not worth copying just to tell a source of its values.</summary>
    private const int LargestCopiedSet = 100_000;

    private static readonly HashSet<Type> Lists =
    [
        typeof(List<>),
        typeof(Queue<>),
        typeof(Stack<>),
        typeof(LinkedList<>),
        typeof(ImmutableArray<>),
        typeof(ImmutableList<>),
        typeof(Dictionary<,>.ValueCollection),
    ];

    /// <summary>The collection or lazy sequence that an expression gives, if that is known before the job.</summary>
    public static IEnumerable? Of(Expression source)
    {
        source = WithoutViews(source);
        return source switch
        {
            CapturedValue { Value: IEnumerable items } when IsList(items) || IsSet(items) => items,
            NewArrayExpression { NodeType: ExpressionType.NewArrayInit } array when KnownValues.TryGet(array, out object? items) =>
                (IEnumerable?)items,
            MemberExpression { Member.Name: "Keys" or "Values", Expression: CapturedValue { Value: IDictionary map } } part
                when Definition(map) == typeof(Dictionary<,>) => part.Member.Name == "Keys" ? map.Keys : map.Values,
            MethodCallExpression { Method.Name: "Select" or "Where", Arguments: [var inner, LambdaExpression step] } call
                when call.Method.DeclaringType == typeof(Enumerable)
                    && Of(inner) is not null
                    && Effects.IsPure(step)
                    && call.FreeColumns().Count == 0
                    && !call.Contains(node => node is Leaf and not CapturedValue) => (IEnumerable?)CapturedValue.Evaluate(call),
            _ => null,
        };
    }

    /// <summary>Its elements, or null if reading them fails, which it does again if a row comes to that.</summary>
    public static T[]? Elements<T>(IEnumerable items)
    {
        try
        {
            T[] all = [.. items is ICollection ? items.Cast<T>() : items.Cast<T>().Take(MostLazyElements)];
            return items is ICollection || all.Length < MostLazyElements ? all : null;
        }
        catch (Exception error) when (error is not OutOfMemoryException)
        {
            return null;
        }
    }

    /// <summary>The values that a search of the collection finds.</summary>
    /// <param name="items">What <see cref="Of"/> gave.</param>
    /// <param name="comparer">Null for the default one.</param>
    /// <param name="searchesItself">Whether it is the collection that searches, which a set does by its own comparer.</param>
    public static ValueSet<T>? SetOf<T>(IEnumerable items, object? comparer, bool searchesItself)
    {
        if (searchesItself && !IsList(items))
        {
            comparer = items switch
            {
                HashSet<T> set => set.Comparer,
                FrozenSet<T> { Count: <= LargestCopiedSet } set => set.Comparer,
                ImmutableHashSet<T> { Count: <= LargestCopiedSet } set => set.KeyComparer,
                _ => null,
            };
            if (comparer is null)
            {
                return null;
            }
        }

        bool isKnown = KeyTraits.IsDefault(typeof(T), comparer)
            ? KeyTraits.IsStable(typeof(T), null)
            : typeof(T) == typeof(string) && KeyTraits.StringHash(comparer) is not null;
        return !isKnown ? null
            : searchesItself && items is HashSet<T> own ? new ValueSet<T>(own)
            : Elements<T>(items) is { } values ? new ValueSet<T>(new HashSet<T>(values, (IEqualityComparer<T>?)comparer))
            : null;
    }

    /// <summary>Without the conversions to a span or an interface.</summary>
    private static Expression WithoutViews(Expression source) =>
        source switch
        {
            UnaryExpression { NodeType: ExpressionType.Convert } cast
                when cast.Type.IsByRefLike || (cast.Method is null && cast.Type.IsAssignableFrom(cast.Operand.Type)) =>
                cast.Type.IsByRefLike && !cast.Operand.Type.IsArray ? source : WithoutViews(cast.Operand),
            MethodCallExpression { Method.Name: "op_Implicit", Type.IsByRefLike: true, Arguments: [{ Type.IsArray: true } array] } call
                when call.Type.IsFramework() => WithoutViews(array),
            _ => source,
        };

    private static Type Definition(object value) =>
        value.GetType() is { IsGenericType: true } type ? type.GetGenericTypeDefinition() : value.GetType();

    /// <summary>Whether its Contains goes through its elements with their own equality.</summary>
    private static bool IsList(IEnumerable items) =>
        items.GetType() is var type
        && (
            type.IsSZArray
            || Lists.Contains(Definition(items))
            || type.Name.StartsWith("<>z__ReadOnly", StringComparison.Ordinal)
            || (type.Assembly == typeof(Enumerable).Assembly && PlainIterator().IsMatch(type.Name))
        );

    private static bool IsSet(IEnumerable items) =>
        Definition(items) is var type
        && (
            type == typeof(HashSet<>)
            || type == typeof(ImmutableHashSet<>)
            || type == typeof(SortedSet<>)
            || type == typeof(Dictionary<,>.KeyCollection)
            || (type.Namespace == typeof(FrozenSet).Namespace && type.Name.Contains("Set", StringComparison.Ordinal))
        );

    // LINQ's other iterators may hand a Contains on to a set beneath them.
    [GeneratedRegex("(Select|Where|Range)Iterator")]
    private static partial Regex PlainIterator();
}
