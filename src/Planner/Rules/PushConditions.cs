using System.Runtime.CompilerServices;

namespace DryadNet.Planner.Rules;

/// <summary>
/// Moves conditions below joins, groupings, sorts and shuffles, and makes an equality between the sides of a join one of its keys. A
/// condition on the mark of a mark join makes that a semi or an anti join.
/// <code>
/// query:   from o in orders from c in customers where o.Customer == c.Id &amp;&amp; c.Nation == 7
/// before:  filter (orders join customers on nothing)
/// after:   orders join (filter customers) on Customer
/// </code>
/// <para>
/// Down there a condition meets rows that LINQ would never have shown it. So one that may throw goes down only as a copy that lets such
/// a row pass, and the original stays to throw for the rows that do arrive.
/// </para>
/// </summary>
internal sealed partial class PushConditions(PlanGraph graph)
{
    /// <summary>How far a condition looks for something to go below, after the last join. This keeps a long chain of them linear.</summary>
    private const int FarthestReach = 100;
    private const int LargestSubstitution = 200;

    private readonly NullChecks _nulls = new();
    private string _origin = "";
    private bool _isExact;

    /// <summary>Whether the condition has passed nothing that could have kept a row from it.</summary>
    private bool _isFirst;

    public static PlanGraph Apply(PlanGraph graph)
    {
        var rule = new PushConditions(graph);
        return graph.Rewrite((node, _) => node is FilterNode { Skips: null } filter ? rule.Push(filter) : node);
    }

    private static Expression Through(Expression condition, IEnumerable<Binding> bindings) =>
        condition.Replace(node => node is Column column ? bindings.FirstOrDefault(binding => binding.To == column)?.From : null);

    /// <summary>The equality of something of the left side with something of the right that a condition is, if any.</summary>
    private static Equality? Across(JoinNode join, Expression condition) =>
        Equalities.Sides(condition) switch
        {
            var (a, b, comparer) when join.Left.Has(a) && join.Right.Has(b) => new(a, b, comparer),
            var (a, b, comparer) when join.Left.Has(b) && join.Right.Has(a) => new(b, a, comparer),
            _ => null,
        };

    private PlanNode Push(FilterNode filter)
    {
        PlanNode input = filter.Input;
        var kept = new List<Expression>();
        foreach (Expression condition in Equalities.Conjuncts(filter.Condition))
        {
            (_origin, _isExact, _isFirst) = (filter.Origin, true, kept.Count == 0);
            PlanNode? below = condition.FreeColumns().Count == 0 ? null : Sink(input, condition, FarthestReach);
            input = below ?? input;
            if (below is null || !_isExact)
            {
                kept.Add(condition);
            }
        }

        return ReferenceEquals(input, filter.Input) ? filter
            : kept.Count == 0 ? input
            : filter with { Input = input, Condition = kept.Aggregate(Expression.AndAlso) };
    }

    /// <summary>The node with the condition somewhere below it, or null if that gains nothing.</summary>
    private PlanNode? Sink(PlanNode node, Expression condition, int reach)
    {
        RuntimeHelpers.EnsureSufficientExecutionStack();
        if (reach == 0 || graph.IsShared(node))
        {
            return null;
        }

        List<Column> columns = condition.FreeColumns();
        PlanNode? Over(PlanNode? input) => input is null ? null : node.WithInputs([input, .. node.Inputs.Skip(1)]);
        switch (node)
        {
            case ComputeNode compute when columns.Contains(compute.Column):
                int size = 0;
                Expression inlined = condition.Replace(compute.Column, compute.Value);
                return Effects.IsPure(compute.Value) && !inlined.Contains(_ => ++size > LargestSubstitution)
                    ? Over(Sink(compute.Input, inlined, reach - 1))
                    : null;
            case NumberNode or PrefixNode or EvaluateNode { Acts: true }:
            case RowNode row when row.Defines.Any(columns.Contains):
                return null;
            case UnnestNode unnest:
                _isFirst = false;
                return Over(Place(unnest.Input, condition, reach));
            case RowNode row:
                _isFirst &= row is not FilterNode;
                return Over(Sink(row.Input, condition, reach - 1));
            case SortNode or RepartitionNode { Shuffle: HashShuffle or RangeShuffle }:
            case AggregateNode aggregate
                when columns.All(column => aggregate.Keys.Any(key => key.Column == column && key.EqualMeansIdentical)):
                return Over(Place(node.Inputs[0], condition, reach));
            case ConcatNode concat when Effects.IsPure(condition) && concat.Parts.Count <= FarthestReach:
                return concat with
                {
                    Parts =
                    [
                        .. concat.Parts.Select(
                            (part, i) =>
                                Place(
                                    part,
                                    Through(condition, concat.Columns.Zip(concat.Sources[i], (to, from) => new Binding(to, from))),
                                    reach
                                )!
                        ),
                    ],
                };
            case JoinNode join:
                return Sink(join, condition);
            default:
                return null;
        }
    }

    private PlanNode? Sink(JoinNode join, Expression condition)
    {
        JoinSide? Filtered(JoinSide side)
        {
            _isFirst = false;
            return Place(side.Input, side.Below(condition), FarthestReach) is { } input ? side with { Input = input } : null;
        }

        // A row that is dropped below a full join would leave its partners behind as rows with none.
        if (join.Kind == JoinKind.Full)
        {
            return null;
        }

        if (join.Left.Has(condition))
        {
            return Filtered(join.Left) is { } left ? join with { Left = left } : null;
        }

        if (join.Kind != JoinKind.Inner)
        {
            return join.Kind != JoinKind.Mark ? null
                : condition == join.Mark ? join with { Kind = JoinKind.Semi }
                : condition is UnaryExpression { NodeType: ExpressionType.Not } not && not.Operand == join.Mark
                    ? join with
                    {
                        Kind = JoinKind.Anti,
                    }
                : null;
        }

        if (join.Right.Has(condition))
        {
            return Filtered(join.Right) is { } right ? join with { Right = right } : null;
        }

        return Across(join, condition) is { } equality ? WithKey(join, equality) : SinkDisjunction(join, condition);
    }

    private JoinNode? WithKey(JoinNode join, Equality equality)
    {
        // With no key yet and no condition before it, LINQ evaluates each side of the equality for every row, as a join does.
        bool seesEveryRow = _isFirst && join.Left.Keys.Count == 0;
        if (!seesEveryRow && !(Effects.IsPure(equality.Left) && Effects.IsPure(equality.Right)))
        {
            return null;
        }

        join = JoinKeys.Add(join, equality, _origin, (value, input) => !seesEveryRow && _nulls.MayThrow(value, input));
        _isExact &= join.FirmKeys is null && Equalities.KeysDecide(equality.Left.Type);
        return join;
    }

    /// <summary>The node's rows that meet the condition, which is applied as far down as it goes.</summary>
    private PlanNode? Place(PlanNode node, Expression condition, int reach)
    {
        if (Sink(node, condition, reach - 1) is { } below)
        {
            return below;
        }

        return Effects.IsPure(condition) ? Filter(node, condition) : null;
    }

    private FilterNode Filter(PlanNode node, Expression condition)
    {
        bool mayThrow = _nulls.MayThrow(condition, node);
        _isExact &= !mayThrow;
        return new FilterNode(node, mayThrow ? Predicates.PassingOnFailure(condition) : condition) { Origin = _origin };
    }
}
