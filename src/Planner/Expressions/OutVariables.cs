namespace DryadNet.Planner.Expressions;

/// <summary>
/// An expression tree cannot declare a variable, so <c>int.TryParse(text, out n) ? n : 0</c> has to capture one. It becomes a local of
/// the lambda, which keeps the rules from moving a read of it away from the write.
/// </summary>
internal static class OutVariables
{
    /// <summary>The captured variables that a tree passes as <c>out</c> arguments.</summary>
    public static HashSet<CapturedValue> In(Expression tree)
    {
        HashSet<CapturedValue> written = [];
        tree.Replace(node =>
        {
            written.UnionWith(Of(node));
            return null;
        });
        return written;
    }

    /// <summary>Those that the node itself passes.</summary>
    public static IEnumerable<CapturedValue> Of(Expression? node) =>
        node.ByReference().Where(each => each.Parameter.IsOut).Select(each => each.Argument).OfType<CapturedValue>();

    public static LambdaExpression Localize(LambdaExpression lambda) => In(lambda).Aggregate(lambda, Localize);

    /// <summary>Declares it in the innermost lambda that has all its uses, where it starts with the value that it has now.</summary>
    private static LambdaExpression Localize(LambdaExpression lambda, CapturedValue captured)
    {
        int uses = Uses(lambda, captured);
        Expression body = lambda.Body.Replace(node =>
            node is LambdaExpression nested && Uses(nested, captured) == uses ? Localize(nested, captured) : null
        );
        if (body == lambda.Body)
        {
            Column local = Expression.Variable(captured.Type, captured.ToString());
            Expression start = Expression.Assign(local, new CapturedValue(captured.Value, captured.Type, captured.ToString()));
            body = Expression.Block([local], start, body.Replace(node => node == captured ? local : null));
        }

        return Expression.Lambda(lambda.Type, body, lambda.Parameters);
    }

    private static int Uses(Expression tree, CapturedValue captured)
    {
        int uses = 0;
        tree.Replace(node => node == captured && ++uses > 0 ? node : null);
        return uses;
    }
}
