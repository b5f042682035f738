using System.Collections;
using System.Linq.Expressions;
using System.Reflection;
using DryadNet.Operators;
using DryadNet.Planner.Expressions;
using DryadNet.Planner.Translation;

namespace DryadNet.Debugging;

/// <summary>
/// Turns the queries inside a lambda into LINQ to Objects within the same job, so that no element starts a job of its own.
/// </summary>
/// <param name="evaluate">Gives the elements of a query of the context.</param>
internal sealed class SubqueryRewriter(Func<Expression, IEnumerable> evaluate) : ExpressionVisitor
{
    protected override Expression VisitExtension(Expression node) => node is QueryRoot ? Inline(node) : base.VisitExtension(node);

    protected override Expression VisitConstant(ConstantExpression node) =>
        (node.Type.IsInterface ? InlineCaptured(node) : null) ?? base.VisitConstant(node);

    // A variable that is declared as a table stays one, except as the source of an operator.
    protected override Expression VisitMember(MemberExpression node) =>
        (node.Type.IsInterface ? InlineCaptured(node) : null) ?? base.VisitMember(node);

    protected override Expression VisitMethodCall(MethodCallExpression node)
    {
        ParameterInfo[] parameters = node.Method.GetParameters();
        Expression[] arguments =
        [
            .. node.Arguments.Select(
                (argument, i) => (parameters[i].ParameterType.IsInterface ? InlineCaptured(argument) : null) ?? Visit(argument)
            ),
        ];
        if (node.Method.DeclaringType == typeof(Queryable) && node.Method.Name != nameof(Queryable.AsQueryable))
        {
            MethodInfo method = EnumerableMethods.For(node.Method);
            Expression[] plain = [.. arguments.Select(Unwrap)];
            if (method.GetParameters().Zip(plain).All(pair => pair.First.ParameterType.IsAssignableFrom(pair.Second.Type)))
            {
                Expression call = Expression.Call(method, plain);
                return call.Type == node.Type ? call : Wrap(call, node.Type);
            }
        }

        return node.Update(Visit(node.Object), arguments);
    }

    private static UnaryExpression Wrap(Expression elements, Type queryType)
    {
        Type[] element = queryType.GenericTypeArguments;
        ConstructorInfo wrapper = typeof(EnumerableQuery<>)
            .MakeGenericType(element)
            .GetConstructor([typeof(IEnumerable<>).MakeGenericType(element)])!;
        return Expression.Convert(Expression.New(wrapper, elements), queryType);
    }

    private static Expression Unwrap(Expression argument) =>
        argument switch
        {
            UnaryExpression { NodeType: ExpressionType.Quote } quote => quote.Operand,
            UnaryExpression { Operand: NewExpression { Arguments: [var elements] } wrapper }
                when wrapper.Type.IsAssignableTo(typeof(EnumerableQuery)) => elements,
            _ => InMemoryQueries.SequenceOf(argument) ?? argument,
        };

    /// <summary>Reads a captured variable or a static, or a chain of members from one.</summary>
    private static bool TryRead(Expression node, out object? value)
    {
        value = (node as ConstantExpression)?.Value;
        object? owner = null;
        if (
            node is not MemberExpression member
            || (member.Expression is not null && (!TryRead(member.Expression, out owner) || owner is null))
        )
        {
            return node is ConstantExpression;
        }

        value = member.Member is FieldInfo field
            ? field.GetValue(owner)
            : ((PropertyInfo)member.Member).GetValue(owner, BindingFlags.DoNotWrapExceptions, null, null, null);
        return true;
    }

    private UnaryExpression? InlineCaptured(Expression node) =>
        node.Type.IsAssignableTo(typeof(IEnumerable))
        && TryRead(node, out object? value)
        && value is IQueryable { Provider: IDryadProvider } query
            ? Inline(query.Expression)
            : null;

    private UnaryExpression Inline(Expression query)
    {
        bool isOrdered = QueryInterpreter.IsOrdered(query);
        Type elements = (isOrdered ? typeof(IOrderedEnumerable<>) : typeof(IEnumerable<>)).MakeGenericType(query.Type.GenericTypeArguments);
        return Wrap(Expression.Constant(evaluate(query), elements), query.Type);
    }
}
