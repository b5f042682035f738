namespace DryadNet.Planner.Translation;

/// <summary>
/// Brings the ways to ask whether a correlated subquery has an element into one, <c>Any</c> with a predicate, which becomes a mark join.
/// <code>
/// items.Where(l => l.Order == o.Id).Select(l => l.Part).Contains(o.Gift)    items.Any(l => l.Order == o.Id &amp;&amp; l.Part == o.Gift)
/// items.Where(l => l.Order == o.Id).All(l => l.Day &lt; o.Due)                !items.Any(l => l.Order == o.Id &amp;&amp; !(l.Day &lt; o.Due))
/// items.Count(l => l.Order == o.Id) == 0                                    !items.Any(l => l.Order == o.Id)
/// </code>
/// </summary>
internal sealed partial class Subqueries
{
    private const int MostArms = 8;

    protected override Expression VisitBinary(BinaryExpression node)
    {
        bool? asksForSome = (node.NodeType, (node.Right as ConstantExpression)?.Value) switch
        {
            (ExpressionType.GreaterThan or ExpressionType.NotEqual, 0 or 0L) or (ExpressionType.GreaterThanOrEqual, 1 or 1L) => true,
            (ExpressionType.Equal, 0 or 0L) or (ExpressionType.LessThan, 1 or 1L) => false,
            _ => null,
        };

        // Count reads every element, and Any stops at the first, so the two differ if some element throws or has an effect.
        return
            asksForSome is bool some
            && node.Left is MethodCallExpression { Method.Name: "Count" or "LongCount" } count
            && count.Method.DeclaringType == typeof(Queryable)
            && AsAny(count) is { } any
            && IsHarmless(any)
            && TryJoin(any) is { } found
            ? (some ? found : Expression.Not(found))
            : base.VisitBinary(node);
    }

    /// <summary>The same question as <c>Any</c> on an independent query, or for <c>All</c> the opposite one.</summary>
    private static MethodCallExpression? AsAny(MethodCallExpression call)
    {
        Column item = Expression.Parameter(call.Method.GetParameters()[0].ParameterType.ElementType()!, "item");
        Expression? Of(Expression lambda, Expression argument) =>
            lambda.AsLambda() is { Parameters.Count: 1 } plain ? Inliner.Apply(plain, usesIntrinsics: false, argument) : null;
        Expression? predicate = (call.Method.Name, call.Arguments) switch
        {
            (_, [_]) => Expression.Constant(true),
            ("Contains", [_, var value]) => IsPlain(value) ? Expression.Equal(item, value) : null,
            ("All", [_, var test]) => Of(test, item) is { } holds ? Logic.Not(holds) : null,
            (_, [_, var test]) => Of(test, item),
            _ => null,
        };

        Expression source = call.Arguments[0].WithoutUpcasts();
        while (predicate is not null && !IsIndependent(source))
        {
            if (source is not MethodCallExpression step || step.Method.DeclaringType != typeof(Queryable) || !IsStep(step))
            {
                return null;
            }

            Column earlier = Expression.Parameter(step.Arguments[1].AsLambda()!.Parameters[0].Type, "item");
            Expression value = Of(step.Arguments[1], earlier)!;
            LambdaExpression later = Expression.Lambda(predicate, item);
            predicate =
                step.Method.Name == "Where"
                    ? (predicate is ConstantExpression { Value: true } ? value : Expression.AndAlso(value, Of(later, earlier)!))
                : OnlyReadsMembers(value) ? Of(later, value)
                : null;
            (item, source) = (earlier, step.Arguments[0].WithoutUpcasts());
        }

        return predicate is null
            ? null
            : (MethodCallExpression)
                Trees.Call(
                    typeof(Queryable),
                    nameof(Queryable.Any),
                    [item.Type],
                    source,
                    Expression.Quote(Expression.Lambda(predicate, item))
                );
    }

    /// <summary>Whether == compares it as Contains does, and it may be evaluated for each element or for none.</summary>
    private static bool IsPlain(Expression value) =>
        Effects.IsBuiltIn(value.Type) && Equalities.KeysDecide(value.Type) && OnlyReadsMembers(value);

    private static bool OnlyReadsMembers(Expression value) =>
        Effects.IsPure(value)
        && !Effects.MayThrow(
            value.Replace(node =>
                node is MemberExpression { Expression: Column { Type.IsValueType: false } } ? Expression.Default(node.Type) : null
            )
        );

    private bool IsHarmless(MethodCallExpression any)
    {
        LambdaExpression predicate = any.Arguments[1].AsLambda()!;
        Relation inner = Open(any.Arguments[0]).SeenAs(predicate.Parameters[0].Type);
        var names = new Renaming();
        Expression test = Inliner.Apply(predicate, usesIntrinsics: false, Shapes.Rebase(inner.Shape, names.Of));
        var pairs = new JoinNode(new JoinSide(rows.Node, [], null), new JoinSide(inner.Node, [], names.Bindings), JoinKind.Inner);
        return Effects.IsPure(test) && !new NullChecks().MayThrow(test, pairs) && !FailureRisks.MayFail(inner.Node);
    }

    private Expression? TryExists(MethodCallExpression call)
    {
        if (call.Method.Name is not ("Any" or "All" or "Contains") || !IsCorrelated(call) || AsAny(call) is not { } any)
        {
            return null;
        }

        Expression? found = TryEachArm(any) ?? (IsIndependent(call.Arguments[0]) ? null : TryJoin(any));
        return found is not null && call.Method.Name == "All" ? Expression.Not(found) : found;
    }

    /// <summary>Any(p || q) is Any(p) || Any(q), which is two joins if each has an equality, but tests p on more elements.</summary>
    private Expression? TryEachArm(MethodCallExpression any)
    {
        LambdaExpression predicate = any.Arguments[1].AsLambda()!;
        Expression[] parts = [.. Equalities.Conjuncts(predicate.Body)];
        bool HasTie(Expression condition) => new Correlation(predicate.Parameters[0], condition).Ties.Exists(tie => IsOuter(tie.Outer));
        Expression? choice = Array.Find(
            parts,
            part => Equalities.Disjuncts(part).Count() <= MostArms && Equalities.Disjuncts(part).All(HasTie)
        );
        return choice is null || HasTie(predicate.Body) || !IsHarmless(any)
            ? null
            : Equalities
                .Disjuncts(choice)
                .Select(arm => Expression.Lambda(Predicates.All(parts.Select(part => part == choice ? arm : part))!, predicate.Parameters))
                .Select(arm => TryJoin(any.Update(null, [any.Arguments[0], Expression.Quote(arm)]))!)
                .Aggregate(Expression.OrElse);
    }
}
