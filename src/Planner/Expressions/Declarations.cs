namespace DryadNet.Planner.Expressions;

/// <summary>
/// A tree that was put together by hand may declare one variable or label several times, even within its own scope. This gives each
/// later declaration a new one, so that replacing a variable never has to ask which is meant.
/// </summary>
internal sealed class Declarations : TreeVisitor
{
    private readonly HashSet<object> _declared = [];
    private readonly Dictionary<object, object> _renamed = [];

    public static Expression MakeUnique(Expression tree) => new Declarations().Visit(tree);

    protected override Expression VisitParameter(Column node) => (Column)_renamed.GetValueOrDefault(node, node);

    protected override LabelTarget? VisitLabelTarget(LabelTarget? node) =>
        node is null ? null : (LabelTarget)_renamed.GetValueOrDefault(node, node);

    protected override Expression VisitLambda<T>(Expression<T> node) => Declaring(node.Parameters, () => base.VisitLambda(node));

    protected override Expression VisitBlock(BlockExpression node) =>
        Declaring([.. node.Variables, .. node.Expressions.OfType<LabelExpression>().Select(l => l.Target)], () => base.VisitBlock(node));

    protected override Expression VisitLoop(LoopExpression node) =>
        Declaring([node.BreakLabel, node.ContinueLabel], () => base.VisitLoop(node));

    protected override CatchBlock VisitCatchBlock(CatchBlock node) => Declaring([node.Variable], () => base.VisitCatchBlock(node));

    private static object Another(object name) =>
        name is Column variable
            ? Expression.Parameter(variable.IsByRef ? variable.Type.MakeByRefType() : variable.Type, variable.Name)
            : Expression.Label(((LabelTarget)name).Type, ((LabelTarget)name).Name);

    private T Declaring<T>(IEnumerable<object?> names, Func<T> visit)
    {
        (object Name, object Outer)[] again =
        [
            .. names.OfType<object>().Where(name => !_declared.Add(name)).Select(name => (name, _renamed.GetValueOrDefault(name, name))),
        ];
        Array.ForEach(again, each => _renamed[each.Name] = Another(each.Name));
        T visited = visit();
        Array.ForEach(again, each => _renamed[each.Name] = each.Outer);
        return visited;
    }
}
