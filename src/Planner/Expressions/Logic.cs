namespace DryadNet.Planner.Expressions;

/// <summary>Builds conditions, leaving out what a literal <c>true</c> or <c>false</c> decides.</summary>
internal static class Logic
{
    /// <param name="kind">AndAlso or OrElse.</param>
    /// <param name="left">The condition that is evaluated first.</param>
    /// <param name="right">The other.</param>
    public static Expression Join(ExpressionType kind, Expression left, Expression right)
    {
        bool neutral = kind == ExpressionType.AndAlso;
        return (left, right) switch
        {
            (ConstantExpression { Value: bool known }, _) => known == neutral ? right : left,
            (_, ConstantExpression { Value: bool known }) when known == neutral => left,
            _ => Expression.MakeBinary(kind, left, right),
        };
    }

    public static Expression Not(Expression condition)
    {
        System.Runtime.CompilerServices.RuntimeHelpers.EnsureSufficientExecutionStack();
        return condition switch
        {
            ConstantExpression { Value: bool known } => Expression.Constant(!known),
            UnaryExpression { NodeType: ExpressionType.Not, Method: null } not => not.Operand,
            BinaryExpression { NodeType: ExpressionType.OrElse, Method: null } either => Expression.AndAlso(
                Not(either.Left),
                Not(either.Right)
            ),
            BinaryExpression { NodeType: ExpressionType.NotEqual } differ
                when Effects.IsBuiltIn(differ.Left.Type) && differ.Left.Type == differ.Right.Type => Expression.Equal(
                differ.Left,
                differ.Right
            ),
            _ => Expression.Not(condition),
        };
    }
}
