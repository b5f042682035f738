using System.Diagnostics.CodeAnalysis;
using System.Reflection;
using DryadNet.Operators;

namespace DryadNet.Planner.Translation;

/// <summary>
/// Reads what a lambda captures, now, and puts the values in its place. A chain of fields is followed as far as it goes, so only what the
/// lambda uses travels. None of the user's code is called, except to obtain a query.
/// </summary>
internal sealed class Captures : TreeVisitor
{
    private readonly Dictionary<TreeKey, Expression> _read = [];
    private readonly SharedVariables _variables = new();
    private readonly FoldKnownValues _known = new();

    /// <summary>An argument of an operator with its captured values in place, unless it is a lambda that cannot keep its meaning.</summary>
    public Expression Prepare(Expression argument)
    {
        argument = Declarations.MakeUnique(Visit(argument));
        if (argument is LambdaExpression lambda)
        {
            IdentityComparisons.Refuse(lambda);
            _variables.Check(lambda);
            argument = _known.Apply(InlineInvocations.Apply(HashCapturedCollections.Apply(lambda)));
        }

        return argument;
    }

    [return: NotNullIfNotNull(nameof(node))]
    public override Expression? Visit(Expression? node)
    {
        Expression? visited = base.Visit(node);
        _variables.NoteWrites(visited);
        return
            visited is MethodCallExpression or MemberExpression or InvocationExpression or IndexExpression or BinaryExpression
            && MakesQuery(visited)
            && _variables.ReadsNow(visited)
            ? Capture(CapturedValue.Evaluate(visited), visited.Type, visited.ToString())
            : visited;
    }

    protected override Expression VisitConstant(ConstantExpression node) =>
        node.Value is null || Trees.IsLiteral(node.Value) ? node
        : node.Value is CancellationToken { CanBeCanceled: false } ? Expression.Default(typeof(CancellationToken)).As(node.Type)
        : Once(new TreeKey(node), () => Capture(node.Value, node.Type, NameOf(node.Value)));

    protected override Expression VisitMethodCall(MethodCallExpression node)
    {
        // The method of a method group is code, not a value: the generated C# names it.
        if (Trees.MethodOfGroup(node) is { } method)
        {
            return node.Update(node.Object, node.Arguments.Select(argument => argument == method ? argument : Visit(argument)));
        }

        if (
            node is { Method.Name: nameof(Action.Invoke), Object: { } function }
            && InlineInvocations.TreeOf(function) is not null
            && function.Type.IsSubclassOf(typeof(Delegate))
        )
        {
            return Visit(Expression.Invoke(function, node.Arguments));
        }

        var call = (MethodCallExpression)base.VisitMethodCall(node);
        return call.Method.IsOperator()
            ? call.Update(null, call.Arguments.Select(Unfold))
            : ThroughDelegate(call.Object, call.Method, call.Arguments) ?? (Expression)call;
    }

    protected override Expression VisitInvocation(InvocationExpression node)
    {
        var call = (InvocationExpression)base.VisitInvocation(node);
        return InlineInvocations.TreeOf(call.Expression) is { } tree && Unfold(tree).AsLambda() is { } lambda
            ? Expression.Invoke(lambda, call.Arguments)
            : call;
    }

    protected override Expression VisitExtension(Expression node) =>
        node is QueryRoot ? new QueryReference(node, node.Type, node.ToString()) : base.VisitExtension(node);

    protected override Expression VisitMember(MemberExpression node)
    {
        Expression? owner = Visit(node.Expression);
        FieldInfo? field = Members.FieldOf(node.Member);
        if (owner is QueryReference { Value: { } table } && field is not null)
        {
            return Once(new TreeKey(owner, field), () => Capture(field.GetValue(table), node.Type, node.Member.Name));
        }

        if (
            owner is CapturedValue { Value: CancellationTokenSource source }
            && node.Member.DeclaringType == typeof(CancellationTokenSource)
            && _variables.ReadsNow(owner)
        )
        {
            // The source cannot travel, but its token can.
            Expression token = Once(
                new TreeKey(owner, node.Member),
                () => Capture(source.Token, typeof(CancellationToken), nameof(source.Token))
            );
            return node.Type == token.Type ? token : Expression.Property(token, node.Member.Name);
        }

        // The framework's own statics, such as Random.Shared, are already wherever the code runs.
        bool readable = owner is null
            ? !IsFramework(node.Member.Module.Assembly)
            : owner is CapturedValue { Value: not null } && Nullable.GetUnderlyingType(owner.Type) is null;
        object? holder = (owner as CapturedValue)?.Value;
        return field is not null && readable && !node.Type.IsByRefLike && (owner is null || _variables.ReadsNow(owner))
            ? Once(
                new TreeKey(owner, field, node.Type),
                () => Capture(field.GetValue(holder), node.Type, (holder as QueryVariable)?.Name ?? node.Member.Name)
            )
            : ThroughDelegate(owner, (node.Member as PropertyInfo)?.GetMethod, []) ?? (Expression)node.Update(owner);
    }

    /// <summary>A call on an object that cannot travel whole, as a call of a delegate, which takes only the fields that the method reads.</summary>
    private InvocationExpression? ThroughDelegate(Expression? owner, MethodInfo? method, IReadOnlyList<Expression> arguments)
    {
        if (owner is not CapturedValue { Value: { } target, Type.IsValueType: false } || method is null || target.GetType().IsFramework())
        {
            return null;
        }

        Type[] signature = [.. method.GetParameters().Select(parameter => parameter.ParameterType), method.ReturnType];
        return
            Shipping.GoesInParts(target)
            && !signature.Any(type => type == typeof(void) || type.IsByRefLike)
            && Expression.TryGetFuncType(signature, out Type? function)
            && Delegate.CreateDelegate(function, target, method, throwOnBindFailure: false) is { } bound
            && Shipping.Refusal(bound) is null
            && _variables.ReadsNow(owner)
            ? Expression.Invoke(new CapturedValue(bound, function, method.Name), arguments)
            : null;
    }

    private static bool IsFramework(Assembly assembly) => assembly.FullName!.StartsWith("System.", StringComparison.Ordinal);

    private static string NameOf(object value) =>
        value is Delegate function ? function.Method.Name
        : value.GetType().Name.StartsWith('<') ? "closure"
        : "this";

    /// <summary>Whether it gives a query without looking at an element, as <c>context.ReadLines(path)</c> does.</summary>
    private static bool MakesQuery(Expression node) =>
        typeof(IQueryable).IsAssignableFrom(node.Type)
        && !(node is MethodCallExpression call && call.Method.IsOperator())
        && node.FreeColumns().Count == 0;

    private static Expression Capture(object? value, Type type, string name) =>
        value is IQueryable { Provider: IDryadProvider } query
            ? new QueryReference(query.Expression, type, name) { Value = value }
            : new CapturedValue(value, type, name);

    /// <summary>A lambda that a subquery's operator is given by a variable or a method, as if it were written there.</summary>
    private Expression Unfold(Expression argument) =>
        argument.AsLambda() is null
        && typeof(LambdaExpression).IsAssignableFrom(argument.Type)
        && argument.FreeColumns().Count == 0
        && _variables.ReadsNow(argument)
        && CapturedValue.Evaluate(argument) is LambdaExpression lambda
            ? Expression.Quote(Visit(lambda))
            : argument;

    private Expression Once(TreeKey key, Func<Expression> read) =>
        _read.TryGetValue(key, out Expression? known) ? known : _read[key] = read();
}
