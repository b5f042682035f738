using DryadNet.Storage;

namespace DryadNet.Planner.Rules;

/// <summary>
/// Tells a source the conditions on its fields, so that it can skip what cannot match. The conditions stay in the plan.
/// <code>
/// query:   ReadParquet&lt;Sale&gt;(path).Where(s => s.Day >= start)
/// before:  filter (scan)
/// after:   filter (scan of the row groups that may have Day >= start)
/// </code>
/// </summary>
internal static class PushIntoSources
{
    private const int FarthestReach = 100;

    public static PlanGraph Apply(PlanGraph graph) =>
        graph.Rewrite(
            (node, _) =>
                node is FilterNode filter && Tell(filter.Input, filter.Condition, graph, FarthestReach) is { } input
                    ? filter with
                    {
                        Input = input,
                    }
                    : node
        );

    private static PlanNode? Tell(PlanNode node, Expression condition, PlanGraph graph, int reach)
    {
        if (reach == 0 || graph.IsShared(node))
        {
            return null;
        }

        if (node is ScanNode scan)
        {
            ScanCondition[] added = ScanConditions.Of(condition, scan.Fields);
            return added.Length == 0 ? null : scan with { Conditions = [.. scan.Conditions, .. added] };
        }

        return
            node is ComputeNode or EvaluateNode { Acts: false } or FilterNode or HintNode or PositionNode
            && Tell(node.Inputs[0], condition, graph, reach - 1) is { } input
            ? node.WithInputs([input])
            : null;
    }
}
