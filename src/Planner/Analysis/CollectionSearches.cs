using System.Collections;
using DryadNet.Operators;

namespace DryadNet.Planner.Analysis;

/// <summary>
/// LINQ's <c>Contains</c> without a comparer asks the collection itself, so a set that ignores case finds "OSLO". This does the same for a
/// collection that was given to <c>From</c>.
/// </summary>
internal static class CollectionSearches
{
    /// <summary>The collection that a query is, if it may search in a way of its own.</summary>
    public static IEnumerable? Of(Expression query) =>
        query.WithoutUpcasts() switch
        {
            QueryReference reference => Of(reference.Query),
            QueryRoot { Source: CollectionSource { Items: var items } } root
                when typeof(ICollection<>).MakeGenericType(root.ElementType).IsInstanceOfType(items)
                    && HasOwnSearch(items, root.ElementType) => items,
            _ => null,
        };

    /// <summary>A <c>Contains</c> on such a query as a search of the collection, or null for any other expression.</summary>
    public static Expression? Rewrite(Expression node, Func<Expression, Expression> prepare) =>
        node is MethodCallExpression { Method.Name: nameof(Queryable.Contains), Arguments: [var source, var wanted] } call
        && call.Method.DeclaringType == typeof(Queryable)
        && Of(source) is { } collection
            ? Trees.Call(
                typeof(Enumerable),
                nameof(Enumerable.Contains),
                call.Method.GetGenericArguments(),
                new CapturedValue(collection, typeof(IEnumerable<>).MakeGenericType(call.Method.GetGenericArguments()), $"{source}"),
                prepare(wanted)
            )
            : null;

    public static Expression InLambda(Expression lambda) => lambda.Replace(node => Rewrite(node, InLambda));

    public static bool HasOwnSearch(object items, Type element)
    {
        Type type = items.GetType();

        // The keys of a dictionary do not show their comparer.
        return Array.Find(type.GetProperties(), property => property.Name is "Comparer" or "KeyComparer") is { } comparer
            ? comparer.GetValue(items) != typeof(EqualityComparer<>).MakeGenericType(element).GetProperty("Default")!.GetValue(null)
            : type.Name.StartsWith("Key", StringComparison.Ordinal)
                || type.Name == "ReadOnlySet`1"
                || (type.IsOwn() && !type.IsCompilerGenerated());
    }
}
