namespace DryadNet.Planner.Translation;

/// <summary>A condition that is an equality of something of the subquery's element with something from outside.</summary>
internal sealed record CorrelatedEquality(Expression Condition, Expression Inner, Expression Outer, CapturedValue? Comparer);

/// <summary>The conditions of a subquery's predicate, by what they depend on.</summary>
internal sealed class Correlation
{
    public Correlation(Column item, Expression predicate)
    {
        Item = item;
        Own = [.. Equalities.Conjuncts(predicate).TakeWhile(IsOwn)];
        Rest = [.. Equalities.Conjuncts(predicate).Skip(Own.Count)];
        Ties = [.. Rest.Select(TieOf).OfType<CorrelatedEquality>()];
    }

    /// <summary>The subquery's element.</summary>
    public Column Item { get; }

    /// <summary>The leading conditions that depend on it alone, and so can be evaluated once for each.</summary>
    public List<Expression> Own { get; }

    public List<Expression> Rest { get; }

    public List<CorrelatedEquality> Ties { get; }

    /// <summary>Whether a side of a tie may throw where the first correlated condition, which LINQ always evaluates, does not.</summary>
    public bool MayThrowEarly(CorrelatedEquality tie, Expression side) =>
        tie.Condition != Rest[0] && Effects.MayThrowAfter(side, [.. Own, Rest[0]]);

    /// <summary>The inner side of a tie, or the default where an earlier condition on the element keeps LINQ from it.</summary>
    public Expression GuardedInner(CorrelatedEquality tie) => Guarded(tie, tie.Inner, IsInner);

    /// <summary>The same for the outer side, with the earlier conditions that can be evaluated along with it.</summary>
    public Expression GuardedOuter(CorrelatedEquality tie, Func<Expression, bool> isAtHand) =>
        Guarded(tie, tie.Outer, condition => IsWithoutItem(condition) && isAtHand(condition));

    /// <summary>Whether it depends on the element alone, and on other queries.</summary>
    public bool IsOwn(Expression value) => value.FreeColumns().All(column => column == Item) && !value.Contains(node => node is GroupShape);

    private Expression Guarded(CorrelatedEquality tie, Expression side, Func<Expression, bool> isOnSide) =>
        Rest.TakeWhile(condition => condition != tie.Condition).Where(isOnSide).Where(Effects.IsPure).ToArray() is [_, ..] guards
            ? Expression.Condition(guards.Aggregate(Expression.AndAlso), side, Expression.Default(side.Type))
            : side;

    private bool IsInner(Expression value) => IsOwn(value) && !value.Contains(node => node is QueryReference);

    private bool IsWithoutItem(Expression value) => !value.FreeColumns().Contains(Item) && !value.Contains(node => node is QueryReference);

    // LINQ evaluates the first of these conditions for every element, so that one may be evaluated early whatever it does.
    private CorrelatedEquality? TieOf(Expression condition, int index) =>
        Equalities.Sides(condition) is var (left, right, comparer)
        && (
            IsInner(right)
                ? new CorrelatedEquality(condition, right, left, comparer)
                : new CorrelatedEquality(condition, left, right, comparer)
        )
            is var tie
        && IsInner(tie.Inner)
        && !IsInner(tie.Outer)
        && IsWithoutItem(tie.Outer)
        && (index == 0 || (Effects.IsPure(left) && Effects.IsPure(right)))
            ? tie
            : null;
}
