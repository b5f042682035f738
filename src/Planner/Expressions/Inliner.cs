using System.Reflection;

namespace DryadNet.Planner;

/// <summary>Puts shapes in the place of a lambda's parameters, and reads through them.</summary>
internal sealed class Inliner : TreeVisitor
{
    private readonly Dictionary<Column, Expression> _arguments = [];
    private readonly bool _usesIntrinsics;

    private Inliner(bool usesIntrinsics) => _usesIntrinsics = usesIntrinsics;

    public static Expression Apply(LambdaExpression lambda, bool usesIntrinsics, params ReadOnlySpan<Expression> arguments)
    {
        lambda = OutVariables.Localize(lambda);
        var inliner = new Inliner(usesIntrinsics);
        List<BinaryExpression> copies = [];
        for (int i = 0; i < lambda.Parameters.Count; i++)
        {
            Column parameter = lambda.Parameters[i];
            Expression argument = arguments[i].As(parameter.Type);

            // A lambda that passes its parameter by reference changes its own copy, never the row.
            if (
                lambda.Body.Contains(node =>
                    node is MethodCallExpression call && ByReference(call).Any(n => call.Arguments[n] == parameter)
                )
            )
            {
                copies.Add(Expression.Assign(Expression.Variable(parameter.Type, parameter.Name), argument));
                argument = copies[^1].Left;
            }

            inliner._arguments[parameter] = argument;
        }

        Expression body = inliner.Visit(lambda.Body).As(lambda.ReturnType);
        return copies.Count == 0 ? body : Expression.Block(copies.Select(copy => (Column)copy.Left), [.. copies, body]);
    }

    protected override Expression VisitParameter(Column node) => _arguments.GetValueOrDefault(node, node);

    protected override Expression VisitMember(MemberExpression node)
    {
        Expression? owner = Visit(node.Expression);
        return owner is not null && Shapes.IsShape(owner) && Shapes.Read(owner, node.Member) is { } value
            ? value
            : Lower(node.Update(owner));
    }

    protected override Expression VisitUnary(UnaryExpression node) => Lower(base.VisitUnary(node));

    protected override Expression VisitMethodCall(MethodCallExpression node)
    {
        var call = (MethodCallExpression)base.VisitMethodCall(node);
        foreach (int i in ByReference(call).Where(n => call.Arguments[n] is Column && node.Arguments[n] is not Column).ToList())
        {
            // A member of a shape has become a column, which others read too. The conversion makes it a temporary.
            Expression[] arguments = [.. call.Arguments];
            arguments[i] = Expression.Convert(arguments[i], arguments[i].Type);
            call = call.Update(call.Object, arguments);
        }

        return IsFactory(call.Method) ? Expression.New(call.Type.GetConstructors()[0], call.Arguments) : Lower(call);
    }

    protected override Expression VisitBinary(BinaryExpression node)
    {
        Expression visited = base.VisitBinary(node);
        if (
            visited is BinaryExpression { NodeType: ExpressionType.Equal or ExpressionType.NotEqual } test
            && test.Right.WithoutUpcasts() is ConstantExpression { Value: null }
            && (test.Method is null || Equalities.IsRecordOperator(test.Method))
            && test.Left.WithoutUpcasts() is { Type.IsValueType: false } left
            && Shapes.IsOptional(left, out Column? has, out Expression? present)
            && Shapes.Parts(present) is not null
        )
        {
            return test.NodeType == ExpressionType.Equal ? Expression.Not(has) : has;
        }

        return Lower(visited);
    }

    private static IEnumerable<int> ByReference(MethodCallExpression call) =>
        call.Method.GetParameters().Where(parameter => parameter.ParameterType.IsByRef && !parameter.IsIn).Select(p => p.Position);

    private static bool IsFactory(MethodInfo method) =>
        method.Name == nameof(Tuple.Create)
        && method.GetGenericArguments().Length is > 0 and < 8
        && (
            method.DeclaringType == typeof(ValueTuple)
            || method.DeclaringType == typeof(Tuple)
            || method.DeclaringType == typeof(KeyValuePair)
        );

    // A nested lambda may run after the batch that a text points into has gone.
    private Expression Lower(Expression node) =>
        _usesIntrinsics && LambdaDepth == 0 ? TextIntrinsics.Lower(node) ?? DecimalIntrinsics.Lower(node) ?? node : node;
}
