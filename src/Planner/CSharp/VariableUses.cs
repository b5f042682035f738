using System.Reflection;
using System.Runtime.CompilerServices;

namespace DryadNet.Planner.CSharp;

/// <summary>Finds the free variables of an expression that it never changes, so that a copy will do.</summary>
internal sealed class VariableUses : ExpressionVisitor
{
    private readonly List<ParameterExpression> _used = [];
    private readonly HashSet<ParameterExpression> _seen = [];
    private readonly HashSet<ParameterExpression> _excluded = [];

    public static List<ParameterExpression> OnlyRead(Expression e)
    {
        var uses = new VariableUses();
        uses.Visit(e);
        return uses._used.FindAll(variable => !uses._excluded.Contains(variable));
    }

    public override Expression? Visit(Expression? node) =>
        node is null or { NodeType: ExpressionType.Extension } ? node
        : !RuntimeHelpers.TryEnsureSufficientExecutionStack() ? VisitOnNewStack(node)
        : base.Visit(node.CanReduce ? node.Reduce() : node);

    protected override Expression VisitParameter(ParameterExpression node)
    {
        if (_seen.Add(node))
        {
            _used.Add(node);
        }

        return node;
    }

    protected override Expression VisitBlock(BlockExpression node)
    {
        _excluded.UnionWith(node.Variables);
        return Each(node, node.Expressions);
    }

    protected override Expression VisitLambda<T>(Expression<T> node)
    {
        _excluded.UnionWith(node.Parameters);
        return Each(node, [node.Body]);
    }

    protected override CatchBlock VisitCatchBlock(CatchBlock node)
    {
        Changes(node.Variable);
        return base.VisitCatchBlock(node);
    }

    protected override Expression VisitBinary(BinaryExpression node)
    {
        if (node.NodeType == ExpressionType.Assign)
        {
            Changes(node.Left);
        }

        return Each(node, [node.Left, node.Conversion, node.Right]);
    }

    protected override Expression VisitMethodCall(MethodCallExpression node)
    {
        if (node.Object is { } receiver && !Receivers.IsImmutable(receiver.Type))
        {
            Changes(receiver);
        }

        Visit(node.Object);
        return Passes(node, node.Arguments);
    }

    protected override Expression VisitNew(NewExpression node) => Passes(node, node.Arguments);

    protected override Expression VisitInvocation(InvocationExpression node)
    {
        Visit(node.Expression);
        return Passes(node, node.Arguments);
    }

    private Expression? VisitOnNewStack(Expression node) => LargeStack.Run(() => Visit(node));

    private Expression Passes(Expression node, IEnumerable<Expression> arguments)
    {
        foreach ((_, Expression argument) in node.ByReference())
        {
            Changes(argument);
        }

        return Each(node, arguments);
    }

    private Expression Each(Expression node, IEnumerable<Expression?> children)
    {
        foreach (Expression? child in children)
        {
            Visit(child);
        }

        return node;
    }

    private void Changes(Expression? place)
    {
        while (((place as MemberExpression)?.Expression ?? (place as IndexExpression)?.Object) is { Type.IsValueType: true } owner)
        {
            place = owner;
        }

        if (place is ParameterExpression variable)
        {
            _excluded.Add(variable);
        }
    }
}
