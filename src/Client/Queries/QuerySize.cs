using System.Diagnostics.CodeAnalysis;
using System.Linq.Expressions;
using DryadNet.Operators;

namespace DryadNet.Queries;

/// <summary>
/// Refuses a query that is too large to plan in good time. It runs before anything else walks the tree, keeps its own stack, and stops at
/// the first limit that is passed, so no query can make it slow. A query that is used twice counts once.
/// </summary>
internal sealed class QuerySize : ExpressionVisitor
{
    public const int MostOperators = 10_000;
    public const int MostNodes = 200_000;
    public const int MostDepth = 10_000;
    public const int MostNestedQueries = 200;

    private const string UseACollection = "Put the values in a collection and call Contains on it, or move the logic into a method.";
    private const string CutTheChain = "If a loop builds it, call Materialize every few rounds.";

    private readonly Stack<Place> _pending = new();
    private readonly HashSet<Expression> _queries = new(ReferenceEqualityComparer.Instance);
    private Place _parent;
    private int _operators;
    private int _nodes;

    private QuerySize() { }

    /// <summary>Checks the queries of one job together.</summary>
    /// <exception cref="DryadPlanException">They pass a limit.</exception>
    public static void Check(params IEnumerable<Expression> queries)
    {
        var size = new QuerySize();
        foreach (Expression query in queries)
        {
            size._pending.Push(new Place(query, Depth: 0, Nesting: 0));
        }

        while (size._pending.TryPop(out Place place))
        {
            size.Count(place);
        }
    }

    /// <summary>The base class calls this for each child of the node that it is given.</summary>
    [return: NotNullIfNotNull(nameof(node))]
    public override Expression? Visit(Expression? node)
    {
        Push(node);
        return node;
    }

    protected override MemberBinding VisitMemberBinding(MemberBinding node)
    {
        Push(node);
        return node;
    }

    // Another provider's node, whose children need not be visitable.
    protected override Expression VisitExtension(Expression node) => node.CanReduce ? base.VisitExtension(node) : node;

    private static void Require(int count, int limit, string what, string remedy)
    {
        if (count > limit)
        {
            throw new DryadPlanException(
                FormattableString.Invariant($"The query is too large: it has more than {limit:N0} {what}. {remedy}")
            );
        }
    }

    private void Push(object? node)
    {
        if (node is not null)
        {
            Require(++_nodes, MostNodes, "expression nodes", $"{UseACollection} {CutTheChain}");

            // The chain of operators itself has no depth; what hangs off it does.
            bool isInChain = _parent.Depth == 0 && node is Expression input && IsQuery(input);
            _pending.Push(new Place(node, isInChain ? 0 : _parent.Depth + 1, _parent.Nesting));
        }
    }

    private static bool IsQuery(Expression node) => node is QueryRoot || QueryNodes.IsOperator(node);

    private void Count(Place place)
    {
        Require(place.Depth, MostDepth, "levels of nested expressions in one lambda", UseACollection);
        Require(place.Nesting, MostNestedQueries, "levels of queries that use another query in a lambda", CutTheChain);
        _parent = place;
        if (place.Node is not Expression node)
        {
            base.VisitMemberBinding((MemberBinding)place.Node);
        }
        else if (
            QueryNodes.CapturedQuery(node) is { Expression: not ConstantExpression } captured
            && WrappedProvider.Of(captured) is not null
        )
        {
            _pending.Push(new Place(captured.Expression, 0, place.Nesting + (place.Depth > 1 ? 1 : 0)));
        }
        else if (!QueryNodes.IsOperator(node) || place.Depth > 0 || _queries.Add(node))
        {
            Require(QueryNodes.IsOperator(node) ? ++_operators : 0, MostOperators, "operators", CutTheChain);
            base.Visit(node);
        }
    }

    /// <param name="Node">An expression or a member's binding.</param>
    /// <param name="Depth">How far it is from the chain of operators.</param>
    /// <param name="Nesting">Through how many lambdas its query was captured.</param>
    private readonly record struct Place(object Node, int Depth, int Nesting);
}
