namespace DryadNet.Planner.Rules;

/// <summary>
/// Computes what an aggregate takes of each row in the loop that produces the row. The rows that wait for the hash table are then narrow,
/// and an error can name its line of the input.
/// <code>
/// query:   sales.GroupBy(s => s.Shop).Select(g => g.Sum(s => s.Price * s.Count))
/// before:  aggregate [sum of Price * Count] by Shop (sales)
/// after:   aggregate [sum of value] by Shop (compute value = Price * Count (sales))
/// </code>
/// </summary>
internal static class HoistAggregateArguments
{
    public static PlanGraph Apply(PlanGraph graph) =>
        graph.Rewrite(
            (node, _) =>
            {
                if (node is not AggregateNode aggregate || !aggregate.Aggregations.Any(CanHoist))
                {
                    return node;
                }

                PlanNode input = aggregate.Input;
                Dictionary<TreeKey, Column> computed = [];
                Aggregation Hoist(Aggregation aggregation)
                {
                    foreach (RowNode step in aggregation.Steps)
                    {
                        input = step with { Input = input };
                    }

                    Expression value = aggregation.Add.Arguments[0];
                    Column? argument = value as Column ?? (Effects.IsPure(value) ? computed.GetValueOrDefault(new TreeKey(value)) : null);
                    if (argument is null)
                    {
                        argument = computed[new TreeKey(value)] = Expression.Parameter(value.Type, "value");
                        input = new ComputeNode(input, argument, value) { Origin = aggregation.Origin };
                    }

                    return aggregation with
                    {
                        Steps = [],
                        Add = aggregation.Add with { Arguments = [argument, .. aggregation.Add.Arguments[1..]] },
                    };
                }

                Aggregation[] hoisted =
                [
                    .. aggregate.Aggregations.Select(aggregation => CanHoist(aggregation) ? Hoist(aggregation) : aggregation),
                ];
                return aggregate with { Input = input, Aggregations = hoisted };
            }
        );

    private static bool CanHoist(Aggregation aggregation) =>
        aggregation is { IsGuarded: false, DecidedAfter: null, Collects: false, KeepsLast: false, Add.Arguments: [var value, ..] }
        && Effects.IsBuiltIn(value.Type)
        && !value.FreeColumns().Contains(aggregation.Self)
        && aggregation.Steps.All(step => step is ComputeNode);
}
