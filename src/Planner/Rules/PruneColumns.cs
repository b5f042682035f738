namespace DryadNet.Planner.Rules;

/// <summary>
/// Drops the columns, aggregates and sorts that no output needs. It also fixes the lists that grew during translation.
/// <code>
/// query:   sales.OrderBy(s => s.Day).Select(s => new { s.Shop, Net = s.Price - s.Tax }).Max(r => r.Shop)
/// before:  aggregate [max of Shop] (compute Net (sort by Day (sales)))
/// after:   aggregate [max of Shop] (sales)
/// </code>
/// </summary>
internal static class PruneColumns
{
    public static PlanGraph Apply(PlanGraph graph, bool dropsSorts)
    {
        var demand = new Demand(graph, prunes: true, dropsSorts);
        return graph.Rewrite(
            (node, old) =>
                old.IsIdle(demand)
                    ? node.Inputs[0]
                    : node switch
                    {
                        AggregateNode aggregate => aggregate with
                        {
                            Aggregations = [.. aggregate.Aggregations.Where(aggregation => demand.Needs(old, aggregation.State))],
                        },
                        WindowNode window => window with { Functions = ((WindowNode)old).Needed(demand) },
                        AttachNode attach => attach with
                        {
                            Bindings = [.. attach.Bindings.Where(binding => demand.Needs(old, binding.To))],
                        },
                        JoinNode join => join with
                        {
                            Left = join.Left with { Bindings = ((JoinNode)old).BindingsOf(join.Left, demand) },
                            Right = join.Right with { Bindings = ((JoinNode)old).BindingsOf(join.Right, demand) },
                        },
                        ConcatNode concat => concat with
                        {
                            Columns = [.. concat.Columns.Where(column => demand.Needs(old, column))],
                            Sources =
                            [
                                .. concat.Sources.Select(source => source.Where((_, i) => demand.Needs(old, concat.Columns[i])).ToArray()),
                            ],
                        },
                        _ => node,
                    }
        );
    }
}
