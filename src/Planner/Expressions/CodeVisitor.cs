namespace DryadNet.Planner.Expressions;

/// <summary>A visitor of what the job runs. It leaves alone the trees that a lambda hands to other code, such as another query provider.</summary>
internal abstract class CodeVisitor : TreeVisitor
{
    protected override Expression VisitUnary(UnaryExpression node) => node.NodeType == ExpressionType.Quote ? node : base.VisitUnary(node);

    protected override Expression VisitMethodCall(MethodCallExpression node) =>
        IsOwnQuery(node)
            ? node.Update(
                null,
                node.Arguments.Select(argument =>
                    argument is UnaryExpression { NodeType: ExpressionType.Quote } quote
                        ? quote.Update(Visit(quote.Operand))
                        : Visit(argument)
                )
            )
            : base.VisitMethodCall(node);

    private static bool IsOwnQuery(Expression value) =>
        value.WithoutUpcasts() switch
        {
            MethodCallExpression call => call.Method.IsOperator()
                && (InMemoryQueries.SequenceOf(call) is not null || IsOwnQuery(call.Arguments[0])),
            var root => root is QueryReference,
        };
}
