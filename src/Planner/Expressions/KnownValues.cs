namespace DryadNet.Planner.Expressions;

/// <summary>Evaluates while planning what no row has a say in.</summary>
internal static class KnownValues
{
    /// <summary>False if the expression depends on a row or is not pure, or if it throws, which it does again when a row reaches it.</summary>
    public static bool TryGet(Expression value, out object? known)
    {
        known = null;
        if (value.Contains(node => node is Column or Leaf and not CapturedValue) || !Effects.IsPure(value))
        {
            return false;
        }

        try
        {
            known = CapturedValue.Evaluate(
                value is UnaryExpression { NodeType: ExpressionType.Convert } lifted
                && Nullable.GetUnderlyingType(value.Type) == lifted.Operand.Type
                    ? lifted.Operand
                    : value
            );
            return true;
        }
        catch (SystemException)
        {
            return false;
        }
    }

    /// <summary>
    /// A condition without the branches that this job's captured values rule out: <c>id == null || x.Id == id</c> becomes <c>true</c> or
    /// <c>x.Id == id</c>. It holds for the same rows, but is no code to run: that must not depend on the values, or it would compile anew.
    /// </summary>
    public static Expression Decide(Expression condition)
    {
        System.Runtime.CompilerServices.RuntimeHelpers.EnsureSufficientExecutionStack();
        switch (condition)
        {
            case BinaryExpression { NodeType: ExpressionType.AndAlso or ExpressionType.OrElse, Method: null, IsLifted: false } both:
                return Logic.Join(both.NodeType, Decide(both.Left), Decide(both.Right));
            case UnaryExpression { NodeType: ExpressionType.Not, Method: null } not when not.Type == typeof(bool):
                return Logic.Not(Decide(not.Operand));
            case TryExpression attempt
                when attempt.Type == typeof(bool) && attempt.Handlers is [{ Body: ConstantExpression { Value: true } }]:
                return attempt.Update(Decide(attempt.Body), attempt.Handlers, attempt.Finally, attempt.Fault);
            default:
                condition = Choose(condition);
                return condition
                        is BinaryExpression { NodeType: ExpressionType.AndAlso or ExpressionType.OrElse, Method: null, IsLifted: false }
                        ? Decide(condition)
                    : condition.Type == typeof(bool) && TryGet(condition, out object? truth) ? Expression.Constant(truth)
                    : condition;
        }
    }

    /// <summary>Takes the known side of each <c>?:</c> and <c>??</c>.</summary>
    private static Expression Choose(Expression value) =>
        value.Replace(node =>
            node switch
            {
                LambdaExpression => node,
                ConditionalExpression choice when choice.Type != typeof(void) && TryGet(choice.Test, out object? test) => Choose(
                        test is true ? choice.IfTrue : choice.IfFalse
                    )
                    .As(node.Type),
                BinaryExpression { NodeType: ExpressionType.Coalesce, Conversion: null } either
                    when TryGet(either.Left, out object? left) && left is not null => either.Left.As(node.Type),
                _ => null,
            }
        );
}
