namespace DryadNet.Planner.Translation;

/// <summary>
/// Searches a group in a sorted index where each row asks for a range of it, as a band join or an as-of join does.
/// <code>
/// query:   trades.Select(t => quotes.Where(q => q.Stock == t.Stock &amp;&amp; q.Time &lt;= t.Time).OrderByDescending(q => q.Time).First())
/// before:  join the quotes of each stock, and for each trade filter and sort them all
/// after:   the same join, and for each trade filter and sort only those with the latest time that is not after its own
/// </code>
/// Only the source of the operators is replaced, by fewer elements for which they give the same.
/// </summary>
internal static class SearchGroupsByRange
{
    /// <summary>Null unless the call is the last of some operators on a group, the first of which have such a predicate.</summary>
    public static Expression? Rewrite(MethodCallExpression call)
    {
        if (GroupElements.ChainOf(call) is not (var group, [var first, ..] calls))
        {
            return null;
        }

        Column item = Expression.Parameter(first.Method.GetParameters()[0].ParameterType.ElementType() ?? typeof(object), "item");
        Expression On(LambdaExpression lambda) => Inliner.Apply(lambda, usesIntrinsics: false, item);
        int wheres = calls.TakeWhile(step => step.Method.Name == "Where" && GroupElements.IsStep(step)).Count();
        MethodCallExpression? closing = calls.ElementAtOrDefault(wheres);
        List<LambdaExpression> predicates = [.. calls[..wheres].Select(step => (LambdaExpression)step.Arguments[1])];
        if (
            closing?.Method.Name is not (null or "Where" or "All" or "SkipWhile" or "TakeWhile")
            && closing.Method.GetParameters() is [_, { Name: "predicate" }, ..]
            && closing.Arguments[1] is LambdaExpression test
        )
        {
            predicates.Add(test);
        }

        (LambdaExpression Key, bool IsGreatest, int Count)? nearest = Nearest(calls, wheres, predicates);
        if (item.Type != group.Element.Type || predicates.Exists(predicate => predicate.Parameters[0].Type != item.Type))
        {
            return null;
        }

        Expression[] conditions = [.. predicates.SelectMany(predicate => Equalities.Conjuncts(On(predicate)))];
        if (RangeBounds.Of(conditions, item) is not { } bounds)
        {
            return null;
        }

        Expression elements = group.As(typeof(IEnumerable<>).MakeGenericType(item.Type));
        bool isPure = conditions.All(Effects.IsPure),
            isLast = closing == call && call.Method.Name is "Last" or "LastOrDefault";
        Expression found;
        if (
            nearest is var (key, isGreatest, wanted)
            && isPure
            && !bounds.IsInterval
            && key.Parameters[0].Type == item.Type
            && new TreeKey(Unlifted(On(key))).Equals(new TreeKey(Unlifted(bounds.Key)))
        )
        {
            Expression passes = Expression.Lambda(conditions.Aggregate(Expression.AndAlso), item);
            found = bounds.Search(
                nameof(RangeQuery<,,>.Nearest),
                elements,
                elements,
                passes,
                CapturedValue.Of(wanted, "count"),
                Expression.Constant(isGreatest)
            );
        }
        else
        {
            // Out of order, a condition could throw for an element that Any would not have come to.
            bool isAnyOrder =
                closing == call
                && isPure
                && (call.Method.Name is "Count" or "LongCount" || (call.Method.Name == "Any" && !conditions.Any(MayThrow)));
            found = bounds.Search(nameof(RangeQuery<,,>.Find), elements, elements, Expression.Constant(!isAnyOrder));
        }

        // With a predicate, Last searches a list from its end.
        Expression result =
            isLast && isPure && calls is [var where, { Arguments.Count: 1 }]
                ? Expression.Call(typeof(Enumerable), call.Method.Name, [item.Type], found, where.Arguments[1])
                : calls.Aggregate(found, (source, step) => step.Update(null, [source, .. step.Arguments.Skip(1)]));
        return closing == call && call.Method.Name == "Count" && bounds.IsWholePredicate
            ? Expression.Coalesce(bounds.Search(nameof(RangeQuery<,,>.Count), Expression.Constant(null, typeof(int?)), elements), result)
            : result;

        // The bounds have shown that the elements, and the objects that they read, are not null.
        bool MayThrow(Expression condition) => Effects.MayThrowAfter(condition, [bounds.Key, conditions[0]]);
    }

    /// <summary>A value is made nullable so that Max gives null for no elements, which changes nothing of its order.</summary>
    private static Expression Unlifted(Expression key) =>
        key is UnaryExpression { NodeType: ExpressionType.Convert, Method: null, Operand: var plain }
        && Nullable.GetUnderlyingType(key.Type) == plain.Type
            ? plain
            : key;

    /// <summary>If only the least or greatest few by a key count: that key, which end, and how many. Adds the conditions after a sort.</summary>
    private static (LambdaExpression Key, bool IsGreatest, int Count)? Nearest(
        MethodCallExpression[] calls,
        int wheres,
        List<LambdaExpression> predicates
    )
    {
        MethodCallExpression? selecting = calls[wheres..] switch
        {
            [var only] => only,
            [{ Method.Name: "Select" } select, .. { Length: 0 } or [{ Method.Name: "DefaultIfEmpty" }], { Arguments.Count: 1 }] => select,
            _ => null,
        };
        if (calls[^1].Method.Name is "Min" or "Max" && selecting?.Arguments is [_, LambdaExpression { Parameters.Count: 1 } value])
        {
            return (value, calls[^1].Method.Name == "Max", 1);
        }

        RankedChain? longest = Enumerable
            .Range(0, calls.Length)
            .Select(after => RankedChain.Of(calls.AsSpan(..^after)))
            .FirstOrDefault(found => found is not null);
        if (
            longest is not { Keys: [(var key, null, var isDescending), ..] } chain
            || chain.Steps.Count != wheres
            || !chain.Keys.All(each => Effects.IsPure(each.Key))
        )
        {
            return null;
        }

        predicates.AddRange(chain.Conditions);
        return (key, isDescending != chain.IsLast, chain.Limit ?? 1);
    }
}
