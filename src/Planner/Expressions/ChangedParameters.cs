using System.Reflection;

namespace DryadNet.Planner.Expressions;

/// <summary>
/// A lambda that assigns to its parameter, passes it by reference or calls a method that changes it, changes its own copy and never the
/// row. Such a parameter becomes a local, which also keeps the rules from moving a read of it past the write.
/// </summary>
internal static class ChangedParameters
{
    public static LambdaExpression Localize(LambdaExpression lambda)
    {
        Dictionary<Column, Column> passed = [];
        lambda.Body.Replace(node =>
        {
            foreach (Column changed in WrittenBy(node).OfType<Column>().Where(lambda.Parameters.Contains))
            {
                passed.TryAdd(changed, Expression.Parameter(changed.Type, changed.Name));
            }

            return null;
        });
        return passed.Count == 0
            ? lambda
            : Expression.Lambda(
                lambda.Type,
                Expression.Block(passed.Keys, [.. passed.Select(each => Expression.Assign(each.Key, each.Value)), lambda.Body]),
                lambda.Parameters.Select(parameter => passed.GetValueOrDefault(parameter, parameter))
            );
    }

    /// <summary>The places that the node itself may change, and those that hold them: <c>a.b.c</c>, <c>a.b</c> and <c>a</c>.</summary>
    public static IEnumerable<Expression> WrittenBy(Expression node) => PlacesWritten(node).SelectMany(WithOwners);

    private static IEnumerable<Expression?> PlacesWritten(Expression node) =>
        node.ByReference()
            .Where(each => !each.Parameter.IsIn)
            .Select(Expression? (each) => each.Argument)
            .Append(
                node switch
                {
                    BinaryExpression assignment when node is { NodeType: ExpressionType.Assign } or { CanReduce: true } => assignment.Left,
                    UnaryExpression { CanReduce: true } increment => increment.Operand,
                    MethodCallExpression { Object: { } owner } call when Receivers.MayChange(owner.Type, call.Method) => owner,
                    MemberExpression { Expression: { } owner, Member: PropertyInfo { GetMethod: { } getter } }
                        when Receivers.MayChange(owner.Type, getter) => owner,
                    _ => null,
                }
            );

    private static IEnumerable<Expression> WithOwners(Expression? place) =>
        place switch
        {
            null => [],
            MemberExpression member => [place, .. WithOwners(member.Expression)],
            IndexExpression index => [place, .. WithOwners(index.Object)],
            BinaryExpression { NodeType: ExpressionType.ArrayIndex } item => [place, .. WithOwners(item.Left)],
            _ => [place],
        };
}
