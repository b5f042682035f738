namespace DryadNet.Planner.Plan;

/// <summary>
/// Which elements of each group are kept: the first in an order, or the first so many. Every member of those elements is an
/// <see cref="Aggregation"/> of its own, so that it is pruned like any column. <see cref="MergeRankings"/> then gives them one state.
/// </summary>
/// <param name="Key">What the elements are compared by.</param>
/// <param name="Order">Makes the struct that compares two keys.</param>
/// <param name="Limit">How many are kept, or null for a single one.</param>
/// <param name="TakesTies">Whether the single one is the last of those with equal keys.</param>
internal sealed record Ranking(Expression Key, Expression Order, CapturedValue? Limit, bool TakesTies)
{
    /// <summary>The update of an aggregation that gives a member: its value, or with a limit an array of them.</summary>
    public const string Member = nameof(Member);

    /// <summary>The update of one that gives whether there is an element, or with a limit how many.</summary>
    public const string Size = nameof(Size);

    /// <summary>What a state's methods take after the key and the value.</summary>
    public Expression[] Settings => [Order, Limit ?? (Expression)Expression.Constant(TakesTies)];

    public Expression[] Arguments => [Key, .. Settings];

    /// <summary>The order of a key that <see cref="Trees.Tuple"/> has made of these.</summary>
    public static Expression OrderOf(IReadOnlyList<SortKey> keys)
    {
        Expression? order = null;
        Type? rest = null;
        foreach ((Column key, CapturedValue? comparer, bool descending) in keys.Reverse())
        {
            Expression own = Expression.New(
                typeof(KeyOrder<>).MakeGenericType(key.Type).GetConstructors()[0],
                (comparer ?? (Expression)Expression.Constant(null)).As(typeof(IComparer<>).MakeGenericType(key.Type)),
                Expression.Constant(descending ? -1 : 1)
            );
            order = order is null
                ? own
                : Expression.New(typeof(PairOrder<,,>).MakeGenericType(key.Type, rest!, order.Type).GetConstructors()[0], own, order);
            rest = rest is null ? key.Type : typeof(ValueTuple<,>).MakeGenericType(key.Type, rest);
        }

        return order!;
    }
}
