using System.Diagnostics.CodeAnalysis;
using System.Reflection;

namespace DryadNet.Planner.Analysis;

/// <summary>
/// Does for an operator's lambda what <see cref="MethodFlow"/> does for IL, and adds the methods that it names to the job's reach. The
/// captured values are known here, so a call of a delegate can be followed.
/// </summary>
internal sealed class LambdaFlow : TreeVisitor
{
    private readonly Reach _reach;
    private readonly Frame _frame = new(null);

    // What the children of the node in hand have given so far.
    private Flow _children = Flow.None;

    public LambdaFlow(Expression lambda, Reach reach)
    {
        _reach = reach;
        Flow result = Evaluate(lambda);
        HashSet<Delegate> followed = [];
        for (int i = 0; i < Changes.Count; i++)
        {
            Place target = Changes[i].Target;
            foreach (Delegate function in Changes[i].Kind == ChangeKind.Invoke ? target.Values().OfType<Delegate>() : [])
            {
                foreach (Delegate single in function.GetInvocationList().Where(followed.Add))
                {
                    Flow returned = Invoke(single, $"{target}");
                    result = result.From.Any(target.IsWithin) ? result.With(returned) : result;
                }
            }
        }

        Result = _frame.Escaping(result);
    }

    public Flow Result { get; }

    public List<Change> Changes => _frame.Changes;

    [return: NotNullIfNotNull(nameof(node))]
    public override Expression? Visit(Expression? node)
    {
        if (node is not null)
        {
            Flow siblings = _children;
            _children = siblings.With(Evaluate(node));
        }

        return node;
    }

    protected override MemberAssignment VisitMemberAssignment(MemberAssignment node)
    {
        _reach.AddCall((node.Member as PropertyInfo)?.SetMethod);
        return base.VisitMemberAssignment(node);
    }

    protected override ElementInit VisitElementInit(ElementInit node)
    {
        _reach.AddCall(node.AddMethod);
        return base.VisitElementInit(node);
    }

    private Flow Evaluate(Expression node)
    {
        System.Runtime.CompilerServices.RuntimeHelpers.EnsureSufficientExecutionStack();
        if (((node as ConstantExpression)?.Value ?? (node as CapturedValue)?.Value) is Type named)
        {
            _reach.Expose(named);
        }

        Flow value = node switch
        {
            CapturedValue captured => Flow.At(new Place(captured)),
            Column or QueryReference => Flow.At(Place.Element),
            Leaf or ConstantExpression => Flow.None,
            LambdaExpression lambda => Lambda(lambda),
            MethodCallExpression call when Trees.MethodOfGroup(call) is ConstantExpression { Value: MethodInfo method } => Call(
                method,
                [
                    .. method.IsStatic ? [] : (Flow[])[Evaluate(call.Arguments[^1])],
                    .. method.GetParameters().Select(_ => Flow.At(Place.Element)),
                ]
            ),
            MethodCallExpression call => Call(call.Method, call.Object, call.Arguments),
            InvocationExpression call when call.Expression.Type.GetMethod("Invoke") is { } invoke => Call(
                invoke,
                call.Expression,
                call.Arguments
            ),
            MemberExpression { Member: PropertyInfo { GetMethod: { } getter } } member => Call(getter, member.Expression, []),
            MemberExpression { Member: FieldInfo field, Expression: { } owner } => Field(Evaluate(owner), field),
            NewExpression { Constructor: { } constructor } creation when !creation.Type.IsAnonymous() => New(
                constructor,
                creation.Arguments
            ),
            BinaryExpression { NodeType: ExpressionType.ArrayIndex } index => _frame
                .LoadPart(Evaluate(index.Left), null, node.Type)
                .With(Evaluate(index.Right).Computed()),
            BinaryExpression { Method: { } method } binary => Call(method, null, [binary.Left, binary.Right]),
            BinaryExpression { NodeType: ExpressionType.Equal or ExpressionType.NotEqual } test => MethodFlow.Compare(
                Evaluate(test.Left),
                Evaluate(test.Right)
            ),
            NewArrayExpression { NodeType: ExpressionType.NewArrayInit } array => _frame.NewSequence(
                array.Expressions.Aggregate(Flow.None, (items, item) => items.With(_frame.Escaping(Evaluate(item))))
            ),
            UnaryExpression { Method: { } method } unary => Call(method, null, [unary.Operand]),
            _ => Children(node),
        };
        bool isCast = node is UnaryExpression { NodeType: ExpressionType.Convert, Method: null } && !node.Type.IsValueType;
        return isCast ? value : value with { Type = node.Type };
    }

    private Flow Children(Expression node)
    {
        Flow outer = _children;
        _children = Flow.None;
        base.Visit(node);
        (Flow all, _children) = (_children, outer);
        return node is ConditionalExpression or UnaryExpression or BinaryExpression { NodeType: ExpressionType.Coalesce }
            ? all
            : _frame.Escaping(all).Computed();
    }

    private Flow Lambda(LambdaExpression lambda)
    {
        Array.ForEach(lambda.Type.GenericTypeArguments, _reach.Expose);
        return _frame.Escaping(Evaluate(lambda.Body)).Computed();
    }

    private Flow Field(Flow owner, FieldInfo field)
    {
        _reach.Add(field);
        return _frame.LoadPart(owner, field, null);
    }

    private Flow New(ConstructorInfo constructor, IReadOnlyList<Expression> arguments)
    {
        var made = Flow.At(Place.NewLocal());
        Flow result = Call(constructor, [made, .. arguments.Select(Evaluate)]);
        return constructor.IsOwn() ? made : made.With(result);
    }

    private Flow Call(MethodInfo method, Expression? receiver, IReadOnlyList<Expression> arguments)
    {
        // A captured variable that is passed as out is a variable of the lambda.
        ParameterInfo[] parameters = method.GetParameters();
        return Call(
            method,
            [
                .. receiver is null ? [] : (Flow[])[Evaluate(receiver)],
                .. arguments.Select((argument, i) => parameters[i].IsOut && argument is CapturedValue ? Flow.None : Evaluate(argument)),
            ]
        );
    }

    private Flow Call(MethodBase method, Flow[] arguments)
    {
        _reach.AddCall(method);
        return _frame.Call(method, arguments, isVirtual: !method.IsStatic, Place.NewLocal());
    }

    private Flow Invoke(Delegate function, string name)
    {
        MethodInfo method = function.Method;
        _reach.Add(method);
        int given = function.GetType().GetMethod("Invoke")!.GetParameters().Length;
        bool isBound = method.GetParameters().Length + (method.IsStatic ? 0 : 1) > given;
        Flow target = Flow.At(new Place(new CapturedValue(function.Target, typeof(object), name == method.Name ? "this" : name)));
        Flow[] arguments = [.. isBound ? [target] : (Flow[])[], .. Enumerable.Repeat(Flow.At(Place.Element), given)];
        return _frame.Call(method, arguments, isVirtual: false, Place.NewLocal());
    }
}
