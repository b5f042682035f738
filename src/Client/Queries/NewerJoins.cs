using System.Linq.Expressions;
using DryadNet.Planner.Expressions;
using DryadNet.Vertex;

namespace DryadNet.Queries;

/// <summary>Spells the joins that came with .NET 11 in older operators: those with no result selector, and FullJoin.</summary>
internal static class NewerJoins
{
    /// <param name="call">A call of one of <see cref="Queryable"/>'s methods.</param>
    /// <param name="asQuery">Makes a query of a sequence.</param>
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

    /// <summary>FullOuterJoin gives the inner elements that have no match in their order, and LINQ gives them key by key.</summary>
    private static MethodCallExpression Full(Join join, Expression selector)
    {
        (Type inner, Type key) = (join.Types[1], join.Types[2]);
        Type group = typeof(IGrouping<,>).MakeGenericType(key, inner);
        Expression byKey = Operator(
            "SelectMany",
            [group, inner],
            Operator("GroupBy", [inner, key], join.Inner, join.InnerKey, join.Comparer),
            Lambda(group, same => same.As(typeof(IEnumerable<>).MakeGenericType(inner)))
        );
        return Expression.Call(
            typeof(DryadQueryable),
            nameof(DryadQueryable.FullOuterJoin),
            join.Types,
            [join.Outer, byKey, join.OuterKey, join.InnerKey, selector, join.Comparer]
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
