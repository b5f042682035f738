using System.Linq.Expressions;
using System.Runtime.CompilerServices;

namespace DryadNet.Operators;

/// <summary>
/// A call of one of DryadNet's operators on a query that is not a context's. Its result is a plain sequence, whose expression does not say
/// how it was made, and a window after it has to find the sort before it.
/// </summary>
internal sealed record InMemoryCall(MethodCallExpression Call, IQueryProvider Provider)
{
    private static readonly ConditionalWeakTable<Expression, InMemoryCall> Calls = [];

    public static InMemoryCall? Behind(Expression query) => Calls.TryGetValue(query, out InMemoryCall? call) ? call : null;

    /// <summary>The provider that runs an earlier part of a query.</summary>
    public static IQueryProvider ProviderOf(IQueryable query, Expression part)
    {
        IQueryProvider provider = query.Provider;
        for (Expression rest = query.Expression; rest != part; rest = ((MethodCallExpression)rest).Arguments[0])
        {
            (rest, provider) = Behind(rest) is { } made ? (made.Call, made.Provider) : (rest, provider);
        }

        return provider;
    }

    public IQueryable<T> Giving<T>(IEnumerable<T> results)
    {
        // An operator that only places elements hands back its source, with whatever provider that has.
        if (results is IQueryable<T> source)
        {
            return source;
        }

        IQueryable<T> query = results.AsQueryable();
        Calls.Add(query.Expression, this);
        return query;
    }
}
