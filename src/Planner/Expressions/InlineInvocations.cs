namespace DryadNet.Planner.Expressions;

/// <summary>
/// Writes out the lambdas that a predicate builder has joined, so that the rules see their conditions.
/// <code>
/// query:   sales.Where(x => Invoke(s => true, x) &amp; Invoke(s => s.Shop == shop, x))
/// before:  read [Shop, Item, Amount], make a Sale of each row, and call two delegates
/// after:   read [Shop] where Shop == 7, and filter by Shop == shop
/// </code>
/// </summary>
internal sealed class InlineInvocations : CodeVisitor
{
    private readonly Dictionary<Column, Expression> _arguments = [];

    /// <summary>The lambda must declare no variable twice. One that changes a variable is left alone, since each call has its own copy.</summary>
    public static LambdaExpression Apply(LambdaExpression lambda) =>
        lambda.Contains(node =>
            node
                is InvocationExpression
                    or BinaryExpression { NodeType: ExpressionType.And or ExpressionType.Or }
                    or ConstantExpression { Value: bool }
        ) && !lambda.Contains(node => ChangedParameters.WrittenBy(node).Any(place => place is not CapturedValue))
            ? (LambdaExpression)new InlineInvocations().Visit(lambda)
            : lambda;

    /// <summary>The tree that is called, if the function is a tree or is compiled from one on the spot.</summary>
    public static Expression? TreeOf(Expression function) =>
        function is MethodCallExpression { Method.Name: nameof(LambdaExpression.Compile), Object: { } tree, Arguments: [] }
        && typeof(LambdaExpression).IsAssignableFrom(tree.Type)
            ? tree
        : typeof(LambdaExpression).IsAssignableFrom(function.Type) ? function
        : null;

    protected override Expression VisitParameter(Column node) => _arguments.GetValueOrDefault(node, node);

    protected override Expression VisitInvocation(InvocationExpression node)
    {
        if (node.Expression.AsLambda() is not { } called || node.ByReference().Any())
        {
            return base.VisitInvocation(node);
        }

        Expression[] arguments = [.. node.Arguments.Select(argument => Visit(argument))];
        if (!arguments.All(IsPath))
        {
            return node.Update(Visit(node.Expression), arguments);
        }

        foreach ((Column parameter, Expression argument) in called.Parameters.Zip(arguments))
        {
            _arguments[parameter] = argument.As(parameter.Type);
        }

        Expression body = Visit(called.Body);
        if (
            node.Type != typeof(void)
            && (arguments.All(argument => !argument.Contains(part => part is MemberExpression)) || Effects.IsPure(body))
        )
        {
            return body.As(node.Type);
        }

        // Code that is not pure may change a member after it has been passed.
        return node;
    }

    protected override Expression VisitBinary(BinaryExpression node)
    {
        Expression visited = base.VisitBinary(node);
        return visited is BinaryExpression { Method: null } both && both.Type == typeof(bool)
            ? both.NodeType switch
            {
                ExpressionType.AndAlso or ExpressionType.OrElse => Logic.Join(both.NodeType, both.Left, both.Right),
                ExpressionType.And when CanSkip(both.Right) => Logic.Join(ExpressionType.AndAlso, both.Left, both.Right),
                ExpressionType.Or when CanSkip(both.Right) => Logic.Join(ExpressionType.OrElse, both.Left, both.Right),
                _ => both,
            }
            : visited;
    }

    /// <summary>Whether nothing is lost if it is not evaluated, except for finding that an element or one of its members is null.</summary>
    private static bool CanSkip(Expression condition) =>
        Effects.IsPure(condition)
        && !Effects.MayThrow(condition.Replace(node => node is MemberExpression && IsPath(node) ? Expression.Default(node.Type) : null));

    /// <summary>Whether it is a value, or members of one, which can be read as often as the called lambda names its parameter.</summary>
    private static bool IsPath(Expression value) =>
        value switch
        {
            Column or ConstantExpression or CapturedValue => true,
            MemberExpression { Expression: { } owner } => IsPath(owner) && Effects.IsPure(value),
            UnaryExpression { NodeType: ExpressionType.Convert, Method: null } cast => IsPath(cast.Operand)
                && cast.Type.IsAssignableFrom(cast.Operand.Type)
                && cast.Type.IsValueType == cast.Operand.Type.IsValueType,
            _ => false,
        };
}
