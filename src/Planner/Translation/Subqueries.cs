using System.Reflection;

namespace DryadNet.Planner;

/// <summary>
/// Makes the queries inside a lambda part of the job. The part of one that no element has a say in runs once. If an equality ties it to the
/// element, it is grouped by that key and joined; otherwise it is one group that every row sees. Either way the rest of the query becomes
/// LINQ to Objects on a group, from which <see cref="GroupAggregates"/> takes what it can.
/// </summary>
internal sealed class Subqueries(Translator translator, Relation rows) : TreeVisitor
{
    private readonly HashSet<Column> _lambdaParameters = [];

    /// <summary>Whether it is a query that can run by itself.</summary>
    public static bool IsIndependent(Expression value) =>
        value.WithoutUpcasts() is var query
        && RootOf(query) is QueryReference
        && (query is QueryReference || IsQuery(query))
        && !IsCorrelated(query);

    protected override Expression VisitExtension(Expression node) => node is QueryReference ? AsQuery(Rewrite(node), node.Type) : node;

    protected override Expression VisitLambda<T>(Expression<T> node)
    {
        _lambdaParameters.UnionWith(node.Parameters);
        return base.VisitLambda(node);
    }

    protected override Expression VisitMethodCall(MethodCallExpression node)
    {
        bool overQuery =
            node.Method.DeclaringType == typeof(Queryable)
            && RootOf(node) is var root
            && (root is QueryReference || GroupShape.Within(root) is not null);
        if (overQuery || IsIndependent(node))
        {
            return AsQuery(Rewrite(node), node.Type);
        }

        // A method that takes any sequence has no use for the query around one.
        ParameterInfo[] parameters = node.Method.GetParameters();
        return node.Update(
            Visit(node.Object),
            node.Arguments.Select(
                (argument, i) =>
                    Visit(argument) is var visited
                    && visited.WithoutUpcasts()
                        is MethodCallExpression { Method.Name: nameof(Queryable.AsQueryable), Arguments: [var plain] }
                    && parameters[i].ParameterType.IsAssignableFrom(plain.Type)
                        ? plain
                        : visited
            )
        );
    }

    private static bool IsQuery(Expression value) =>
        value is MethodCallExpression call && OperatorCall.IsOperator(call.Method) && typeof(IQueryable).IsAssignableFrom(call.Type);

    private static bool IsCorrelated(Expression value) => value.FreeColumns().Count > 0 || value.Contains(node => node is GroupShape);

    private static Expression RootOf(Expression value) =>
        value.WithoutUpcasts() is MethodCallExpression { Arguments: [var source, ..] } call && OperatorCall.IsOperator(call.Method)
            ? RootOf(source)
            : value.WithoutUpcasts();

    private static Expression AsQuery(Expression value, Type type)
    {
        if (type.IsAssignableFrom(value.Type))
        {
            return value.As(type);
        }

        Expression query = Trees.Call(typeof(Queryable), nameof(Queryable.AsQueryable), [value.Type.ElementType()!], value);
        return type.IsInterface
            ? query.As(type)
            : throw new DryadPlanException(
                $"A lambda uses a query as a {type.Name}. Inside a lambda, only operators can be applied to it."
            );
    }

    private static bool IsStep(MethodCallExpression call) =>
        call is { Method.Name: "Where" or "Select", Arguments: [_, var argument] } && argument.AsLambda() is { Parameters.Count: 1 };

    /// <summary>
    /// Whether a step stays with the aggregate, which keeps what it throws. A subquery inside it would then run for each element.
    /// </summary>
    private static bool NeedsGuard(MethodCallExpression call) =>
        IsStep(call)
        && call.Arguments[1].AsLambda()!.Body is var body
        && Effects.MayThrow(body)
        && !body.Contains(node => node is QueryReference);

    /// <summary>Moves the correlated conditions before a predicate into it, unless they have an equality to join by themselves.</summary>
    private static MethodCallExpression WithEarlierConditions(MethodCallExpression call)
    {
        while (
            Filters(call)
            && call.Method.Name != "All"
            && call.Arguments[1].AsLambda() is { Parameters: [var item] } later
            && call.Arguments[0] is MethodCallExpression where
            && where.Method.Name == "Where"
            && IsStep(where)
            && IsCorrelated(where)
            && where.Arguments[1].AsLambda() is { Parameters: [var own] } earlier
            && own.Type == item.Type
            && Equalities
                .Conjuncts(earlier.Body)
                .All(condition => Equalities.Sides(condition) is null || !IsCorrelated(Expression.Lambda(condition, own)))
        )
        {
            Expression both = Expression.AndAlso(earlier.Body.Replace(own, item), later.Body);
            call = call.Update(null, [where.Arguments[0], Expression.Quote(Expression.Lambda(both, item))]);
        }

        return call;
    }

    private static bool Filters(MethodCallExpression call) =>
        call.Method.Name
            is "Where"
                or "Any"
                or "All"
                or "Count"
                or "LongCount"
                or "First"
                or "FirstOrDefault"
                or "Last"
                or "LastOrDefault"
                or "Single"
                or "SingleOrDefault"
        && call.Arguments is [_, var predicate]
        && predicate.AsLambda()?.ReturnType == typeof(bool);

    /// <summary>The query as LINQ to Objects on a group.</summary>
    private Expression Rewrite(Expression query)
    {
        query = query.WithoutUpcasts();
        if (query is not MethodCallExpression call || (IsIndependent(call) && !NeedsGuard(call)))
        {
            return IsIndependent(query) ? Broadcast(query) : Visit(query);
        }

        if (call.Method.Name == nameof(Queryable.AsQueryable) || !OperatorCall.IsOperator(call.Method))
        {
            return OperatorCall.IsOperator(call.Method) ? Rewrite(call.Arguments[0]) : Visit(call);
        }

        if (call.Method.DeclaringType != typeof(Queryable))
        {
            return base.VisitMethodCall(call);
        }

        if (TryJoin(WithEarlierConditions(call)) is { } joined)
        {
            return joined;
        }

        MethodInfo method = EnumerableMethods.For(call.Method);
        ParameterInfo[] parameters = method.GetParameters();
        return Expression.Call(
            method,
            call.Arguments.Select(
                (argument, i) =>
                    (
                        i == 0 || typeof(IQueryable).IsAssignableFrom(argument.Type)
                            ? Rewrite(argument)
                            : Visit(argument.AsLambda() ?? argument)
                    ).As(parameters[i].ParameterType)
            )
        );
    }

    private GroupShape Broadcast(Expression query)
    {
        Relation side = translator.Translate(query).Fork(rows.Origin);
        var group = new GroupShape(side, [], null);
        return group.Rebase(Combine.Attach(rows, side).Of);
    }

    /// <summary>Turns a predicate or Contains on an independent query into a join, if it has an equality with the element.</summary>
    private Expression? TryJoin(MethodCallExpression call)
    {
        if (!IsIndependent(call.Arguments[0]) || !IsCorrelated(call) || call.Arguments.Count != 2)
        {
            return null;
        }

        Type element = call.Arguments[0].Type.ElementType()!;
        Expression Linq(string name, params Expression[] arguments) => Trees.Call(typeof(Enumerable), name, [element], arguments);
        if (call.Method.Name == "Contains")
        {
            return
                IsOuter(call.Arguments[1])
                && KeyTraits.Refusal(element, null) is null
                && translator.Translate(call.Arguments[0]).Fork(rows.Origin) is var all
                ? WithKeys([call.Arguments[1].As(element)], all, [all.Shape], group => Linq("Any", group))
                : null;
        }

        if (!Filters(call) || call.Arguments[1].AsLambda() is not { Parameters: [var item] } predicate)
        {
            return null;
        }

        var outerKeys = new List<Expression>();
        var innerKeys = new List<Expression>();
        var rest = new List<Expression>();
        Relation inner = translator.Translate(call.Arguments[0]).Fork(rows.Origin);
        bool IsInner(Expression value) =>
            value.FreeColumns().All(column => column == item) && !value.Contains(node => node is GroupShape or QueryReference);
        Expression OnInner(Expression value) => translator.Apply(inner, Expression.Lambda(value, item), inner.Shape);

        // All(p) is not Any(not p). A condition may be evaluated early if it cannot throw, or if LINQ too evaluates it for every inner element.
        foreach (Expression condition in Equalities.Conjuncts(call.Method.Name == "All" ? Negate(predicate.Body) : predicate.Body))
        {
            bool first = rest.Count == 0 && outerKeys.Count == 0;
            (Expression Left, Expression Right)? sides = Equalities.Sides(condition);
            sides = sides is var (a, b) && IsInner(b) ? (b, a) : sides;
            if (IsInner(condition) && first && OnInner(condition) is var early && !Effects.MayThrow(early))
            {
                inner.Filter(early);
            }
            else if (
                sides is var (own, other)
                && IsInner(own)
                && !IsInner(other)
                && !other.FreeColumns().Contains(item)
                && IsOuter(other)
                && (first || (Effects.IsPure(own) && Effects.IsPure(other)))
            )
            {
                Expression key = OnInner(own);
                bool exact = first || (!Effects.MayThrow(key) && !Effects.MayThrow(other));
                innerKeys.Add(exact ? key : Combine.OrDefault(key));
                outerKeys.Add(exact ? other : Combine.OrDefault(other));
                rest.AddRange(exact && Equalities.KeysDecide(own.Type) ? [] : [condition]);
            }
            else
            {
                rest.Add(condition);
            }
        }

        return outerKeys.Count == 0
            ? null
            : WithKeys(
                outerKeys,
                inner,
                innerKeys,
                group =>
                {
                    Expression test = Visit(
                        Expression.Lambda(rest.Count == 0 ? Expression.Constant(true) : rest.Aggregate(Expression.AndAlso), item)
                    );
                    return call.Method.Name switch
                    {
                        "All" => Expression.Not(Linq("Any", group, test)),
                        "Where" when rest.Count == 0 => group,
                        _ => Linq(call.Method.Name, group, test),
                    };
                }
            );
    }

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

    private Expression WithKeys(List<Expression> outerKeys, Relation inner, List<Expression> innerKeys, Func<Expression, Expression> use)
    {
        // A key that throws is thrown where the lambda comes to the subquery, which it may never do.
        var checks = new List<Expression>();
        var outerColumns = new List<KeyColumn>();
        var innerColumns = new List<KeyColumn>();
        for (int i = 0; i < outerKeys.Count; i++)
        {
            Expression key = translator.Decompose(rows, outerKeys[i], isConditional: true);
            if (Effects.MayThrow(key))
            {
                rows.Prepare(ref key);
                Column attempt = rows.ColumnOf(Combine.Guarded(key), name: "key");
                checks.Add(attempt.Member(nameof(GuardedState<>.Checked)));
                key = attempt.Member(nameof(GuardedState<>.State));
            }

            (KeyColumn[][] columns, _) = KeyBinder.Equality([rows, inner], [key, innerKeys[i]], null);
            outerColumns.AddRange(columns[0]);
            innerColumns.AddRange(columns[1]);
        }

        rows.ExpectReordering();
        return use(Combine.Lookup(rows, outerColumns, inner, innerColumns, checks));
    }
}
