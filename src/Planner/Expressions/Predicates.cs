namespace DryadNet.Planner.Expressions;

/// <summary>Builds conditions from others.</summary>
internal static class Predicates
{
    /// <summary>The conjunction, or null for no conditions.</summary>
    public static Expression? All(IEnumerable<Expression> conditions) =>
        conditions.Aggregate((Expression?)null, (all, next) => all is null ? next : Expression.AndAlso(all, next));

    /// <summary>The condition, but true where it would throw, so that it may be tested on rows that LINQ would not have shown it.</summary>
    public static Expression PassingOnFailure(Expression condition) =>
        Effects.MayThrow(condition)
            ? Expression.TryCatch(condition, Expression.Catch(typeof(Exception), Expression.Constant(true)))
            : condition;

    /// <summary>Whether it is what <see cref="PassingOnFailure"/> makes of a condition that may throw.</summary>
    public static bool IsPassingOnFailure(Expression node) =>
        node is TryExpression { Handlers: [{ Filter: null, Body: ConstantExpression } handler], Finally: null }
        && handler.Test == typeof(Exception);
}
