namespace DryadNet.Planner.Translation;

/// <summary>The elements of a group behind Where and Select, as steps that one aggregation takes for each row before it is grouped.</summary>
internal sealed class GroupElements(GroupShape group, string origin, bool usesIntrinsics)
{
    /// <summary>Only the nodes above its first, which is a stand-in, are kept.</summary>
    public Relation Rows { get; } =
        new(new UploadNode(Array.Empty<int>(), null, Expression.Parameter(typeof(int))), group.Element)
        {
            Origin = origin,
            Ungrouped = group.Node?.Inputs[0],
        };

    public List<RowNode> Steps
    {
        get
        {
            var chain = new List<RowNode>();
            for (PlanNode step = Rows.Node; step is RowNode row; step = row.Input)
            {
                chain.Insert(0, row);
            }

            return chain;
        }
    }

    public static bool IsLinq(MethodCallExpression call) => call.Method.DeclaringType == typeof(Enumerable);

    public static bool IsStep(MethodCallExpression call) =>
        IsLinq(call) && call is { Method.Name: "Where" or "Select", Arguments: [_, LambdaExpression { Parameters.Count: 1 }] };

    /// <summary>Whether an argument can be evaluated before grouping.</summary>
    public static bool IsEarly(Expression argument, GroupShape group) =>
        !argument.Contains(node => node is GroupShape or QueryReference) && argument.FreeColumns().All(group.KeyColumns.Contains);

    /// <summary>The group that a chain of LINQ's operators starts from, and the operators from the first to the last.</summary>
    public static (GroupShape Group, MethodCallExpression[] Calls)? ChainOf(Expression value)
    {
        var calls = new Stack<MethodCallExpression>();
        for (; GroupShape.Within(value) is null; value = calls.Peek().Arguments[0])
        {
            if (value.WithoutUpcasts() is not MethodCallExpression { Arguments.Count: > 0 } call || !IsLinq(call))
            {
                return null;
            }

            calls.Push(call);
        }

        return (GroupShape.Within(value)!, [.. calls]);
    }

    public Expression Apply(LambdaExpression lambda, params Expression[] arguments) =>
        new GroupAggregates(Rows, usesIntrinsics).Visit(Inliner.Apply(lambda, usesIntrinsics, arguments));

    public void Add(MethodCallExpression step)
    {
        Expression value = Apply((LambdaExpression)step.Arguments[1], Rows.Shape);
        if (step.Method.Name == "Where")
        {
            Rows.Filter(value);
        }
        else
        {
            Rows.Shape = Rows.Bind(value);
        }
    }
}
