using System.Linq.Expressions;
using DryadNet.Planner.Expressions;
using DryadNet.Vertex;

namespace DryadNet.Queries;

/// <summary>Spells the joins that came with .NET 11 in the operators of .NET 10: those with no result selector, and FullJoin.</summary>
internal static class NewerJoins
{
    /// <param name="call">A call of one of <see cref="Queryable"/>'s methods.</param>
    /// <param name="asQuery">Makes a query of a sequence, which is read once however often the query is used.</param>
    public static Expression Rewrite(MethodCallExpression call, Func<Expression, Type, Expression> asQuery)
    {
        string name = call.Method.Name;
        if (name is not ("Join" or "LeftJoin" or "RightJoin" or "GroupJoin" or "FullJoin"))
        {
            return call;
        }

        Type[] types = call.Method.GetGenericArguments();
        if (types.Length == 4 && name != "FullJoin")
        {
            return call;
        }

        Type element = call.Type.GenericTypeArguments[0];
        Expression selector = types.Length == 4 ? call.Arguments[4] : Pairing(name, types[0], types[1], element);
        var join = new Join(
            [.. types[..3], element],
            call.Arguments[0],
            call.Arguments[1],
            call.Arguments[2],
            call.Arguments[3],
            call.Arguments[^1]
        );
        return name == "FullJoin" ? Full(join with { Inner = asQuery(join.Inner, types[1]) }, selector) : join.Call(name, selector);
    }

    private static UnaryExpression Pairing(string name, Type outer, Type inner, Type element) =>
        name == "GroupJoin"
            ? Lambda(
                outer,
                typeof(IEnumerable<>).MakeGenericType(inner),
                (key, matches) => New(typeof(JoinGroup<,>).MakeGenericType(outer, inner), key, matches).As(element)
            )
            : Lambda(outer, inner, (left, right) => New(element, left, right));

    /// <summary>The left join, and then the inner elements that have no match, key by key as LINQ gives them.</summary>
    private static MethodCallExpression Full(Join join, Expression selector)
    {
        (Type outer, Type inner, Type key, Type element) = (join.Types[0], join.Types[1], join.Types[2], join.Types[3]);
        Type flagged = typeof(ValueTuple<,>).MakeGenericType(inner, typeof(bool));
        Type group = typeof(IGrouping<,>).MakeGenericType(key, inner);
        Expression rest = new Join([inner, outer, key, flagged], join.Inner, join.Outer, join.InnerKey, join.OuterKey, join.Comparer).Call(
            "GroupJoin",
            Lambda(
                inner,
                typeof(IEnumerable<>).MakeGenericType(outer),
                (item, matches) => New(flagged, item, Expression.Call(typeof(Enumerable), "Any", [outer], matches))
            )
        );
        rest = Operator("Where", [flagged], rest, Lambda(flagged, pair => Expression.Not(pair.Member("Item2"))));
        rest = Operator("Select", [flagged, inner], rest, Lambda(flagged, pair => pair.Member("Item1")));
        rest = Operator("GroupBy", [inner, key], rest, join.InnerKey, join.Comparer);
        rest = Operator("SelectMany", [group, inner], rest, Lambda(group, same => same.As(typeof(IEnumerable<>).MakeGenericType(inner))));
        LambdaExpression result = selector.AsLambda() ?? (LambdaExpression)CapturedValue.Evaluate(selector)!;
        Expression alone = Expression.Lambda(
            result.Body.Replace(result.Parameters[0], Expression.Default(outer)).As(element),
            result.Parameters[1]
        );
        return Operator(
            "Concat",
            [element],
            join.Call("LeftJoin", selector),
            Operator("Select", [inner, element], rest, Expression.Quote(alone))
        );
    }

    private static MethodCallExpression Operator(string name, Type[] types, params Expression[] arguments) =>
        Expression.Call(typeof(Queryable), name, types, arguments);

    private static NewExpression New(Type type, params Expression[] arguments) => Expression.New(type.GetConstructors()[0], arguments);

    private static UnaryExpression Lambda(Type type, Func<Expression, Expression> body)
    {
        ParameterExpression item = Expression.Parameter(type, "item");
        return Expression.Quote(Expression.Lambda(body(item), item));
    }

    private static UnaryExpression Lambda(Type first, Type second, Func<Expression, Expression, Expression> body)
    {
        (ParameterExpression outer, ParameterExpression inner) = (
            Expression.Parameter(first, "outer"),
            Expression.Parameter(second, "inner")
        );
        return Expression.Quote(Expression.Lambda(body(outer, inner), outer, inner));
    }

    private sealed record Join(
        Type[] Types,
        Expression Outer,
        Expression Inner,
        Expression OuterKey,
        Expression InnerKey,
        Expression Comparer
    )
    {
        public MethodCallExpression Call(string name, Expression selector) =>
            Operator(name, Types, Outer, Inner, OuterKey, InnerKey, selector, Comparer);
    }
}
