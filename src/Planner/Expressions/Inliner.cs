using System.Diagnostics.CodeAnalysis;
using System.Reflection;

namespace DryadNet.Planner.Expressions;

/// <summary>Puts shapes in the place of a lambda's parameters, and reads through them.</summary>
internal sealed class Inliner : TreeVisitor
{
    private readonly Dictionary<Column, Expression> _arguments = [];
    private readonly HashSet<Expression> _written = [];
    private readonly bool _usesIntrinsics;
    private readonly OptionalRows _optional = new();

    private Inliner(bool usesIntrinsics) => _usesIntrinsics = usesIntrinsics;

    public static Expression Apply(LambdaExpression lambda, bool usesIntrinsics, params ReadOnlySpan<Expression> arguments)
    {
        lambda = ChangedParameters.Localize(OutVariables.Localize(lambda));
        var inliner = new Inliner(usesIntrinsics);
        for (int i = 0; i < lambda.Parameters.Count; i++)
        {
            inliner._arguments[lambda.Parameters[i]] = arguments[i].As(lambda.Parameters[i].Type);
        }

        return inliner.Visit(lambda.Body).As(lambda.ReturnType);
    }

    [return: NotNullIfNotNull(nameof(node))]
    public override Expression? Visit(Expression? node)
    {
        _written.UnionWith(node is null ? [] : ChangedParameters.WrittenBy(node));
        return base.Visit(node);
    }

    protected override Expression VisitParameter(Column node) => _arguments.GetValueOrDefault(node, node);

    protected override Expression VisitMember(MemberExpression node)
    {
        // A write to a member of a new object must not reach the column from which the object was made.
        Expression? owner = Visit(node.Expression);
        return owner is not null && !_written.Contains(node) && Shapes.IsShape(owner) && _optional.Read(owner, node.Member) is { } value
            ? value
            : Lower(node.Update(owner));
    }

    protected override Expression VisitConditional(ConditionalExpression node)
    {
        Expression test = Visit(node.Test);
        return _optional.Simplify(
            node.Update(
                test,
                _optional.Assuming(test, true, () => Visit(node.IfTrue)),
                _optional.Assuming(test, false, () => Visit(node.IfFalse))
            )
        );
    }

    protected override Expression VisitUnary(UnaryExpression node) => Lower(base.VisitUnary(node));

    protected override Expression VisitMethodCall(MethodCallExpression node)
    {
        var call = (MethodCallExpression)base.VisitMethodCall(node);
        return IsFactory(call.Method)
            ? Expression.New(call.Type.GetConstructors()[0], call.Arguments)
            : (_usesIntrinsics ? RowIntrinsics.Lower(call, LambdaDepth == 0) : null) ?? Lower(WithoutUnreadMembers(call));
    }

    protected override Expression VisitInvocation(InvocationExpression node) => WithoutUnreadMembers(base.VisitInvocation(node));

    protected override Expression VisitBinary(BinaryExpression node)
    {
        if (node is { NodeType: ExpressionType.AndAlso or ExpressionType.OrElse, Method: null, IsLifted: false })
        {
            Expression left = Visit(node.Left);
            return node.Update(left, null, _optional.Assuming(left, node.NodeType == ExpressionType.AndAlso, () => Visit(node.Right)));
        }

        Expression visited = base.VisitBinary(node);
        return OptionalRows.NullTest(visited) ?? Lower(visited);
    }

    private static bool IsFactory(MethodInfo method) =>
        method.Name == nameof(Tuple.Create)
        && method.GetGenericArguments().Length is > 0 and < 8
        && (
            method.DeclaringType == typeof(ValueTuple)
            || method.DeclaringType == typeof(Tuple)
            || method.DeclaringType == typeof(KeyValuePair)
        );

    /// <summary>
    /// In <c>Map(sale => sale.Price * 2)</c> the delegate gets <c>new Sale(default, price, default)</c>, so that the columns which it never
    /// reads are pruned.
    /// </summary>
    private Expression WithoutUnreadMembers(Expression call) =>
        !_usesIntrinsics
            ? call
            : ArgumentUse.Rewrite(
                call,
                argument => Shapes.Parts(argument) is not null && Shapes.IsShape(argument),
                (shape, use) =>
                    Shapes.WithParts(
                        shape,
                        [
                            .. Shapes
                                .Parts(shape)!
                                .Zip(Shapes.Fields(shape), (part, field) => use.MayRead(field) ? part : Expression.Default(part.Type)),
                        ]
                    )
            );

    // A nested lambda may run after the batch that a text points into has gone.
    private Expression Lower(Expression node) =>
        _usesIntrinsics && LambdaDepth == 0
            ? TextIntrinsics.Lower(node) ?? DecimalIntrinsics.Lower(node) ?? PatternIntrinsics.Lower(node) ?? node
            : node;
}
