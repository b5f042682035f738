using System.Linq.Expressions;
using System.Runtime.CompilerServices;
using DryadNet.Planner;
using DryadNet.Planner.Logical;
using DryadNet.Planner.Physical;
using DryadNet.Planner.Plan;

namespace DryadNet.Tests.Plans;

/// <summary>Checks every plan of these tests: after each rule, that the columns which a node needs are defined below it.</summary>
internal static class PlanValidator
{
    /// <summary>The check is quadratic, and some tests chain thousands of operators.</summary>
    private const int MostNodes = 1000;

    [ModuleInitializer]
    internal static void Install() => QueryPlanner.Observe = Check;

    private static void Check(string rule, PlanGraph graph)
    {
        if (graph.Nodes.Count > MostNodes)
        {
            return;
        }

        bool isPhysical = rule == nameof(Placement);
        Assert.DoesNotContain(
            graph.Nodes,
            node =>
                isPhysical
                    ? node is JoinNode or AggregateNode or SortNode or WindowNode or RepartitionNode or OutputNode
                    : node is PartitionJoinNode or PartitionAggregateNode or PartitionSortNode or ExchangeNode or GatherNode
        );
        if (isPhysical)
        {
            PlacementValidator.Check(graph);
        }

        var demand = new Demand(graph);
        Dictionary<PlanNode, HashSet<ParameterExpression>> outputs = PlanGraph.NewMap<HashSet<ParameterExpression>>();
        foreach (PlanNode node in graph.Nodes)
        {
            outputs[node] = node switch
            {
                ScanNode scan => [.. scan.Fields],
                TableNode table => [.. table.Columns],
                UploadNode upload => [upload.Item],
                ConcatNode concat => [.. concat.Columns],
                ApplyNode apply => [apply.Item],
                PairingNode join =>
                [
                    .. join.Left.Bindings?.Select(binding => binding.To) ?? outputs[join.Left.Input],
                    .. join.Right.Bindings.Select(binding => binding.To),
                    .. join.Mark is null ? [] : new[] { join.Mark },
                ],
                GroupingNode aggregate => [.. outputs[aggregate.Input], .. aggregate.Aggregations.Select(aggregation => aggregation.State)],
                WindowNode window => [.. outputs[window.Input], .. window.Functions.Defines],
                PartitionWindowNode window => [.. outputs[window.Input], .. window.Functions.Defines],
                WindowEdgesNode edges => [.. outputs[edges.Input], .. edges.Functions.Defines, edges.Mark],
                RowNode row => [.. outputs[row.Input], .. row.Defines],
                _ => outputs[node.Inputs[0]],
            };
            Assert.True(
                outputs[node].IsSupersetOf(demand.Columns(node)),
                $"After {rule}, {node} lacks {string.Join(", ", demand.Columns(node).Except(outputs[node]))}."
            );
            if (node is PairingNode { Left.Keys: var left, Right.Keys: var right })
            {
                Assert.Equal(left.Select(key => key.Column.Type), right.Select(key => key.Column.Type));
            }
        }
    }
}
