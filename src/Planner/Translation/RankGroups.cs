namespace DryadNet.Planner.Translation;

/// <summary>
/// Keeps the first few elements of each group while the rows are grouped, and only those members of them that are used.
/// <code>
/// query:   sales.GroupBy(s => s.Shop).SelectMany(g => g.OrderByDescending(s => s.Amount).Take(2)).Select(s => s.Item)
/// before:  read all columns, shuffle every row, aggregate [whole groups] by [Shop], and sort each
/// after:   read [Shop, Item, Amount], partial aggregate [top] by [Shop], shuffle two rows for each shop, final aggregate [top]
/// </code>
/// </summary>
/// <param name="origin">The operator being translated.</param>
/// <param name="mayGoUnasked">Whether LINQ might not evaluate the expression for some group.</param>
/// <param name="visit">Translates a part of the expression that is left as it is.</param>
internal sealed class RankGroups(string origin, Func<GroupShape, bool> mayGoUnasked, Func<Expression, Expression> visit)
{
    /// <summary>The operators that see the elements only through their lambda.</summary>
    private static readonly HashSet<string> Projections = ["Select", "Sum", "Average", "Min", "Max", "Count", "Any", "All"];

    /// <summary>Null unless the expression is a <see cref="RankedChain"/> on a group, a member of one, or a projection of one.</summary>
    public Expression? Rewrite(Expression node)
    {
        Expression root = node;
        while (root is MemberExpression { Expression: { } owner })
        {
            root = owner;
        }

        if (root is not MethodCallExpression || GroupElements.ChainOf(root) is not (var group, [_, ..] calls))
        {
            return null;
        }

        if (
            root == node
            && calls is [.., { Method.Name: "Take" }, { Arguments: [_, LambdaExpression selector] } last]
            && Projections.Contains(last.Method.Name)
        )
        {
            return RankedChain.Of(calls.AsSpan(..^1)) is { } taken && Rank(group, taken) is { } top ? Project(top, last, selector) : null;
        }

        if (RankedChain.Of(calls) is not { } chain || Rank(group, chain) is not { } ranked)
        {
            return null;
        }

        Column element = Expression.Parameter(root.Type, "element");
        LambdaExpression then = Expression.Lambda(node.Replace(part => part == root ? element : null), element);
        return chain.End.Method.Name == "Take" ? Sequence(ranked, then: null) : One(ranked, then);
    }

    /// <summary>If the sequence is the kept elements of a group: their ranks, and the element for a rank.</summary>
    public static (Expression Ranks, LambdaExpression Element)? ByRank(Expression sequence) =>
        sequence
            is MethodCallExpression
        {
            Method.Name: nameof(Enumerable.Select),
            Arguments: [MethodCallExpression ranks, LambdaExpression element]
        }
        && ranks.Method.DeclaringType == typeof(Ranks)
        && element.Parameters.Count == 1
            ? (ranks, element)
            : null;

    private Ranked? Rank(GroupShape group, RankedChain chain)
    {
        IEnumerable<Expression> early =
        [
            .. chain.Steps.Select(step => step.Arguments[1]),
            .. chain.Keys.Select(key => key.Key),
            .. chain.Conditions,
        ];
        if (!early.All(lambda => GroupElements.IsEarly(lambda, group)))
        {
            return null;
        }

        var elements = new GroupElements(group, origin, usesIntrinsics: true);
        chain.Steps.ForEach(elements.Add);
        Relation rows = elements.Rows;
        Expression[] keys = [.. chain.Keys.Select(key => elements.Apply(key.Key, rows.Shape))];
        Expression[] conditions = [.. chain.Conditions.Select(condition => elements.Apply(condition, rows.Shape))];

        // LINQ may never evaluate a later key or a condition for an element. With no key, it reads no further than it has to.
        if (keys.Skip(1).Concat(conditions).Any(late => Effects.MayThrowAfter(late, keys.Take(1))))
        {
            return null;
        }

        // An element that is one value has nothing to prune, and the plain aggregate keeps it as well.
        bool isPlain = chain.IsExtreme || (keys.Length == 0 && chain.Limit is null && group.Positions.Count == 0);
        if (
            (isPlain && Shapes.Parts(rows.Shape) is null)
            || (keys.Length == 0 && (group.Key is null || elements.Steps.Exists(step => step.MayThrow)))
        )
        {
            return null;
        }

        List<SortKey> order =
        [
            .. chain.Keys.Select((key, i) => new SortKey(rows.ColumnOf(keys[i]), key.Comparer, key.Descending != chain.IsLast)),
        ];
        Array.ForEach(conditions, condition => rows.Filter(condition));
        if (chain.End.Method.Name == "MinBy" && order[0].Column.Type.CanBeNull())
        {
            order.Insert(0, new SortKey(rows.ColumnOf(order[0].Column.IsNotNull()), Descending: true));
        }

        // Rows that come in any order bring their positions, which break the ties.
        order.AddRange(group.Positions.Select(position => new SortKey(position, Descending: chain.IsLast)));
        if (order.Count == 0)
        {
            order.Add(new SortKey(rows.ColumnOf(Expression.Constant(false))));
        }

        var ranking = new Ranking(
            Trees.Tuple([.. order.Select(key => key.Column)]),
            Ranking.OrderOf(order),
            chain.Limit is int limit ? CapturedValue.Of(limit, "limit") : null,
            chain.IsLast
        );
        List<RowNode> steps = elements.Steps;
        bool isGuarded = steps.Exists(step => step.MayThrow) && mayGoUnasked(group);
        Expression Ask(Type type, string name, Update update)
        {
            Column self = Expression.Parameter(type, name);
            Column state = isGuarded ? Expression.Parameter(typeof(GuardedState<>).MakeGenericType(type), name) : self;
            return group.StateOf(
                new Aggregation(self, update)
                {
                    State = state,
                    Steps = steps,
                    Ranking = ranking,
                    IsCommutative = group.Positions.Count > 0,
                    Origin = origin,
                }
            );
        }

        Dictionary<Column, Expression> members = [];
        Expression Keep(Expression shape, string name)
        {
            if (Shapes.Parts(shape) is { } parts)
            {
                return Shapes.WithParts(shape, [.. parts.Select((part, i) => Keep(part, Shapes.Fields(shape)[i].Name))]);
            }

            if (GroupElements.IsEarly(shape, group))
            {
                return shape;
            }

            Column member = Expression.Parameter(shape.Type, name);
            members[member] = Ask(
                chain.Limit is null ? shape.Type : shape.Type.MakeArrayType(),
                name,
                new Update(Ranking.Member, [Shapes.Construct(shape), .. ranking.Arguments])
            );
            return member;
        }

        bool hasAny = group.Key is not null && chain.Limit is null && !isGuarded && !steps.Exists(step => step is FilterNode);
        Expression? size = hasAny
            ? null
            : Ask(chain.Limit is null ? typeof(bool) : typeof(int), "found", new Update(Ranking.Size, ranking.Arguments));
        return new Ranked(chain, Keep(rows.Shape, "element"), members, size);
    }

    /// <summary>A function of the element that has a rank, or of the only one.</summary>
    private Expression Element(Ranked ranked, Expression? rank, LambdaExpression? then)
    {
        Expression value = ranked.Shape;
        foreach (LambdaExpression selector in then is null ? ranked.Chain.Selectors : [.. ranked.Chain.Selectors, then])
        {
            Expression[] arguments =
                selector.Parameters.Count == 1
                    ? [value]
                    : [value, Expression.Subtract(rank!, CapturedValue.Of(ranked.Chain.Skipped, "skipped"))];
            value =
                Shapes.IsShape(value) ? Inliner.Apply(selector, usesIntrinsics: false, arguments)
                : selector.Body == selector.Parameters[0] ? value.As(selector.ReturnType)
                : Expression.Invoke(selector, arguments.Select((argument, i) => argument.As(selector.Parameters[i].Type)));
        }

        return visit(value)
            .Replace(node =>
                node is Column column && ranked.Members.TryGetValue(column, out Expression? kept)
                    ? rank is null
                        ? kept
                        : Expression.ArrayIndex(kept, rank)
                    : null
            );
    }

    private Expression One(Ranked ranked, LambdaExpression then)
    {
        Expression? rank = ranked.Chain.Limit is null ? null : CapturedValue.Of(ranked.Chain.Skipped, "skipped");
        Expression value = Element(ranked, rank, then);
        return ranked.Size is null
            ? value
            : Expression.Condition(
                rank is null ? ranked.Size : Expression.GreaterThan(ranked.Size, rank),
                value,
                then.Body.Replace(then.Parameters[0], ranked.Chain.Missing)
            );
    }

    private MethodCallExpression Sequence(Ranked ranked, LambdaExpression? then)
    {
        Column rank = Expression.Parameter(typeof(int), "rank");
        Expression value = Element(ranked, rank, then).As(then?.ReturnType ?? ranked.Chain.End.Type.ElementType()!);
        Expression ranks = Trees.Call(
            typeof(Ranks),
            nameof(Ranks.Between),
            null,
            CapturedValue.Of(ranked.Chain.Skipped, "skipped"),
            ranked.Size!
        );
        return Expression.Call(
            typeof(Enumerable),
            nameof(Enumerable.Select),
            [typeof(int), value.Type],
            ranks,
            Expression.Lambda(value, rank)
        );
    }

    /// <summary>The operator on the ranks in place of the elements, with its lambda reading only the members that it names.</summary>
    private MethodCallExpression Project(Ranked ranked, MethodCallExpression call, LambdaExpression selector)
    {
        MethodCallExpression values = Sequence(ranked, selector);
        return call.Method.Name == "Select"
            ? values
            : Expression.Call(
                call.Method.GetGenericMethodDefinition().MakeGenericMethod([typeof(int), .. call.Method.GetGenericArguments().Skip(1)]),
                values.Arguments
            );
    }

    /// <param name="Chain">The operators.</param>
    /// <param name="Shape">A kept element, over the keys of <paramref name="Members"/> and of the group.</param>
    /// <param name="Members">The value of each member, or with a limit an array of them.</param>
    /// <param name="Size">Whether an element was kept, or with a limit how many. Null if there always is one.</param>
    private sealed record Ranked(RankedChain Chain, Expression Shape, Dictionary<Column, Expression> Members, Expression? Size);
}
