namespace DryadNet.Planner.Translation;

internal sealed partial class Subqueries
{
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
            return TryContains(call, element);
        }

        if (!Filters(call) || ChangedParameters.Localize(call.Arguments[1].AsLambda()!) is not { Parameters: [var item] } predicate)
        {
            return null;
        }

        // All(p) is not Any(not p).
        bool isAll = call.Method.Name == "All";
        var correlation = new Correlation(item, isAll ? Logic.Not(predicate.Body) : predicate.Body);
        if (correlation.Ties.Count == 0)
        {
            return null;
        }

        List<Expression> rest = [.. correlation.Rest];
        Relation inner = Narrow(Open(call.Arguments[0]).SeenAs(element), correlation, rest);
        SubqueryJoin? join = correlation.Ties.Exists(tie => IsOuter(tie.Outer)) ? Join(inner, correlation, rest) : null;

        // A mark join would try every element with the row's key, where an index finds those in a band at once.
        bool mayMark = (isAll || call.Method.Name == "Any") && RangeBounds.Of(rest, item) is not { IsClosed: true };
        if (mayMark && join is { IsLoose: false } && TryMark(join, inner, item, rest) is { } found)
        {
            return isAll ? Expression.Not(found) : found;
        }

        Expression candidates = join?.Finish() ?? Index(inner, correlation, correlation.Ties[0]);
        Expression test = Visit(Expression.Lambda(Predicates.All(rest) ?? Expression.Constant(true), item));
        return call.Method.Name switch
        {
            "All" => Expression.Not(Linq("Any", candidates, test)),
            "Where" when rest.Count == 0 => candidates,
            _ => Linq(call.Method.Name, [candidates, test, .. call.Arguments.Skip(2).Select(argument => Visit(argument))]),
        };
    }

    /// <summary>Applies the conditions on the element alone before the join, and takes from <paramref name="rest"/> those that this settles.</summary>
    private Relation Narrow(Relation inner, Correlation correlation, List<Expression> rest)
    {
        correlation.Own.ForEach(condition => inner.Filter(OnInner(inner, correlation.Item, condition)));

        // LINQ tests a later condition only on the elements that pass the earlier ones, so here it must neither throw nor do anything else.
        foreach (Expression condition in correlation.Rest)
        {
            Relation narrowed = inner.Fork(rows.Origin);
            Expression test = correlation.IsOwn(condition) ? OnInner(narrowed, correlation.Item, condition) : condition;
            if (!Effects.IsPure(test))
            {
                break;
            }

            if (correlation.IsOwn(condition) && (narrowed.Node == inner.Node || !FailureRisks.MayFail(narrowed.Node)))
            {
                narrowed.Filter(Predicates.PassingOnFailure(test));
                rest.RemoveAll(other => other == condition && !Effects.MayThrow(test));
                inner = narrowed;
            }
        }

        return inner;
    }

    /// <summary>Whether the row has a match, from a mark join, unless the other conditions cannot be its residual one.</summary>
    private Expression? TryMark(SubqueryJoin join, Relation inner, Column item, List<Expression> rest)
    {
        var names = new Renaming();
        if (Predicates.All(rest) is not { } condition)
        {
            return join.FinishAsMark(names, null);
        }

        LambdaExpression test = Expression.Lambda(condition, item);
        if (!IsOuter(test) || test.Contains(node => node is GroupShape) || inner.Shape.Contains(node => node is GroupShape))
        {
            return null;
        }

        Expression residual = translator.Apply(inner, test, Shapes.Rebase(inner.Shape, names.Of));
        return Effects.IsPure(residual) ? join.FinishAsMark(names, residual) : null;
    }

    /// <summary>Whether an element equals the value of a Contains, unless that or the comparer is known too late for a join.</summary>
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
        return search.FinishAsMark(new Renaming(), null);
    }

    private Expression OnRow(Expression value) => translator.Decompose(rows, value, isConditional: true);

    private Expression OnInner(Relation inner, Column item, Expression value) =>
        translator.Apply(inner, Expression.Lambda(value, item), inner.Shape);

    /// <summary>Makes keys of the ties to the row, and takes from <paramref name="rest"/> the conditions that those decide.</summary>
    private SubqueryJoin Join(Relation inner, Correlation correlation, List<Expression> rest)
    {
        var join = new SubqueryJoin(rows, inner);
        CorrelatedEquality[] ties = [.. correlation.Ties.Where(tie => IsOuter(tie.Outer))];
        foreach (CorrelatedEquality tie in ties)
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
        return join;
    }

    /// <summary>A key that a nested lambda's parameter has a say in is known too late for a join, so it is looked up in an index.</summary>
    private MethodCallExpression Index(Relation inner, Correlation correlation, CorrelatedEquality tie) =>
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
