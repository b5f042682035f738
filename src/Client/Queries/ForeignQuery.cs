using System.Linq.Expressions;
using DryadNet.Operators;
using DryadNet.Planner.Expressions;

namespace DryadNet.Queries;

/// <summary>Queries of another provider, such as Entity Framework's. That provider runs them, and their results are read as a collection.</summary>
internal static class ForeignQuery
{
    public static bool Is(IQueryable query) => query.Provider is not EnumerableQuery && WrappedProvider.Of(query) is null;

    /// <summary>The provider that a leaf of another library names. Entity Framework's has it in a property.</summary>
    public static IQueryProvider ProviderOf(Expression leaf) =>
        leaf.GetType()
            .GetProperties()
            .Where(property => property.PropertyType.IsAssignableTo(typeof(IQueryProvider)))
            .Select(property => (IQueryProvider?)property.GetValue(leaf))
            .FirstOrDefault(provider => provider is not null)
        ?? throw new DryadPlanException(
            $"Nothing tells which provider runs '{leaf}'. Pass that query through context.From, or call AsEnumerable on it."
        );

    /// <summary>
    /// In LINQ to Objects the database would run a subquery for each element, and follow references to other tables. Here its rows are read
    /// once, and such a reference would look empty.
    /// </summary>
    /// <param name="query">What the provider runs.</param>
    /// <param name="rest">The operators after it, which DryadNet runs.</param>
    public static void RefuseNavigation(IQueryable query, IEnumerable<MethodCallExpression> rest)
    {
        if (query.Expression.Contains(node => node is MethodCallExpression { Method.Name: "Select" or "Include" }))
        {
            return;
        }

        foreach (Expression argument in rest.SelectMany(call => call.Arguments.Skip(1)))
        {
            argument.Replace(node =>
                node is MemberExpression { Type: { IsValueType: false, IsArray: false } type, Expression: ParameterExpression row } member
                && type != typeof(string)
                && row.Type == query.ElementType
                    ? throw new DryadPlanException(
                        $"The subquery reads {row.Type.Name}.{member.Member.Name}, which its provider may not have loaded, because the rows are "
                            + $"fetched once for all elements. Begin the subquery with Include({row} => {member}), or with a Select of the values that it needs."
                    )
                    : null
            );
        }
    }
}
