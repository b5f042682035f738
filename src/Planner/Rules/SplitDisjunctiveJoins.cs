namespace DryadNet.Planner.Rules;

/// <summary>
/// Makes a cross join whose condition has a different equality in each arm of an OR into one hash join for each. A pair comes from the first
/// equality that it meets, so it comes once.
/// <code>
/// query:   from a in people from b in people where a.Email == b.Email || a.Phone == b.Phone
/// before:  filter (people join people on nothing)
/// after:   filter (concat (people join people on Email, filter (people join people on Phone) where the emails differ))
/// </code>
/// </summary>
internal static class SplitDisjunctiveJoins
{
    public static PlanGraph Apply(PlanGraph graph) =>
        graph.Rewrite(
            (node, _) =>
                node is not JoinNode { Alternatives: { } alternatives } join ? node
                : join.Left.Keys.Count > 0 ? join with { Alternatives = null }
                : Split(join with { Alternatives = null }, alternatives)
        );

    private static ConcatNode Split(JoinNode join, IReadOnlyList<Alternative> alternatives)
    {
        // All keys are computed once, before the inputs are shared.
        var nulls = new NullChecks();
        List<int> starts = [0];
        foreach (Alternative alternative in alternatives)
        {
            join = JoinKeys.Add(join, alternative.Sides, join.Origin, nulls.MayThrow);
            starts.Add(join.Left.Keys.Count);
        }

        PlanNode Arm(JoinNode all, int arm)
        {
            JoinSide Keyed(JoinSide side) => side with { Keys = [.. side.Keys.Take(starts[arm]..starts[arm + 1])] };
            Expression isFirst = Predicates.All(
                alternatives.Take(arm).Select(Expression (earlier) => Expression.Not(earlier.Condition)).Append(alternatives[arm].Condition)
            )!;
            return new FilterNode(all with { Left = Keyed(all.Left), Right = Keyed(all.Right) }, isFirst) { Origin = all.Origin };
        }

        return PairStrays.Split(join, firm: 0, keyed => alternatives.Select((_, arm) => Arm(keyed, arm)));
    }
}
