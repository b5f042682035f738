namespace DryadNet.Planner.Rules;

/// <summary>
/// Counts a group's distinct values by grouping twice, so that no group is held whole and one large group is shared among all cores.
/// <code>
/// query:   clicks.GroupBy(c => c.Site).Select(g => new { Users = g.Select(c => c.User).Distinct().Count(), Spent = g.Sum(c => c.Price) })
/// before:  aggregate [distinct count of User, sum] by Site
/// after:   aggregate [count, merged sum] by Site (aggregate [sum] by Site, User)
/// </code>
/// That needs other aggregates that can be merged in any order. Otherwise, and for a second such count, the values are collected.
/// </summary>
internal static class CountDistinctValues
{
    public static PlanGraph Apply(PlanGraph graph) =>
        graph.Rewrite((node, _) => node is AggregateNode group && group.Aggregations.Any(DistinctCount.Is) ? Count(group) : node);

    private static PlanNode Count(AggregateNode group)
    {
        Aggregation distinct = group.Aggregations.First(DistinctCount.Is);
        Aggregation[] others = [.. group.Aggregations.Where(aggregation => !ReferenceEquals(aggregation, distinct))];
        if (!others.All(CanBeMerged))
        {
            return Collect(group);
        }

        Expression value = distinct.Add.Arguments[0];
        value = TextIntrinsics.IsDecode(value, out Expression? text) && !TextIntrinsics.IsSlice(value) ? text : value;
        Column column = value as Column ?? Expression.Parameter(value.Type, "value");
        PlanNode input = column == value ? group.Input : new ComputeNode(group.Input, column, value) { Origin = distinct.Origin };
        Aggregation[] parts = [.. others.Select(aggregation => Renamed(aggregation))];
        return group with
        {
            Input = group with { Input = input, Keys = [.. group.Keys, new KeyColumn(column)], Aggregations = parts },
            Aggregations = [distinct with { Add = new Update(nameof(CountState.Add), []) }, .. others.Zip(parts, Merging)],
            IsInOrder = group.Positions.Count == 0,
        };
    }

    private static bool CanBeMerged(Aggregation aggregation) =>
        aggregation is { IsCommutative: true, IsGuarded: false, Collects: false, DecidedAfter: null, Merge: not null }
        && !DistinctCount.Is(aggregation)
        && !aggregation.Expressions.Concat(aggregation.Merge.Expressions).Any(value => value.FreeColumns().Contains(aggregation.Self));

    private static Aggregation Renamed(Aggregation aggregation)
    {
        Column state = Expression.Parameter(aggregation.State.Type, aggregation.State.Name);
        return aggregation with { Self = state, State = state };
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
            count => GroupShape.Collecting(count.Add.Arguments[0], "values") with { Origin = count.Origin }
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
