namespace DryadNet.Planner.Rules;

/// <summary>
/// An OR over both sides of a join cannot go below it, but what all its arms imply can: a condition that they share, and for each side
/// the OR of what they ask of it.
/// <code>
/// query:   from i in items from p in parts where (i.Part == p.Id &amp;&amp; p.Size == 1 &amp;&amp; i.Count &gt; 9) || (i.Part == p.Id &amp;&amp; p.Size == 2)
/// before:  filter (items join parts on nothing)
/// after:   filter (items join (parts where Size == 1 or Size == 2) on Part)
/// </code>
/// </summary>
internal sealed partial class PushConditions
{
    private const int MostArms = 64;

    private FilterNode? SinkDisjunction(JoinNode join, Expression condition)
    {
        Expression[][] arms = [.. Equalities.Disjuncts(condition).Select(arm => Equalities.Conjuncts(arm).ToArray())];
        if (arms.Length is < 2 or > MostArms || !Effects.IsPure(condition))
        {
            return null;
        }

        // The sides of an equality may be written either way round.
        TreeKey Code(Expression part) => Across(join, part) is var (a, b, comparer) ? new(a, b, comparer?.Value) : new(part);
        HashSet<TreeKey> shared = [.. arms.Select(arm => arm.Select(Code)).Aggregate((all, next) => all.Intersect(next))];
        Expression? Asked(JoinSide side) =>
            arms.Select(arm => Predicates.All(arm.Where(part => side.Has(part) && !shared.Contains(Code(part))))).ToArray() is var asked
            && !asked.Contains(null)
                ? asked.Aggregate((any, next) => Expression.OrElse(any!, next!))
                : null;

        (JoinNode before, bool wasExact) = (join, _isExact);
        Expression?[] implied = [.. arms[0].Where(part => shared.Contains(Code(part))), Asked(join.Left), Asked(join.Right)];
        foreach (Expression part in implied.OfType<Expression>().Where(part => part.FreeColumns().Count > 0))
        {
            _isFirst = false;
            join = Sink(join, part) as JoinNode ?? join;
        }

        Alternative?[] alternatives =
        [
            .. arms.Select(arm =>
                arm.Select(part =>
                        Across(join, part) is { } sides && sides.Left.FreeColumns().Count > 0 && sides.Right.FreeColumns().Count > 0
                            ? new Alternative(part, sides)
                            : null
                    )
                    .FirstOrDefault(found => found is not null)
            ),
        ];
        if (join is { Left.Keys.Count: 0, Alternatives: null } && !alternatives.Contains(null))
        {
            join = join with { Alternatives = [.. alternatives.OfType<Alternative>().DistinctBy(found => Code(found.Condition))] };
        }

        _isExact = wasExact;
        return ReferenceEquals(join, before) ? null : Filter(join, condition);
    }
}
