using System.Diagnostics.CodeAnalysis;
using System.Linq.Expressions;
using System.Reflection;
using DryadNet.Operators;
using DryadNet.Planner.Compilation;
using DryadNet.Planner.Expressions;
using DryadNet.Planner.Translation;

namespace DryadNet.Queries;

/// <summary>
/// Leaves only what the planner and the debug context know. Wrapped queries are unwrapped, queries of other providers become collections,
/// newer joins become older ones and calls of Named are taken out, also in the queries that lambdas use. A node that needs none of that
/// stays the same object.
/// </summary>
internal sealed class QueryNormalizer(IDryadProvider owner) : TreeVisitor
{
    private readonly Dictionary<Expression, Expression> _done = new(ReferenceEqualityComparer.Instance);
    private readonly Dictionary<Expression, QueryRoot> _collections = new(ReferenceEqualityComparer.Instance);

    /// <summary>The outermost lambda around the node that is being visited.</summary>
    private Expression? _lambda;

    /// <summary>How many chains of operators are being visited: 1 in the query's own, 2 in the other input of its join, and so on.</summary>
    private int _depth;
    private (string Text, int Depth)? _name;

    public bool HasEmittedTypes { get; private set; }

    /// <summary>The name of the query that was normalized last. One in its own chain beats one in another input or in a subquery.</summary>
    public string? TakeName()
    {
        (string? name, _name) = (_name?.Text, null);
        return name;
    }

    public Expression Normalize(Expression query)
    {
        // It is noted first, since a lambda may capture its own query.
        if (_done.TryAdd(query, query))
        {
            (Expression? outer, _lambda) = (_lambda, null);
            _done[query] = Chain(query, typeof(object));
            _lambda = outer;
        }

        return _done[query];
    }

    [return: NotNullIfNotNull(nameof(node))]
    public override Expression? Visit(Expression? node) => node is null ? null : Visit(node, node.Type);

    protected override Expression VisitLambda<T>(Expression<T> node)
    {
        Expression? outer = _lambda;
        _lambda ??= node;
        Expression body = Visit(node.Body, node.ReturnType);
        _lambda = outer;
        return node.Update(body, node.Parameters);
    }

    protected override Expression VisitUnary(UnaryExpression node) =>
        node is { NodeType: ExpressionType.Convert, Method: null, Type.IsInterface: true }
            ? node.Update(Visit(node.Operand, node.Type))
            : base.VisitUnary(node);

    protected override Expression VisitMethodCall(MethodCallExpression node) => node.Update(Visit(node.Object), Arguments(node, from: 0));

    protected override Expression VisitExtension(Expression node) => node is not QueryRoot && node.CanReduce ? Visit(node.Reduce()) : node;

    private static bool IsQuery(Expression node) => node.Type.IsAssignableTo(typeof(IQueryable));

    /// <param name="node">Any node.</param>
    /// <param name="wanted">The type that its place takes.</param>
    private Expression Visit(Expression node, Type wanted)
    {
        HasEmittedTypes |= AnonymousTwins.AreIn(node.Type);
        return _lambda is null && (IsQuery(node) || IsLink(node)) && node is not ParameterExpression ? Normalize(node)
            : IsQuery(node) || IsLink(node) || QueryNodes.CapturedQuery(node) is not null ? Chain(node, wanted)
            : base.Visit(node);
    }

    private IEnumerable<Expression> Arguments(MethodCallExpression call, int from)
    {
        ParameterInfo[] parameters = call.Method.GetParameters();
        return [.. call.Arguments.Skip(from).Select((argument, i) => Visit(argument, parameters[from + i].ParameterType))];
    }

    /// <summary>Whether it applies an operator to a query. Outside a lambda, that may be one of another provider's own.</summary>
    private bool IsLink(Expression node) =>
        node is MethodCallExpression { Object: null, Arguments: [var source, ..] }
        && (QueryNodes.IsOperator(node) || (_lambda is null && IsQuery(source)));

    /// <summary>A source and the operators on it, without recursion.</summary>
    private Expression Chain(Expression query, Type wanted)
    {
        System.Runtime.CompilerServices.RuntimeHelpers.EnsureSufficientExecutionStack();
        _depth++;
        var links = new Stack<MethodCallExpression>();
        Expression source = query;
        for (; IsLink(source) && (source == query || _lambda is not null || !_done.ContainsKey(source)); source = links.Peek().Arguments[0])
        {
            links.Push((MethodCallExpression)source);
        }

        Expression result = IsLink(source) ? _done[source] : Source(source, links, wanted);
        while (links.TryPop(out MethodCallExpression? link))
        {
            HasEmittedTypes |= AnonymousTwins.AreIn(link.Type);
            if (QueryNames.IsNamed(link))
            {
                NoteName(link.Arguments[1]);
            }
            else
            {
                result = Rewrite(link.Update(null, [result, .. Arguments(link, from: 1)]));
            }

            if (_lambda is null)
            {
                _done[link] = result;
            }
        }

        _depth--;
        return result;
    }

    private Expression Rewrite(MethodCallExpression call)
    {
        if (call.Method.DeclaringType != typeof(Queryable))
        {
            return call;
        }

        _ = OperatorTable.Of(call.Method);
        Expression result = NewerJoins.Rewrite(call, AsQuery);
        return result == call && _lambda is null ? SkippedSelectors.Rewrite(call) : result;
    }

    /// <summary>Inside a lambda Named is never called, so its argument is unchecked, and may even depend on the element.</summary>
    private void NoteName(Expression name)
    {
        if (!(_name?.Depth < _depth) && IsKnownNow(name) && CapturedValue.Evaluate(name) is string text && QueryNames.IsValid(text))
        {
            _name = (text, _depth);
        }
    }

    /// <summary>The start of a chain, with those of its links that another provider runs.</summary>
    private Expression Source(Expression source, Stack<MethodCallExpression> links, Type wanted)
    {
        HasEmittedTypes |= AnonymousTwins.AreIn(source.Type);
        if (source is not QueryRoot && source is { NodeType: ExpressionType.Extension, CanReduce: false })
        {
            return Foreign(source, ForeignQuery.ProviderOf(source), links, wanted);
        }

        IQueryable? query = QueryNodes.CapturedQuery(source);
        if (query is null && MakesQuery(source))
        {
            object? value = CapturedValue.Evaluate(source);
            (query, source) = (value as IQueryable, QueryNodes.Holding(value, source.Type));
        }

        if (query is null || query.Provider is EnumerableQuery)
        {
            return base.Visit(source);
        }

        if (ForeignQuery.Is(query))
        {
            return Foreign(_lambda is null ? query.Expression : source, query.Provider, links, wanted);
        }

        Expression normal = Normalize(WrappedProvider.ExpressionOf(query));
        return _lambda is not null && query.Provider is IDryadProvider && normal == query.Expression
            ? source
            : InPlaceOf(source, normal, links, wanted);
    }

    private Expression Foreign(Expression source, IQueryProvider provider, Stack<MethodCallExpression> links, Type wanted)
    {
        while (links.TryPeek(out MethodCallExpression? link) && link.Method.DeclaringType != typeof(DryadQueryable) && IsKnownNow(link))
        {
            source = links.Pop();
            if (!IsQuery(source))
            {
                return QueryNodes.Holding(_lambda is null ? provider.Execute(source) : CapturedValue.Evaluate(source), source.Type);
            }
        }

        IQueryable query = _lambda is null ? provider.CreateQuery(source) : (IQueryable)CapturedValue.Evaluate(source)!;
        if (_lambda is not null)
        {
            ForeignQuery.RefuseNavigation(query, links);
        }

        return InPlaceOf(source, Collection(query.Expression, query, query.ElementType), links, wanted);
    }

    /// <summary>A query where a source stood, unless its place needs the source's own class.</summary>
    private Expression InPlaceOf(Expression source, Expression query, Stack<MethodCallExpression> links, Type wanted)
    {
        if (_lambda is null)
        {
            return query;
        }

        wanted = links.TryPeek(out MethodCallExpression? link) ? link.Method.GetParameters()[0].ParameterType : wanted;
        IQueryable value = owner.CreateQuery(query);
        return wanted.IsAssignableFrom(query.Type)
            ? QueryNodes.Holding(
                value,
                source.Type.IsInstanceOfType(value) ? source.Type : query.Type,
                (source as MemberExpression)?.Member.Name ?? "query"
            )
            : source;
    }

    private Expression AsQuery(Expression sequence, Type element) =>
        IsQuery(sequence) ? sequence
        : _lambda is null && sequence is ConstantExpression { Value: System.Collections.IEnumerable items }
            ? Collection(sequence, items, element)
        : Expression.Call(typeof(Queryable), nameof(Queryable.AsQueryable), [element], sequence);

    private QueryRoot Collection(Expression key, System.Collections.IEnumerable items, Type element) =>
        _collections.TryGetValue(key, out QueryRoot? root)
            ? root
            : _collections[key] = new QueryRoot(owner, new CollectionSource(items, null), element);

    /// <summary>Whether code of the user's gives a query without looking at an element. A context's own sources need nothing done.</summary>
    private bool MakesQuery(Expression node) =>
        node is MemberExpression or MethodCallExpression or InvocationExpression or IndexExpression or BinaryExpression
        && IsQuery(node)
        && (node as MethodCallExpression)?.Method.DeclaringType != typeof(DryadContext)
        && IsKnownNow(node);

    /// <summary>A lambda that passes a variable by reference may change it for each element.</summary>
    private bool IsKnownNow(Expression node) =>
        !node.Contains(part => part is QueryRoot)
        && (_lambda is null || (node.FreeColumns().Count == 0 && !_lambda.Contains(part => part.ByReference().Any())));
}
