namespace DryadNet.Planner.Rules;

/// <summary>
/// Gives the members of a <see cref="Ranking"/> that are needed one state, which compares each row once. It runs after pruning.
/// <code>
/// query:   sales.GroupBy(s => s.Shop).SelectMany(g => g.OrderBy(s => s.Day).Take(3)).Select(s => new { s.Item, s.Amount })
/// before:  aggregate [count, Item, Amount] by [Shop]
/// after:   aggregate [top] by [Shop], and compute count, Item and Amount from top
/// </code>
/// </summary>
internal static class MergeRankings
{
    public static PlanGraph Apply(PlanGraph graph) =>
        graph.Rewrite(
            (node, _) => node is AggregateNode group && group.Aggregations.Any(each => each.Ranking is not null) ? Merge(group) : node
        );

    private static PlanNode Merge(AggregateNode group)
    {
        List<(Column Column, Expression Value)> results = [];
        Aggregation[] merged =
        [
            .. group.Aggregations.Where(each => each.Ranking is null),
            .. group
                .Aggregations.Where(each => each.Ranking is not null)
                .GroupBy(each => each.Ranking!)
                .Select(parts => Merge(parts.Key, [.. parts], results)),
        ];
        return results.Aggregate<(Column Column, Expression Value), PlanNode>(
            group with
            {
                Aggregations = merged,
            },
            (input, result) => new ComputeNode(input, result.Column, result.Value) { Origin = group.Origin }
        );
    }

    private static Aggregation Merge(Ranking ranking, Aggregation[] parts, List<(Column, Expression)> results)
    {
        Aggregation[] members = Array.FindAll(parts, part => part.Add.Method == Ranking.Member);
        Expression value =
            members.Length == 0 ? Expression.Constant(false) : Trees.Tuple([.. members.Select(member => member.Add.Arguments[0])]);
        Type[] types = [ranking.Key.Type, value.Type, ranking.Order.Type];
        Type room = ranking.Limit?.Value is <= InlineRoom<int>.Places + 1 ? typeof(InlineRoom<>) : typeof(ArrayRoom<>);
        Type type = ranking.Limit is null
            ? typeof(BestState<,,>).MakeGenericType(types)
            : typeof(TopState<,,,>).MakeGenericType([.. types, room.MakeGenericType(typeof(ValueTuple<,>).MakeGenericType(types[..2]))]);
        Column self = Expression.Parameter(type, ranking.Limit is null ? "best" : "top"),
            other = Expression.Parameter(type, "other");
        Column state = parts[0].IsGuarded ? Expression.Parameter(typeof(GuardedState<>).MakeGenericType(type), self.Name) : self;
        Expression kept = state == self ? state : state.Member(nameof(GuardedState<>.State));
        foreach (Aggregation part in parts)
        {
            Expression result = Read(ranking, kept, value.Type, Array.IndexOf(members, part), members.Length);
            results.Add(
                (
                    part.State,
                    state == self
                        ? result
                        : Expression.New(part.State.Type.GetConstructors()[0], result, state.Member(nameof(GuardedState<>.Error)))
                )
            );
        }

        // A string is made only for a row that is kept.
        Expression? accepts = value.Contains(node => node is MethodCallExpression)
            ? Expression.Call(self, "Accepts", null, ranking.Arguments)
            : null;
        return new Aggregation(self, new Update("Add", [ranking.Key, value, .. ranking.Settings], accepts))
        {
            State = state,
            Other = other,
            Merge = new Update("Merge", [other, .. ranking.Settings]),
            Steps = parts[0].Steps,
            IsCommutative = parts[0].IsCommutative,
            Origin = parts[0].Origin,
        };
    }

    /// <summary>One of the members that a state holds, or with no index its size.</summary>
    private static Expression Read(Ranking ranking, Expression state, Type values, int index, int count)
    {
        if (index < 0 || ranking.Limit is null)
        {
            return index < 0 ? state.Member(ranking.Limit is null ? "Has" : "Count") : Trees.Item(state.Member("Value"), index, count);
        }

        Column all = Expression.Parameter(values, "values");
        Expression member = Trees.Item(all, index, count);
        return Expression.Call(state, "Select", [member.Type], Expression.Lambda(member, all));
    }
}
