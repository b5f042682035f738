using System.Linq.Expressions;
using DryadNet.Operators;

namespace DryadNet.Windows;

/// <summary>The latest sort of a query, whose ties give the ranks in a window, and the operators after it.</summary>
/// <param name="Start">The sort, or else where the search for one ended.</param>
/// <param name="After">From the first to the last. Each of their results comes from one element, and has that element's ties.</param>
internal sealed record SortTies(Expression Start, IReadOnlyList<MethodCallExpression> After)
{
    public bool HasSort => IsSort(Start);

    /// <summary>Whether there is an order further back, whose ties the operators since have not kept.</summary>
    public bool AreLost
    {
        get
        {
            for (Expression query = Start; !HasSort && CallOf(query) is { } call; query = call.Arguments[0])
            {
                if (IsSort(call) || call.Method.Name == nameof(DryadQueryable.AssumeOrderedBy))
                {
                    return true;
                }
            }

            return false;
        }
    }

    public static SortTies Of(Expression query)
    {
        var after = new Stack<MethodCallExpression>();
        for (; CallOf(query) is { } call && KeepsTies(call); query = call.Arguments[0])
        {
            after.Push(call);
        }

        return new SortTies(query, [.. after]);
    }

    public static DryadPlanException Lost() =>
        new(
            "Rank and DenseRank need the ties of the latest OrderBy, but an operator after it, such as GroupBy, Concat or Reverse, "
                + "has not kept them. Call OrderBy again before Window, or use RowNumber."
        );

    private static bool IsSort(Expression query) =>
        query is MethodCallExpression { Method: { Name: var name } method }
        && method.DeclaringType == typeof(Queryable)
        && (name.StartsWith("Order", StringComparison.Ordinal) || name.StartsWith("ThenBy", StringComparison.Ordinal));

    private static MethodCallExpression? CallOf(Expression query) =>
        InMemoryCall.Behind(query)?.Call
        ?? (
            query is MethodCallExpression call
            && (call.Method.DeclaringType == typeof(Queryable) || call.Method.DeclaringType == typeof(DryadQueryable))
                ? call
                : null
        );

    private static bool KeepsTies(MethodCallExpression call) =>
        call.Method.Name switch
        {
            "Where" or "Select" or "SelectMany" or "Map" or "FlatMap" or "Cast" or "OfType" or "Index" or "Window" => true,
            "Skip" or "SkipWhile" or "TakeWhile" or "Distinct" or "DistinctBy" or "AsOrdered" or "Broadcast" => true,
            "Join" or "LeftJoin" or "GroupJoin" or "Zip" or "Except" or "ExceptBy" or "Intersect" or "IntersectBy" => true,
            "Take" => call.Arguments[1].Type == typeof(int),
            _ => false,
        };
}
