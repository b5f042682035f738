namespace DryadNet.Planner.Plan;

/// <summary>The number of a group's distinct values, as an aggregation that only names the value. A rule decides how it is computed.</summary>
internal static class DistinctCount
{
    private const string Method = "CountDistinct";

    public static bool Is(Aggregation aggregation) => aggregation.Add.Method == Method;

    /// <param name="value">A plain value of each row, which is pure and cannot throw.</param>
    public static Aggregation For(Expression value)
    {
        var count = new Aggregation(Expression.Parameter(typeof(CountState), "count"), new Update(Method, [value]))
        {
            IsCommutative = true,
        };
        return count with { Merge = new Update(nameof(CountState.Merge), [count.Other]) };
    }

    /// <summary>The state, computed from the collected values.</summary>
    public static Expression Of(Expression values)
    {
        Type[] type = [values.Type.ElementType()!];
        Expression distinct = Trees.Call(typeof(Enumerable), nameof(Enumerable.Distinct), type, values);
        return Expression.MemberInit(
            Expression.New(typeof(CountState)),
            Expression.Bind(
                typeof(CountState).GetField(nameof(CountState.Count))!,
                Trees.Call(typeof(Enumerable), nameof(Enumerable.LongCount), type, distinct)
            )
        );
    }
}
