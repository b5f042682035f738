namespace DryadNet.Planner.Expressions;

/// <summary>
/// Computes once the dates, durations and amounts that no row has a say in. What is left cannot throw, so it can move freely.
/// <code>
/// before:  o => o.Day &lt; start.AddMonths(3)
/// after:   o => o.Day &lt; (a captured value)
/// </code>
/// One that throws stays as it is, and throws when a row reaches it.
/// </summary>
internal sealed class FoldKnownValues
{
    private readonly Dictionary<TreeKey, Expression> _folded = [];

    public Expression Apply(Expression tree) =>
        tree.Replace(node =>
            node is MethodCallExpression or NewExpression or BinaryExpression { Method: not null } && IsMadeOfValues(node)
                ? Fold(node)
                : null
        );

    /// <summary>An array or another object could be changed while the job runs.</summary>
    private static bool IsMadeOfValues(Expression node) =>
        (Nullable.GetUnderlyingType(node.Type) ?? node.Type) is { IsValueType: true, IsPrimitive: false } type
        && type != typeof(Utf8Text)
        && !node.Contains(part =>
            part is Column
            || !Effects.IsBuiltIn(part.Type)
            || (part is MethodCallExpression call && call.Method.GetParameters().Any(parameter => parameter.ParameterType.IsByRef))
        );

    private Expression Fold(Expression node)
    {
        var code = new TreeKey(node);
        return _folded.TryGetValue(code, out Expression? folded)
            ? folded
            : _folded[code] = KnownValues.TryGet(node, out object? value) ? new CapturedValue(value, node.Type, node.ToString()) : node;
    }
}
