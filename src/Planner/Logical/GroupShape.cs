namespace DryadNet.Planner.Logical;

/// <summary>
/// A group, as part of a shape. Lambdas ask it for aggregates, which it adds to the node that made it; its elements are collected only
/// if something needs them as a sequence.
/// </summary>
internal sealed class GroupShape : GroupLeaf
{
    private const string WholeGroup = "group";

    /// <summary>Each collection may take a third of its operator's memory.</summary>
    private const int MostProjections = 2;

    private readonly List<Aggregation> _aggregations;
    private readonly Dictionary<TreeKey, Column> _states;
    private readonly Func<Column, Column> _rename;

    /// <summary>Groups a relation, whose shape becomes the group.</summary>
    /// <param name="rows">The rows, with the group's elements as their shape.</param>
    /// <param name="keys">The key's columns.</param>
    /// <param name="key">The key's shape, or null for a group that is a plain sequence.</param>
    public GroupShape(Relation rows, IReadOnlyList<KeyColumn> keys, Expression? key)
        : this(key, rows.Shape, [], [], column => column)
    {
        rows.Add(new AggregateNode(rows.Node, keys, _aggregations));
        Positions = rows.Node is AggregateNode { IsInOrder: false } unordered ? unordered.Positions : [];
        (rows.Shape, Node, KeyColumns) = (this, rows.Node, [.. keys.Where(each => each.EqualMeansIdentical).Select(each => each.Column)]);
    }

    private GroupShape(
        Expression? key,
        Expression element,
        List<Aggregation> aggregations,
        Dictionary<TreeKey, Column> states,
        Func<Column, Column> rename
    )
        : base(key, element.Type) => (Element, _aggregations, _states, _rename) = (element, aggregations, states, rename);

    /// <summary>The shape of an element, over the columns before grouping.</summary>
    public Expression Element { get; }

    /// <summary>The node that made it, unless its columns have been renamed since.</summary>
    public PlanNode? Node { get; }

    /// <summary>The columns that are the same before and after grouping.</summary>
    public IReadOnlyList<Column> KeyColumns { get; } = [];

    /// <summary>The columns before grouping that give the order of the elements, if they do not come in it.</summary>
    public IReadOnlyList<Column> Positions { get; private init; } = [];

    /// <summary>What must be evaluated, for what it may throw, whenever the group is used.</summary>
    private IReadOnlyList<Expression> Checks { get; init; } = [];

    /// <summary>The <see cref="Vertex.Ending"/> that follows its elements, if they may have broken off.</summary>
    private Column? Ending { get; init; }

    /// <summary>The aggregation that keeps a value of every row.</summary>
    public static Aggregation Collecting(Expression value, string name) =>
        new(
            Parameter(typeof(CollectState<>).MakeGenericType(value.Type), name),
            new Update(nameof(CollectState<>.Add), [value, StageValue.Groups])
        )
        {
            Collects = true,
        };

    /// <summary>A frame of a window, whose aggregates are added to a list.</summary>
    public static GroupShape Of(Expression element, List<Aggregation> aggregations) =>
        new(null, element, aggregations, [], column => column);

    public static GroupShape? Within(Expression value) => Behind(value) as GroupShape;

    public override GroupShape Rebase(Func<Column, Column> map) =>
        new(Key is null ? null : Shapes.Rebase(Key, map), Element, _aggregations, _states, column => map(_rename(column)))
        {
            Checks = [.. Checks.Select(check => Shapes.Rebase(check, map))],
            Ending = Ending is null ? null : map(Ending),
            Positions = Positions,
        };

    public GroupShape Guard(IReadOnlyList<Expression> checks, Column? ending) =>
        new(Key, Element, _aggregations, _states, _rename)
        {
            Checks = checks,
            Ending = ending,
            Positions = Positions,
        };

    /// <summary>The state of an aggregation over this group. The same pure aggregation is computed once.</summary>
    /// <param name="aggregation">What is computed.</param>
    /// <param name="isSequence">Whether it is the elements, whose reader meets a failure at their end.</param>
    public Expression StateOf(Aggregation aggregation, bool isSequence = false)
    {
        Column state = aggregation.State;
        if ((aggregation.Collects || aggregation.Expressions.All(Effects.IsPure)) && aggregation.Steps.Count == 0)
        {
            bool isWhole = aggregation.Collects && state.Name == WholeGroup;
            var code = new TreeKey(
                [
                    state.Type,
                    aggregation.IsCommutative,
                    aggregation.DecidedAfter,
                    aggregation.Add.Method,
                    .. isWhole ? [] : aggregation.Add.Expressions,
                ]
            );
            state = _states.TryAdd(code, state) ? state : _states[code];
        }

        if (state == aggregation.State)
        {
            _aggregations.Add(aggregation);
        }

        Expression result = aggregation.IsGuarded ? _rename(state).Member(nameof(GuardedState<>.Checked)) : _rename(state);
        if (Ending is not null && !isSequence)
        {
            Expression isDecided = aggregation.DecidedAfter is int rows ? result.Member(rows == 1 ? "Has" : "HasMore") : Constant(false);
            result = Block(Call(Ending, nameof(Vertex.Ending.ThrowUnless), null, isDecided), result);
        }

        return Checks.Count == 0 ? result : Block([.. Checks, result]);
    }

    public override Expression Collect()
    {
        Expression state = Collected(Shapes.Construct(Element), WholeGroup);
        return Key is not null ? Call(state, nameof(CollectState<>.With), [Key.Type], Shapes.Construct(Key))
            : Ending is null ? state.Member(nameof(CollectState<>.Elements))
            : Call(Ending, nameof(Vertex.Ending.After), [Element.Type], state.Member(nameof(CollectState<>.Elements)));
    }

    /// <summary>A value of each element, collected without the elements, or null if the group should not collect any more.</summary>
    public Expression? CollectOnly(Expression value) =>
        Ending is null && _aggregations.Count(aggregation => aggregation.Collects) < MostProjections
            ? Collected(value, "values").Member(nameof(CollectState<>.Elements))
            : null;

    /// <summary>The <see cref="CountState"/> of a value's distinct values, or null if the elements may have broken off.</summary>
    public Expression? CountDistinct(Expression value, string origin) =>
        Ending is null ? StateOf(DistinctCount.For(value) with { Origin = origin }) : null;

    public override string ToString() => "group";

    private Expression Collected(Expression value, string name) => StateOf(Collecting(value, name), isSequence: true);
}
