namespace DryadNet.Planner.Rules;

/// <summary>
/// Counts a group's distinct values by grouping twice, so that no group is held whole and one large group is shared among all cores.
/// <code>
/// query:   clicks.GroupBy(c => c.Site).Select(g => new { Users = g.Select(c => c.User).Distinct().Count(), Spent = g.Sum(c => c.Price) })
/// before:  aggregate [distinct count of User, sum] by Site
/// after:   aggregate [count, merged sum] by Site (aggregate [sum] by Site, User)
/// </code>
/// For several such counts each row is taken once for each, with only that count's value. The other aggregates must be ones that can be
/// merged in any order. Otherwise the values are collected.
/// </summary>
internal static class CountDistinctValues
{
    public static PlanGraph Apply(PlanGraph graph)
    {
        static bool Counts(PlanNode node) => node is AggregateNode group && group.Aggregations.Any(DistinctCount.Is);
        if (!graph.Nodes.Exists(Counts))
        {
            return graph;
        }

        var demand = new Demand(graph);
        return graph.Rewrite((node, old) => Counts(node) ? Count((AggregateNode)node, (AggregateNode)old, demand) : node);
    }

    private static PlanNode Count(AggregateNode group, AggregateNode old, Demand demand)
    {
        Aggregation[] counts = [.. group.Aggregations.Where(DistinctCount.Is)],
            others = [.. group.Aggregations.Where(aggregation => !DistinctCount.Is(aggregation))];

        // The second grouping can find a group's first row only by positions, and those that nothing read have been pruned.
        bool hasPositions = !old.Positions.Except(old.Reads(demand)).Any();
        if (!others.All(CanBeMerged) || (!hasPositions && old.ObservesOrder(demand)))
        {
            return Collect(group);
        }

        group = hasPositions ? group : group with { Positions = [], IsInOrder = true };
        (PlanNode input, List<KeyColumn> keys) = (group.Input, [.. group.Keys]);
        Column? turn = counts.Length > 1 ? Expression.Parameter(typeof(int), "turn") : null;
        Expression? IsTurnOf(int count) => turn is null ? null : Expression.Equal(turn, Expression.Constant(count));
        if (turn is not null)
        {
            input = new UnnestNode(input, turn, CapturedValue.Of(Enumerable.Range(0, counts.Length).ToArray(), "its distinct counts"))
            {
                Origin = counts[0].Origin,
            };
            keys.Add(new KeyColumn(turn));
        }

        foreach ((int i, Aggregation count) in counts.Index())
        {
            Expression value = count.Add.Arguments[0];
            value = TextIntrinsics.IsDecode(value, out Expression? text) && !TextIntrinsics.IsSlice(value) ? text : value;
            value = IsTurnOf(i) is { } isTurn ? Expression.Condition(isTurn, value, Expression.Default(value.Type)) : value;
            Column column = value as Column ?? Expression.Parameter(value.Type, "value");
            input = column == value ? input : new ComputeNode(input, column, value) { Origin = count.Origin };
            keys.Add(new KeyColumn(column));
        }

        Aggregation[] parts = [.. others.Select(aggregation => Part(aggregation, IsTurnOf(0), input))];
        return group with
        {
            Input = group with { Input = input, Keys = keys, Aggregations = parts },
            Aggregations =
            [
                .. counts.Select((count, i) => count with { Add = new Update(nameof(CountState.Add), [], IsTurnOf(i)) }),
                .. others.Zip(parts, Merging),
            ],
            IsInOrder = group.Positions.Count == 0,
        };
    }

    private static bool CanBeMerged(Aggregation aggregation) =>
        aggregation is { IsCommutative: true, IsGuarded: false, Collects: false, DecidedAfter: null, Merge: not null }
        && !aggregation.Expressions.Concat(aggregation.Merge.Expressions).Any(value => value.FreeColumns().Contains(aggregation.Self));

    private static Aggregation Part(Aggregation aggregation, Expression? isFirstTurn, PlanNode input)
    {
        Column state = Expression.Parameter(aggregation.State.Type, aggregation.State.Name);
        return aggregation with
        {
            Self = state,
            State = state,
            Steps = isFirstTurn is null ? aggregation.Steps : [new FilterNode(input, isFirstTurn), .. aggregation.Steps],
        };
    }

    private static Aggregation Merging(Aggregation aggregation, Aggregation part) =>
        aggregation with
        {
            Steps = [],
            Add = new Update(
                aggregation.Merge!.Method,
                [.. aggregation.Merge.Arguments.Select(argument => argument.Replace(aggregation.Other, part.State))],
                aggregation.Merge.Condition?.Replace(aggregation.Other, part.State)
            ),
        };

    private static PlanNode Collect(AggregateNode group)
    {
        Aggregation[] counts = [.. group.Aggregations.Where(DistinctCount.Is)];
        Aggregation[] collections = Array.ConvertAll(
            counts,
            count => GroupShape.Collecting(count.Add.Arguments[0], "values") with { IsCommutative = true, Origin = count.Origin }
        );
        PlanNode node = group with { Aggregations = [.. group.Aggregations.Where(each => !DistinctCount.Is(each)), .. collections] };
        foreach ((Aggregation count, Aggregation values) in counts.Zip(collections))
        {
            node = new ComputeNode(node, count.State, DistinctCount.Of(values.State.Member(nameof(CollectState<>.Elements))))
            {
                Origin = count.Origin,
            };
        }

        return node;
    }
}
