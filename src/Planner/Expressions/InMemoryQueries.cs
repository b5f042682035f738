namespace DryadNet.Planner.Expressions;

/// <summary>
/// A plain sequence seen through AsQueryable. It stays recognizable from one lambda to the next, so that its operators can be compiled
/// as LINQ to Objects; otherwise each would compile its lambda anew for every row.
/// </summary>
internal static class InMemoryQueries
{
    /// <summary>The sequence that an expression wraps, if it is such a query.</summary>
    public static Expression? SequenceOf(Expression value) =>
        value switch
        {
            UnaryExpression { NodeType: ExpressionType.Convert, Method: null } cast => SequenceOf(cast.Operand),
            MethodCallExpression { Method: { Name: nameof(Queryable.AsQueryable), IsGenericMethod: true }, Arguments: [var source] } call
                when call.Method.DeclaringType == typeof(Queryable) && !typeof(IQueryable).IsAssignableFrom(source.WithoutUpcasts().Type) =>
                source,
            _ => null,
        };
}
