namespace DryadNet.Planner.Rules;

internal static class JoinKeys
{
    /// <summary>The join with the two values of an equality as further keys.</summary>
    /// <param name="join">An inner join.</param>
    /// <param name="equality">Over the join's columns.</param>
    /// <param name="origin">The operator that has the equality.</param>
    /// <param name="mayStray">Whether a value may throw for a row of an input where LINQ would not evaluate it. See <see cref="PairStrays"/>.</param>
    public static JoinNode Add(JoinNode join, Equality equality, string origin, Func<Expression, PlanNode, bool> mayStray)
    {
        JoinSide[] sides = [join.Left, join.Right];
        Expression[] values = [join.Left.Below(equality.Left), join.Right.Below(equality.Right)];
        Relation[] rows = [.. sides.Zip(values, (side, value) => new Relation(side.Input, value) { Origin = origin })];
        for (int i = 0; i < sides.Length; i++)
        {
            if (mayStray(values[i], sides[i].Input))
            {
                var attempt = EarlyValue.Of(rows[i], values[i]);
                (values[i], sides[i]) = (attempt.Value, sides[i] with { IsStray = attempt.HasFailedOr(sides[i].IsStray) });
                join = join with { FirmKeys = join.FirmKeys ?? join.Left.Keys.Count };
            }
        }

        KeyColumn[][] keys = KeyBinder.Equality(rows, values, equality.Comparer).Columns;
        return join with
        {
            Left = sides[0] with { Input = rows[0].Node, Keys = [.. join.Left.Keys, .. keys[0]] },
            Right = sides[1] with { Input = rows[1].Node, Keys = [.. join.Right.Keys, .. keys[1]] },
        };
    }
}
