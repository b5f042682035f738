namespace DryadNet.Planner.Translation;

/// <summary>
/// Gives each row the elements of a subquery that have its key, and lets it throw just what LINQ would.
/// <para>
/// LINQ evaluates a <em>firm</em> key for every pair that it comes to. So an inner one that throws ends the subquery's elements there, and
/// an outer one throws if there is any element. A <em>loose</em> key lies behind a condition on both, so a row or element for which it
/// throws is a candidate for everything on the other side, and the predicate decides.
/// </para>
/// </summary>
internal sealed class SubqueryJoin(Relation rows, Relation inner)
{
    private readonly List<KeyColumn> _outerKeys = [];
    private readonly List<KeyColumn> _innerKeys = [];
    private readonly List<EarlyValue> _attempts = [];
    private Expression? _isOuterStray;
    private Expression? _isInnerStray;

    /// <summary>Whether LINQ evaluates the outer keys even if there is no element.</summary>
    public bool EvaluatesKeysFirst { get; init; }

    public bool IsLoose => _isOuterStray is not null || _isInnerStray is not null;

    public Expression LooseOuter(Expression key) => Loose(rows, key, ref _isOuterStray);

    public Expression LooseInner(Expression key) => Loose(inner, key, ref _isInnerStray);

    public void AddKey(Expression outerKey, Expression innerKey, CapturedValue? comparer = null)
    {
        if (Effects.MayThrow(outerKey))
        {
            _attempts.Add(EarlyValue.Of(rows, outerKey));
            outerKey = _attempts[^1].Value;
        }

        KeyColumn[][] columns = KeyBinder.Equality([rows, inner], [outerKey, innerKey], comparer).Columns;
        _outerKeys.AddRange(columns[0]);
        _innerKeys.AddRange(columns[1]);
    }

    /// <summary>Joins, and returns a row's candidates.</summary>
    public Expression Finish()
    {
        PlanNode? caught = inner.CatchIfMayFail();
        rows.ExpectReordering();
        Expression candidates = IsLoose ? WithStrays() : Combine.Lookup(rows, _outerKeys, inner, _innerKeys);
        (Column? ending, Expression[] checks) = Checks(caught);
        if (candidates is GroupShape group)
        {
            return group.Guard(checks, caught is null ? null : ending);
        }

        candidates = caught is null
            ? candidates
            : Expression.Call(ending!, nameof(Ending.After), [candidates.Type.ElementType()!], candidates);
        return checks.Length == 0 ? candidates : Expression.Block([.. checks, candidates]);
    }

    /// <summary>Makes a mark join, and returns whether a row has a candidate that meets a condition. No key may be loose.</summary>
    /// <param name="names">The names that the columns of the elements have in the condition.</param>
    /// <param name="residual">The condition, which is pure, or null if the keys decide.</param>
    public Expression FinishAsMark(Renaming names, Expression? residual)
    {
        PlanNode? caught = inner.CatchIfMayFail();
        rows.ExpectReordering();
        if (residual is null && _innerKeys.Count > 0)
        {
            inner.Add(new AggregateNode(inner.Node, _innerKeys, []));
        }

        bool keepsFirstMatch = false;
        if (_innerKeys.Count > 0 && ExtremeCandidate.Of(residual, names) is { } extreme)
        {
            inner.Add(new AggregateNode(inner.Node, _innerKeys, [extreme.Aggregation with { Origin = rows.Origin }]));
            (names, residual) = (extreme.Names, extreme.Condition);
        }
        else if (residual is not null && Effects.MayThrow(residual))
        {
            keepsFirstMatch = true;
            inner.Arrange();
        }

        // The join stops at a candidate for which the condition throws, too. It throws again if LINQ comes to the subquery for that row.
        bool mayThrow = residual is not null && Effects.MayThrow(residual);
        Column mark = Expression.Parameter(typeof(bool), "found");
        rows.Add(
            new JoinNode(new JoinSide(rows.Node, _outerKeys, null), new JoinSide(inner.Node, _innerKeys, names.Bindings), JoinKind.Mark)
            {
                Mark = mark,
                Residual = mayThrow ? Predicates.PassingOnFailure(residual!) : residual,
                KeepsFirstMatch = keepsFirstMatch,
            }
        );
        (Column? ending, Expression[] checks) = Checks(caught);
        checks = caught is null ? checks : [.. checks, Expression.Call(ending!, nameof(Ending.ThrowUnless), null, mark)];
        Expression found = mayThrow ? Expression.AndAlso(mark, residual!) : mark;
        return checks.Length == 0 ? found : Expression.Block([.. checks, found]);
    }

    private static Expression Loose(Relation side, Expression key, ref Expression? isStray)
    {
        var attempt = EarlyValue.Of(side, key);
        isStray = attempt.HasFailedOr(isStray);
        return attempt.Value;
    }

    /// <summary>How the elements ended, if that is needed, and what throws for the row's own keys.</summary>
    private (Column? Ending, Expression[] Checks) Checks(PlanNode? caught)
    {
        Column? ending = caught is not null || (_attempts.Count > 0 && !EvaluatesKeysFirst) ? rows.EndingOf(caught ?? inner.Node) : null;
        Expression Check(EarlyValue attempt) =>
            EvaluatesKeysFirst ? attempt.Checked : Expression.IfThen(ending!.Member(nameof(Ending.HasRows)), attempt.Checked);
        return (ending, [.. _attempts.Select(Check)]);
    }

    private Expression WithStrays()
    {
        Type element = inner.Shape.Type;
        Type placed = typeof(KeyValuePair<,>).MakeGenericType(typeof(long), element);
        inner.Shape = Expression.New(placed.GetConstructors()[0], inner.MarkPosition(), inner.Shape);
        Expression? all = null;
        if (_isOuterStray is not null)
        {
            // Nothing is broadcast unless some row needs it.
            Relation strayRows = Those(rows, _isOuterStray),
                wanted = inner.Fork(rows.Origin);
            wanted.Filter(Combine.Attach(wanted, strayRows, Reducers.Any()).Member("Has"));
            all = Combine.Broadcast(rows, wanted).Collect();
        }

        Expression strays = _isInnerStray is null
            ? Expression.Default(typeof(IEnumerable<>).MakeGenericType(placed))
            : Combine.Broadcast(rows, Those(inner, _isInnerStray)).Collect();
        Expression matches = Combine.Lookup(rows, _outerKeys, inner, _innerKeys).Collect();
        return Trees.Call(
            typeof(Candidates),
            nameof(Candidates.Merge),
            [element],
            all is null ? matches : Expression.Condition(_isOuterStray!, all, matches),
            strays
        );
    }

    private Relation Those(Relation side, Expression condition)
    {
        Relation some = side.Fork(rows.Origin);
        some.Filter(condition);
        return some;
    }
}
