namespace DryadNet.Planner.Rules;

/// <summary>
/// Has a join by inequalities find its pairs in a sorted index of one side, in place of trying them all.
/// <code>
/// from v in visits from b in blocks where b.First &lt;= v.Address &amp;&amp; v.Address &lt;= b.Last select new { v.Page, b.City }
///
/// filter                     filter
///   join on []         =>      join on [position] with blocks
///     visits                     unnest the positions of the blocks that may hold Address
///     blocks                       visits, with [position, First, Last] of all blocks attached
/// </code>
/// The index holds only positions and what the bounds read, so the other columns come from a second join. The filter stays, and decides.
/// </summary>
internal static class IndexRangeJoins
{
    private const double FewRowsForEachKey = 16;
    private const int MostConditions = 32;
    private const int LargestCondition = 200;

    public static PlanGraph Apply(PlanGraph graph, CardinalityEstimator estimator)
    {
        if (!graph.Nodes.Exists(node => node is JoinNode { Kind: JoinKind.Inner }))
        {
            return graph;
        }

        // What a node's rows must meet further up, as long as one that does not would have done nothing on its way there.
        Dictionary<PlanNode, Expression[]> above = PlanGraph.NewMap<Expression[]>();
        foreach (RowNode row in Enumerable.Reverse(graph.Nodes).OfType<RowNode>().Where(row => !graph.IsShared(row.Input)))
        {
            above[row.Input] =
            [
                .. Passed(row, above.GetValueOrDefault(row, [])).TakeWhile(Effects.IsPure).Where(IsSmall).Take(MostConditions),
            ];
        }

        return graph.Rewrite(
            (node, old) =>
                node is JoinNode { Kind: JoinKind.Inner } join && !KeysSuffice(((JoinNode)old).Right, estimator)
                    ? Index(join, [.. ConditionsOf(join.Residual), .. above.GetValueOrDefault(old, [])]) ?? node
                    : node
        );
    }

    /// <summary>
    /// Whether the equalities leave too few pairs to be worth an index and a second join. Without statistics, a key is taken to do so if
    /// the user has partitioned the side by it, which the second join would undo.
    /// </summary>
    private static bool KeysSuffice(JoinSide side, CardinalityEstimator estimator) =>
        estimator.RowsForEachKey(side) is double rows
            ? rows <= FewRowsForEachKey
            : CardinalityEstimator.PartitionKeyOf(side.Input) is { } column && side.Keys.Any(key => key.Column == column);

    private static IEnumerable<Expression> ConditionsOf(Expression? test) =>
        test is null ? [] : Equalities.Conjuncts(Predicates.IsPassingOnFailure(test) ? ((TryExpression)test).Body : test);

    private static IEnumerable<Expression> Passed(RowNode row, Expression[] conditions) =>
        row switch
        {
            FilterNode { Skips: null } filter => ConditionsOf(filter.Condition).Concat(conditions),
            ComputeNode compute when conditions.Length > 0 && Effects.IsPure(compute.Value) => conditions.Select(condition =>
                condition.Replace(compute.Column, compute.Value)
            ),
            _ => [],
        };

    private static bool IsSmall(Expression condition)
    {
        int size = 0;
        return !condition.Contains(_ => ++size > LargestCondition);
    }

    private static JoinNode? Index(JoinNode join, Expression[] conditions)
    {
        // A text may not be kept in an index, nor read by a lambda.
        Expression[] usable =
        [
            .. conditions
                .Where(condition => !condition.Contains(part => part.Type == typeof(Utf8Text) || part is StageValue))
                .Where(condition => condition.FreeColumns().Any(column => join.Left.SourceOf(column) is not null)),
        ];
        Binding[] held = [.. join.Right.Bindings!.Where(binding => usable.Any(condition => condition.FreeColumns().Contains(binding.To)))];
        if (held.Length == 0)
        {
            return null;
        }

        Column position = Expression.Parameter(typeof(long), "position");
        Expression entry = Trees.Tuple([position, .. held.Select(binding => binding.From)]);
        Column item = Expression.Parameter(entry.Type, "entry");
        Expression OnEntry(Expression condition) =>
            condition.Replace(node =>
                Array.FindIndex(held, binding => binding.To == node) is >= 0 and var i ? Trees.Item(item, i + 1, held.Length + 1) : null
            );

        // With keys, one inequality leaves about half of the pairs, which is not worth an index.
        if (RangeBounds.Of([.. usable.Select(OnEntry)], item) is not { } bounds || (join.Left.Keys.Count > 0 && !bounds.IsClosed))
        {
            return null;
        }

        var placed = new PositionNode(join.Right.Input, position) { Origin = join.Origin };
        Aggregation collect = GroupShape.Collecting(entry, "index") with { Origin = join.Origin };
        var index = new AggregateNode(placed, join.Right.Keys, [collect]) { Origin = join.Origin };
        Column state = Expression.Parameter(collect.State.Type, "index"),
            found = Expression.Parameter(item.Type, "entry"),
            match = Expression.Parameter(typeof(long), "position");
        Binding[] indexes = [new(state, collect.State)];
        IReadOnlyList<Binding> left = join.Left.Bindings!;
        PlanNode rows;
        Expression elements = state.Member(nameof(CollectState<>.Elements)),
            search = bounds.Search(nameof(RangeQuery<,,>.Find), elements, elements, Expression.Constant(false));
        if (join.Left.Keys.Count == 0)
        {
            rows = new AttachNode(join.Left.Input, index, indexes) { Origin = join.Origin };
            search = search.Replace(node => node is Column column ? join.Left.SourceOf(column) : null);
        }
        else
        {
            rows = new JoinNode(join.Left, new JoinSide(index, join.Right.Keys, indexes), JoinKind.Inner) { Origin = join.Origin };
            left = [.. left.Select(binding => new Binding(binding.To, binding.To))];
        }

        rows = new UnnestNode(rows, found, search) { Origin = join.Origin };
        rows = new ComputeNode(rows, match, found.Member("Item1")) { Origin = join.Origin };
        return join with
        {
            Left = new JoinSide(rows, [new KeyColumn(match)], left),
            Right = new JoinSide(placed, [new KeyColumn(position)], join.Right.Bindings),
        };
    }
}
