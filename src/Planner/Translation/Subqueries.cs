using System.Reflection;

namespace DryadNet.Planner.Translation;

/// <summary>
/// Makes the queries inside a lambda part of the job. The part of one that no element has a say in runs once. If an equality ties it to the
/// element, it is grouped by that key and joined; otherwise it is one group that every row sees. Either way the rest of the query becomes
/// LINQ to Objects on a group, from which <see cref="GroupAggregates"/> takes what it can.
/// </summary>
internal sealed partial class Subqueries(Translator translator, Relation rows) : TreeVisitor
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

    protected override Expression VisitBlock(BlockExpression node)
    {
        _lambdaParameters.UnionWith(node.Variables);
        return base.VisitBlock(node);
    }

    protected override CatchBlock VisitCatchBlock(CatchBlock node)
    {
        _lambdaParameters.UnionWith(node.Variable is null ? [] : [node.Variable]);
        return base.VisitCatchBlock(node);
    }

    protected override Expression VisitMethodCall(MethodCallExpression node)
    {
        bool overQuery =
            node.Method.DeclaringType == typeof(Queryable)
            && RootOf(node) is var root
            && (root is QueryReference || GroupShape.Within(root) is not null || InMemoryQueries.SequenceOf(root) is not null);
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
        value is MethodCallExpression call && call.Method.IsOperator() && typeof(IQueryable).IsAssignableFrom(call.Type);

    private static bool IsCorrelated(Expression value) => value.FreeColumns().Count > 0 || value.Contains(node => node is GroupShape);

    private static Expression RootOf(Expression value) =>
        value.WithoutUpcasts() is MethodCallExpression { Arguments: [var source, ..] } call
        && call.Method.IsOperator()
        && InMemoryQueries.SequenceOf(call) is null
            ? RootOf(source)
            : value.WithoutUpcasts();

    private static bool IsThenBy(MethodCallExpression call) =>
        call.Method.DeclaringType == typeof(Queryable) && call.Method.Name is "ThenBy" or "ThenByDescending";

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
            && ChangedParameters.Localize(where.Arguments[1].AsLambda()!) is { Parameters: [var own] } earlier
            && own.Type == item.Type
            && Equalities
                .Conjuncts(earlier.Body)
                .All(condition => Equalities.Sides(condition) is null || !IsCorrelated(Expression.Lambda(condition, own)))
        )
        {
            Expression both = Expression.AndAlso(earlier.Body.Replace(own, item), later.Body);
            call = call.Update(null, [where.Arguments[0], Expression.Quote(Expression.Lambda(both, item)), .. call.Arguments.Skip(2)]);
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
        && call.Arguments is [_, var predicate, ..]
        && predicate.AsLambda()?.ReturnType == typeof(bool);

    /// <summary>The query as LINQ to Objects on a group.</summary>
    private Expression Rewrite(Expression query)
    {
        query = (InMemoryQueries.SequenceOf(query) ?? query).WithoutUpcasts();
        if (query is not MethodCallExpression call || IsIndependent(call))
        {
            return IsIndependent(query) ? Broadcast(Open(query)) : Visit(query);
        }

        if (call.Method.Name == nameof(Queryable.AsQueryable) || !call.Method.IsOperator())
        {
            return call.Method.IsOperator() ? Rewrite(call.Arguments[0]) : Visit(call);
        }

        if (call.Method.DeclaringType != typeof(Queryable))
        {
            return base.VisitMethodCall(call);
        }

        return TryExists(call) ?? TryJoin(WithEarlierConditions(call)) ?? AsEnumerableCall(call);
    }

    private MethodCallExpression AsEnumerableCall(MethodCallExpression call)
    {
        MethodInfo method = EnumerableMethods.For(call.Method);
        ParameterInfo[] parameters = method.GetParameters();
        return Expression.Call(
            method,
            call.Arguments.Select(
                (argument, i) =>
                    (
                        i == 0 && IsThenBy(call) ? AsEnumerableCall(SortOf(argument))
                        : i == 0 || typeof(IQueryable).IsAssignableFrom(argument.Type) ? Rewrite(argument)
                        : typeof(LambdaExpression).IsAssignableFrom(argument.Type)
                            ? Visit(
                                argument.AsLambda()
                                    ?? (Expression)Expression.Call(argument, argument.Type.GetMethod(nameof(Expression<>.Compile), [])!)
                            )
                        : Visit(argument)
                    ).As(parameters[i].ParameterType)
            )
        );
    }

    /// <summary>The sort that a ThenBy refines. It cannot run beforehand even if it is independent, since its ties would be lost.</summary>
    private MethodCallExpression SortOf(Expression source) =>
        source.WithoutUpcasts() switch
        {
            QueryReference { Query: MethodCallExpression } named => SortOf(translator.Unfold(named)),
            MethodCallExpression { Type.Name: "IOrderedQueryable`1" } sort when sort.Method.DeclaringType == typeof(Queryable) => sort,
            _ => throw new DryadPlanException($"In {rows.Origin}, ThenBy must come directly after OrderBy or another ThenBy."),
        };

    /// <summary>The rows of an independent query, of which LINQ may read only some, or none.</summary>
    private Relation Open(Expression query)
    {
        Relation inner = translator.Translate(query, isStopped: true).Fork(rows.Origin);
        inner.MayStop = true;
        return inner;
    }

    private GroupShape Broadcast(Relation side)
    {
        PlanNode? caught = side.CatchIfMayFail();
        return Combine.Broadcast(rows, side).Guard([], caught is null ? null : rows.EndingOf(caught));
    }
}
