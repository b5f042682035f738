namespace DryadNet.Planner.Rules;

/// <summary>
/// A <em>stray</em> is a row that throws for a key that <see cref="PushConditions"/> made of an equality. Whether LINQ would come to that
/// equality depends on the row's partner, so a stray is paired with every row, and the condition above the join decides.
/// <code>
/// query:   from a in xs from b in ys where a != 0 &amp;&amp; 60 / a == b
/// before:  filter (xs join ys on 60 / a, which may throw)
/// after:   filter (concat (xs join ys on the keys that did not throw, the other xs join all ys))
/// </code>
/// </summary>
internal static class PairStrays
{
    public static PlanGraph Apply(PlanGraph graph) =>
        graph.Rewrite((node, _) => node is JoinNode { FirmKeys: int firm } join ? Split(join, firm, keyed => [keyed]) : node);

    /// <param name="join">The join.</param>
    /// <param name="firm">How many of its keys no row throws for.</param>
    /// <param name="pair">From the join of the rows that are not strays to the nodes that yield its pairs.</param>
    public static ConcatNode Split(JoinNode join, int firm, Func<JoinNode, IEnumerable<PlanNode>> pair)
    {
        join = join with { FirmKeys = null };
        JoinSide Keyed(JoinSide side) =>
            side.IsStray is null
                ? side
                : new(new FilterNode(side.Input, Expression.Not(side.IsStray)) { Origin = join.Origin }, side.Keys, side.Bindings);

        JoinNode WithStrays(JoinSide side, JoinSide other)
        {
            var strays = new FilterNode(other.Input, other.IsStray!) { Origin = join.Origin };
            return join with
            {
                Left = new(side.Input, [.. side.Keys.Take(firm)], side.Bindings),
                Right = new(new HintNode(strays) { Broadcast = true, Origin = join.Origin }, [.. other.Keys.Take(firm)], other.Bindings),
            };
        }

        List<PlanNode> parts = [.. pair(join with { Left = Keyed(join.Left), Right = Keyed(join.Right) })];
        if (join.Right.IsStray is not null)
        {
            parts.Add(WithStrays(Keyed(join.Left), join.Right));
        }

        if (join.Left.IsStray is not null)
        {
            parts.Add(WithStrays(join.Right, join.Left));
        }

        Column[] columns = [.. join.Outputs];
        return new ConcatNode(parts, columns, [.. parts.Select(_ => columns)]) { Origin = join.Origin };
    }
}
