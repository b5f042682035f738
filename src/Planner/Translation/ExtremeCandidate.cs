namespace DryadNet.Planner.Translation;

/// <summary>
/// Answers whether any element with a row's key lies beyond a bound from the furthest one alone, so that a frequent key costs no more than
/// a rare one.
/// <code>
/// query:   orders.Where(a => !orders.Any(b => b.Shop == a.Shop &amp;&amp; b.Day > a.Day))
/// before:  orders anti join orders on Shop and b.Day > a.Day
/// after:   orders anti join (aggregate [greatest Day] of orders by Shop) on Shop and greatest > a.Day
/// </code>
/// </summary>
/// <param name="Aggregation">Finds the furthest value of each key.</param>
/// <param name="Names">The name that its state has in the condition.</param>
/// <param name="Condition">The inequality, for that value.</param>
internal sealed record ExtremeCandidate(Aggregation Aggregation, Renaming Names, Expression Condition)
{
    /// <summary>Null unless the condition is one inequality between a value of the element, which cannot throw, and one of the row.</summary>
    /// <param name="condition">A pure condition.</param>
    /// <param name="names">The names that the columns of the elements have in it.</param>
    public static ExtremeCandidate? Of(Expression? condition, Renaming names)
    {
        // All(p) asks for an element with !p.
        Expression? denied = condition is UnaryExpression { NodeType: ExpressionType.Not, Method: null } not ? not.Operand : null;
        if (
            (denied ?? condition)
                is not BinaryExpression
                {
                    NodeType: ExpressionType.LessThan
                        or ExpressionType.LessThanOrEqual
                        or ExpressionType.GreaterThan
                        or ExpressionType.GreaterThanOrEqual
                } test
            || test.Left.Type != test.Right.Type
            || !Effects.IsBuiltIn(test.Left.Type)
        )
        {
            return null;
        }

        Column? SourceOf(Column column) => names.Bindings.Find(binding => binding.To == column)?.From;
        bool ReadsElement(Expression side) => side.FreeColumns().Exists(column => SourceOf(column) is not null);
        bool isLeft = ReadsElement(test.Left);
        Expression value = isLeft ? test.Left : test.Right;
        if (isLeft == ReadsElement(test.Right) || value.FreeColumns().Exists(column => SourceOf(column) is null) || Effects.MayThrow(value))
        {
            return null;
        }

        // Null and NaN meet no bound, so they would be what a denied one asks for, and the extreme passes over them.
        bool mayBeNaN = !Equalities.KeysDecide(value.Type);
        if (denied is not null && (mayBeNaN || value.Type.CanBeNull()))
        {
            return null;
        }

        // NaN counts as the least number, so the least of the others is found as the greatest negated one.
        bool rises = isLeft == test.NodeType is ExpressionType.GreaterThan or ExpressionType.GreaterThanOrEqual,
            isGreatest = rises == denied is null,
            isNegated = !isGreatest && mayBeNaN;
        Expression Signed(Expression number) => isNegated ? Expression.Negate(number) : number;

        // Values that compare as equal meet the same bounds, so it does not matter which of them comes first.
        Aggregation extreme = Reducers.Of(
            typeof(ExtremeState<>).MakeGenericType(value.Type),
            "extreme",
            [Signed(value.WithColumns(column => SourceOf(column)!))],
            [
                Expression.Constant(null, typeof(IComparer<>).MakeGenericType(value.Type)),
                Expression.Constant(isGreatest || isNegated ? 1 : -1),
            ]
        ) with
        {
            IsCommutative = true,
        };
        var renamed = new Renaming();
        Expression furthest = Signed(renamed.Of(extreme.State).Member(nameof(ExtremeState<>.Value)));
        test = isLeft ? test.Update(furthest, null, test.Right) : test.Update(test.Left, null, furthest);
        return new(extreme, renamed, denied is null ? test : Expression.Not(test));
    }
}
