using System.Linq.Expressions;
using System.Runtime.CompilerServices;

namespace DryadNet.Operators;

/// <summary>
/// Inside an expression tree, as in <c>q => q.Fold(() => 0, …)</c>, even a delegate's lambda is a tree. Compiled, it would be code of this
/// process alone, so its operator is given the tree.
/// </summary>
internal sealed class QuotedDelegates : ExpressionVisitor
{
    private static readonly ConditionalWeakTable<Delegate, LambdaExpression> Lambdas = [];

    public static TDelegate Compile<TDelegate>(Expression<TDelegate> code) =>
        ((Expression<TDelegate>)new QuotedDelegates().Visit(code)).Compile();

    /// <summary>The lambda that a delegate was compiled from, if that was done here.</summary>
    public static LambdaExpression? LambdaOf(Delegate? function) =>
        function is not null && Lambdas.TryGetValue(function, out LambdaExpression? lambda) ? lambda : null;

    // What is quoted already goes to the planner as it is.
    protected override Expression VisitUnary(UnaryExpression node) => node.NodeType == ExpressionType.Quote ? node : base.VisitUnary(node);

    protected override Expression VisitMethodCall(MethodCallExpression node) =>
        node.Method.DeclaringType == typeof(DryadQueryable)
            ? node.Update(
                null,
                node.Arguments.Select(argument =>
                    argument is LambdaExpression
                        ? Expression.Call(typeof(QuotedDelegates), nameof(Remember), [argument.Type], Expression.Quote(argument))
                        : Visit(argument)
                )
            )
            : base.VisitMethodCall(node);

    private static TDelegate Remember<TDelegate>(Expression<TDelegate> lambda)
        where TDelegate : Delegate
    {
        TDelegate function = lambda.Compile();
        Lambdas.Add(function, lambda);
        return function;
    }
}
