using System.Linq.Expressions;

namespace DryadNet.Operators;

/// <summary>Finds the calls of <see cref="DryadQueryable.Named{T}(IQueryable{T}, string)"/> in a query's expression.</summary>
internal static class QueryNames
{
    public const int MostChars = 200;

    public static bool IsValid(string name) => name.Length <= MostChars && !string.IsNullOrWhiteSpace(name);

    public static bool IsNamed(MethodCallExpression call) =>
        call.Method.Name == nameof(DryadQueryable.Named) && call.Method.DeclaringType == typeof(DryadQueryable);

    /// <summary>The last name in the query's own chain of operators.</summary>
    public static string? Of(Expression query)
    {
        for (; query is MethodCallExpression { Object: null, Arguments: [var source, ..] } call; query = source)
        {
            if (IsNamed(call))
            {
                return (call.Arguments[1] as ConstantExpression)?.Value as string;
            }
        }

        return null;
    }

    /// <summary>The query without the calls of Named at its end.</summary>
    public static Expression Before(Expression query)
    {
        while (query is MethodCallExpression call && IsNamed(call))
        {
            query = call.Arguments[0];
        }

        return query;
    }
}
