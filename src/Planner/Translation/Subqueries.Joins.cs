namespace DryadNet.Planner;

internal sealed partial class Subqueries
{
    private static Expression Negate(Expression condition) =>
        condition switch
        {
            UnaryExpression { NodeType: ExpressionType.Not, Method: null } not => not.Operand,
            BinaryExpression { NodeType: ExpressionType.OrElse, Method: null } either => Expression.AndAlso(
                Negate(either.Left),
                Negate(either.Right)
            ),
            BinaryExpression { NodeType: ExpressionType.NotEqual } differ
                when Effects.IsBuiltIn(differ.Left.Type) && differ.Left.Type == differ.Right.Type => Expression.Equal(
                differ.Left,
                differ.Right
            ),
            _ => Expression.Not(condition),
        };

    /// <summary>Whether it can be computed from the row alone, before the lambda runs.</summary>
    private bool IsOuter(Expression value) =>
        !value.FreeColumns().Any(_lambdaParameters.Contains) && !value.Contains(node => node is QueryReference);

    /// <summary>Turns a predicate or Contains on an independent query into a search by key, if it has an equality with the element.</summary>
    private Expression? TryJoin(MethodCallExpression call)
    {
        if (!IsIndependent(call.Arguments[0]) || !IsCorrelated(call) || call.Arguments.Count < 2)
        {
            return null;
        }

        Type element = call.Method.GetParameters()[0].ParameterType.ElementType()!;
        Expression Linq(string name, params Expression[] arguments) => Trees.Call(typeof(Enumerable), name, [element], arguments);
        if (call.Method.Name == "Contains")
        {
            return TryContains(call, element) is { } found ? Linq("Any", found) : null;
        }

        if (!Filters(call) || ChangedParameters.Localize(call.Arguments[1].AsLambda()!) is not { Parameters: [var item] } predicate)
        {
            return null;
        }

        // All(p) is not Any(not p).
        var correlation = new Correlation(item, call.Method.Name == "All" ? Negate(predicate.Body) : predicate.Body);
        if (correlation.Ties.Count == 0)
        {
            return null;
        }

        Relation inner = Open(call.Arguments[0]).SeenAs(element);
        correlation.Own.ForEach(condition => inner.Filter(OnInner(inner, item, condition)));
        List<Expression> rest = [.. correlation.Rest];
        Expression candidates = correlation.Ties.Exists(tie => IsOuter(tie.Outer))
            ? Join(inner, correlation, rest)
            : Index(inner, correlation, correlation.Ties[0]);
        Expression test = Visit(Expression.Lambda(rest.Count == 0 ? Expression.Constant(true) : rest.Aggregate(Expression.AndAlso), item));
        return call.Method.Name switch
        {
            "All" => Expression.Not(Linq("Any", candidates, test)),
            "Where" when rest.Count == 0 => candidates,
            _ => Linq(call.Method.Name, [candidates, test, .. call.Arguments.Skip(2).Select(argument => Visit(argument))]),
        };
    }

    /// <summary>The elements that equal the value of a Contains, unless that or the comparer is known too late for a join.</summary>
    private Expression? TryContains(MethodCallExpression call, Type element)
    {
        if (!IsOuter(call.Arguments[1]) || call.Arguments.Skip(2).Any(given => IsCorrelated(given) || !IsOuter(given)))
        {
            return null;
        }

        CapturedValue? comparer = new OperatorCall(call, argument => argument).Comparer;
        if (KeyTraits.Refusal(element, comparer?.Value) is not null)
        {
            return null;
        }

        Relation all = Open(call.Arguments[0]).SeenAs(element);
        var search = new SubqueryJoin(rows, all) { EvaluatesKeysFirst = true };
        search.AddKey(OnRow(call.Arguments[1].As(element)), all.Shape, comparer);
        return search.Finish();
    }

    private Expression OnRow(Expression value) => translator.Decompose(rows, value, isConditional: true);

    private Expression OnInner(Relation inner, Column item, Expression value) =>
        translator.Apply(inner, Expression.Lambda(value, item), inner.Shape);

    /// <summary>Joins by the ties to the row, and takes from <paramref name="rest"/> the conditions that the join decides.</summary>
    private Expression Join(Relation inner, Correlation correlation, List<Expression> rest)
    {
        var join = new SubqueryJoin(rows, inner);
        Tie[] ties = [.. correlation.Ties.Where(tie => IsOuter(tie.Outer))];
        foreach (Tie tie in ties)
        {
            Expression key = OnInner(inner, correlation.Item, tie.Inner);
            join.AddKey(
                correlation.MayThrowEarly(tie, tie.Outer)
                    ? join.LooseOuter(OnRow(correlation.GuardedOuter(tie, IsOuter)))
                    : OnRow(tie.Outer),
                correlation.MayThrowEarly(tie, tie.Inner) && Effects.MayThrow(key)
                    ? join.LooseInner(OnInner(inner, correlation.Item, correlation.GuardedInner(tie)))
                    : key,
                tie.Comparer
            );
        }

        rest.RemoveAll(condition => !join.IsLoose && ties.Any(tie => tie.Condition == condition && Equalities.KeysDecide(tie.Inner.Type)));
        return join.Finish();
    }

    /// <summary>A key that a nested lambda's parameter has a say in is known too late for a join, so it is looked up in an index.</summary>
    private MethodCallExpression Index(Relation inner, Correlation correlation, Tie tie) =>
        Expression.Call(
            typeof(Candidates),
            nameof(Candidates.WithKey),
            [correlation.Item.Type, tie.Inner.Type],
            Broadcast(inner),
            Expression.Lambda(correlation.GuardedInner(tie), correlation.Item),
            Expression.Lambda(correlation.GuardedOuter(tie, _ => true)),
            (tie.Comparer ?? (Expression)Expression.Constant(null)).As(typeof(IEqualityComparer<>).MakeGenericType(tie.Inner.Type))
        );
}
