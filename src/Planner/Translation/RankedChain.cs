namespace DryadNet.Planner.Translation;

/// <summary>
/// A chain of operators that takes the first few elements of a sequence in some order, taken apart:
/// <c>source.Where(…).OrderBy(…).ThenBy(…).Where(…).Select(…).Skip(1).Take(2)</c>, or one that ends in First, Last, ElementAt or MaxBy.
/// </summary>
internal sealed class RankedChain
{
    /// <summary>Each element that is kept shifts those after it, so beyond this a sort is better.</summary>
    private const int LargestLimit = 1024;

    private RankedChain(MethodCallExpression end) => End = end;

    public MethodCallExpression End { get; }

    /// <summary>The Where and Select before the sort.</summary>
    public List<MethodCallExpression> Steps { get; } = [];

    public List<(LambdaExpression Key, CapturedValue? Comparer, bool Descending)> Keys { get; } = [];

    /// <summary>The conditions after the sort, which LINQ evaluates only until it has enough.</summary>
    public List<LambdaExpression> Conditions { get; } = [];

    /// <summary>The Selects after the sort, which LINQ evaluates only for what is taken.</summary>
    public List<LambdaExpression> Selectors { get; } = [];

    public int Skipped { get; private set; }

    /// <summary>How many elements from the front decide the result, or null if it is simply the first or the last.</summary>
    public int? Limit { get; private set; }

    public bool IsLast => End.Method.Name is "Last" or "LastOrDefault";

    public bool IsExtreme => End.Method.Name is "MinBy" or "MaxBy";

    /// <summary>What a chain that gives one element gives or throws if there is none.</summary>
    public Expression Missing =>
        End.Method.Name.EndsWith("OrDefault", StringComparison.Ordinal) || (IsExtreme && End.Type.CanBeNull())
            ? End.Method.GetParameters()[^1].Name == "defaultValue"
                ? End.Arguments[^1]
                : Expression.Default(End.Type)
            : End.Method.Name == "ElementAt"
                ? Trees.Call(typeof(LinqErrors), nameof(LinqErrors.OutOfRange), [End.Type], Expression.Constant("index"))
                : Trees.Call(
                    typeof(LinqErrors),
                    nameof(LinqErrors.NoElements),
                    [End.Type],
                    Expression.Constant(!IsExtreme && End.Arguments is [_, LambdaExpression, ..])
                );

    public static RankedChain? Of(ReadOnlySpan<MethodCallExpression> calls)
    {
        if (
            calls is not [.., var end]
            || (end.Method.GetParameters()[^1].Name == "defaultValue" && end.Arguments[^1] is not (ConstantExpression or CapturedValue))
        )
        {
            return null;
        }

        var chain = new RankedChain(end);
        foreach (MethodCallExpression call in calls[..^1])
        {
            if (!chain.TryAdd(call))
            {
                return null;
            }
        }

        return chain.TryEnd(end) ? chain : null;
    }

    private static int? CountOf(MethodCallExpression call) =>
        call.Arguments is [_, var count] && KnownValues.TryGet(count, out object? known) && known is int number and >= 0 and <= LargestLimit
            ? number
            : null;

    /// <summary>Whether the default order of a type is known never to throw or to contradict itself.</summary>
    private static bool IsOrdered(Type type) =>
        Effects.IsBuiltIn(type)
        || (
            type.IsGenericType
            && type.Name.StartsWith("ValueTuple`", StringComparison.Ordinal)
            && type.IsFramework()
            && type.GenericTypeArguments.All(IsOrdered)
        );

    private bool TryAdd(MethodCallExpression call)
    {
        switch (call.Method.Name)
        {
            case "Where" or "Select" when GroupElements.IsStep(call) && Keys.Count == 0:
                Steps.Add(call);
                return true;
            case "Where" when GroupElements.IsStep(call):
                return TryAddCondition(call.Arguments[1]);
            case "Select" when GroupElements.IsStep(call):
                Selectors.Add((LambdaExpression)call.Arguments[1]);
                return true;
            case "OrderBy" or "OrderByDescending" or "Order" or "OrderDescending" when Keys.Count == 0:
            case "ThenBy" or "ThenByDescending" when Keys.Count > 0:
                return TryAddKey(call, call.Method.Name.EndsWith("Descending", StringComparison.Ordinal));
            case "Skip" when Keys.Count > 0 && CountOf(call) is int count:
                (Skipped, Limit) = (Skipped + count, 0);
                return true;
            default:
                return false;
        }
    }

    private bool TryEnd(MethodCallExpression call)
    {
        switch (call.Method.Name)
        {
            case "MinBy" or "MaxBy":
                return Keys.Count == 0 && TryAddKey(call, call.Method.Name == "MaxBy");
            case "First" or "FirstOrDefault":
            case "Last" or "LastOrDefault" when Limit is null:
                bool isTaken = call.Method.GetParameters() is not [_, { Name: "predicate" }, ..] || TryAddCondition(call.Arguments[1]);
                Limit = Limit is null ? null : Skipped + 1;
                return isTaken;
            case "ElementAt" or "ElementAtOrDefault" when Keys.Count > 0 && CountOf(call) is int index:
                Skipped += index;
                Limit = Skipped + 1;
                return true;
            case "Take" when CountOf(call) is int count and > 0:
                Limit = Skipped + count;
                return true;
            default:
                return false;
        }
    }

    private bool TryAddCondition(Expression condition)
    {
        if (condition is not LambdaExpression lambda || Selectors.Count > 0 || Limit is not null)
        {
            return false;
        }

        Conditions.Add(lambda);
        return true;
    }

    private bool TryAddKey(MethodCallExpression call, bool descending)
    {
        Column element = Expression.Parameter(call.Method.GetGenericArguments()[0], "element");
        bool isByElement = call.Method.Name is "Order" or "OrderDescending";
        object? comparer = null;
        if (
            (isByElement ? Expression.Lambda(element, element) : call.Arguments[1]) is not LambdaExpression key
            || (call.Arguments.ElementAtOrDefault(isByElement ? 1 : 2) is { } given && !Equalities.TryGetComparer(given, out comparer))
            || !(comparer is null ? IsOrdered(key.ReturnType) : KeyTraits.StringHash(comparer) is not null)
        )
        {
            return false;
        }

        Keys.Add((key, comparer is null ? null : new CapturedValue(comparer, typeof(StringComparer), "comparer"), descending));
        return true;
    }
}
