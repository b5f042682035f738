namespace DryadNet.Planner.Rules;

/// <summary>
/// Makes a condition on both sides of an inner join its residual condition, so that the pairs which fail it are never copied out of the
/// join. It runs after the joins are ordered, when the condition lies as low as it can. A join without keys keeps its filter, so that its
/// profile shows how many pairs it tries.
/// <code>
/// query:   from a in stars join b in stars on a.Twin equals b.Id where Math.Abs(a.Size - b.Size) &lt; 0.1
/// before:  filter (stars join stars on Twin)
/// after:   stars join stars on Twin and the condition
/// </code>
/// </summary>
internal static class FilterInJoins
{
    public static PlanGraph Apply(PlanGraph graph) =>
        graph.Rewrite(
            (node, old) =>
                node
                    is FilterNode
                {
                    Skips: null,
                    Input: JoinNode { Kind: JoinKind.Inner, Residual: null, Left.Keys.Count: > 0 } join
                } filter
                && !graph.IsShared(old.Inputs[0])
                && !join.Left.Has(filter.Condition)
                && !join.Right.Has(filter.Condition)
                && Effects.IsPure(filter.Condition)
                && !Effects.MayThrow(filter.Condition)
                    ? join with
                    {
                        Residual = filter.Condition,
                        EstimatedRows = filter.EstimatedRows,
                    }
                    : node
        );
}
