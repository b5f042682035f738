using DryadNet.Windows;

namespace DryadNet.Planner.Translation;

/// <summary>
/// Aggregates of frames, also behind Where and Select. Those with a small state are computed with the window. Percentiles and distinct
/// counts of a moving frame follow it through the collected elements, and any other query of the whole window runs once for each.
/// </summary>
internal sealed partial class WindowBinder
{
    private readonly Dictionary<WindowFrame, GroupShape> _groups = [];
    private readonly Dictionary<TreeKey, Column> _times = [];
    private int _sites;

    /// <summary>The elements of the window.</summary>
    private Expression Collected => GroupOf(new WindowFrame(FrameKind.All)).Collect();

    private ConstantExpression NextSite() => Expression.Constant(_sites++);

    private Expression? OfFrame(MethodCallExpression node)
    {
        var chain = new Stack<MethodCallExpression>();
        Expression source = node;
        while (source is MethodCallExpression { Arguments.Count: > 0 } call && (GroupElements.IsLinq(call) || call.Method.IsStatistic()))
        {
            chain.Push(call);
            source = call.Arguments[0].WithoutUpcasts();
        }

        if (chain.Count == 0 || KindOf(source) is not { } kind)
        {
            return null;
        }

        MethodCallExpression[] steps = [.. chain.SkipLast(1)];
        Expression Over(Expression elements) => node.Replace(part => part == source ? elements : null);
        bool isAggregate =
            OperatorTable.Named(node.Method.Name)?.Family == OperatorFamily.Reducing
            && steps.All(step => GroupElements.IsStep(step) && IsClosed(step.Arguments[1]));
        if (isAggregate && kind != FrameKind.All && node.Method.IsStatistic() && node.Method.Name != "StandardDeviation")
        {
            return Rolling(node, steps, source, slides: kind != FrameKind.Running);
        }

        // A fold cannot slide, and one that changes its accumulator would change the results of earlier rows.
        bool canFold = node.Method.Name != nameof(Enumerable.Aggregate) || (kind <= FrameKind.Running && Codec.IsImmutable(node.Type));
        if (
            isAggregate
            && canFold
            && node.Arguments.Skip(1).All(IsClosed)
            && FrameOf(source, kind) is { } frame
            && new GroupAggregates(rows, usesIntrinsics).Decompose((MethodCallExpression)Over(GroupOf(frame))) is { } aggregate
        )
        {
            return aggregate;
        }

        Column all = Expression.Parameter(source.Type, "all");
        return kind == FrameKind.All && Codec.IsImmutable(node.Type) && Expression.Lambda(Over(all), all) is var query && IsClosed(query)
            ? Trees.Call(typeof(CollectedWindow), nameof(CollectedWindow.Once), [_element, node.Type], Collected, NextSite(), query)
            : null;
    }

    private FrameKind? KindOf(Expression source) =>
        source switch
        {
            MemberExpression member when member.Expression == _row && Enum.TryParse(member.Member.Name, out FrameKind kind) => kind,
            MethodCallExpression call when call.Object == _row && Enum.TryParse(call.Method.Name, out FrameKind kind) => kind,
            _ => null,
        };

    /// <summary>Null if its bounds depend on the row.</summary>
    private WindowFrame? FrameOf(Expression source, FrameKind kind) =>
        (source as MethodCallExpression)?.Arguments switch
        {
            null => new WindowFrame(kind),
            [var before, var after] when kind == FrameKind.Rows && IsKnown(before, out long? back) && IsKnown(after, out long? ahead) =>
                new WindowFrame(kind, back.Value, ahead.Value),
            [var time, var span] when kind == FrameKind.Within && IsClosed(time) && IsKnown(span, out long? ticks) && ticks >= 0 =>
                new WindowFrame(kind, ticks.Value, Time: TimeOf(time)),
            _ => null,
        };

    private Column TimeOf(Expression time)
    {
        var code = new TreeKey(time);
        if (!_times.TryGetValue(code, out Column? column))
        {
            Column element = Expression.Parameter(_element, "element");
            Expression value = translator.Apply(rows, Expression.Lambda(Applied(time, element), element), rows.Shape);
            value = value.Type == typeof(long) ? value : Trees.Call(typeof(WindowTime), nameof(WindowTime.Of), null, value);
            _times[code] = column = rows.ColumnOf(value, name: "time");
        }

        return column;
    }

    private GroupShape GroupOf(WindowFrame frame)
    {
        if (!_groups.TryGetValue(frame, out GroupShape? group))
        {
            List<Aggregation> aggregations = [];
            _groups[frame] = group = GroupShape.Of(rows.Shape, aggregations);
            _frames.Add(frame with { Aggregations = aggregations });
        }

        return group;
    }

    private Expression? Rolling(MethodCallExpression node, MethodCallExpression[] steps, Expression frame, bool slides)
    {
        if (!IsClosed(node.Arguments[1]))
        {
            return null;
        }

        Expression[] Arguments(Func<Expression, Expression> valueOf) =>
            [Visit(frame), NextSite(), Picking(_element, steps, node.Arguments[1], valueOf), Expression.Constant(slides)];
        if (node.Method.Name == "ApproximateDistinctCount")
        {
            return node.Arguments.All(argument => argument == node.Arguments[0] || IsClosed(argument))
                ? Trees.Call(
                    typeof(CollectedWindow),
                    nameof(CollectedWindow.DistinctCount),
                    [_element],
                    Arguments(key => StatisticReducers.HashOf(key, new OperatorCall(node, lambda => lambda)).As(typeof(ulong?)))
                )
                : null;
        }

        Type keyType = StatisticReducers.KeyType(node.Type);
        Expression KeyOf(Expression value)
        {
            Type result = typeof(Nullable<>).MakeGenericType(keyType);
            Column own = Expression.Parameter(value.Type, "value");
            Expression key = StatisticReducers.KeyOf(own.As(Nullable.GetUnderlyingType(own.Type) ?? own.Type), keyType).As(result);
            return Expression.Invoke(Expression.Lambda(Expression.Condition(own.IsNotNull(), key, Expression.Default(result)), own), value);
        }

        return StatisticReducers.Interpolated(
            Trees.Call(
                typeof(CollectedWindow),
                nameof(CollectedWindow.Percentile),
                [_element, keyType],
                [.. Arguments(KeyOf), Visit(node.Arguments[2])]
            ),
            node.Type
        );
    }

    /// <summary>A function from an element to a nullable value of what the selector gives, or to null if a Where leaves it out.</summary>
    private static LambdaExpression Picking(
        Type type,
        MethodCallExpression[] steps,
        Expression selector,
        Func<Expression, Expression> valueOf
    )
    {
        Column element = Expression.Parameter(type, "element");
        if (steps is not [var step, .. var rest])
        {
            return Expression.Lambda(valueOf(Expression.Invoke(selector, element)), element);
        }

        Expression applied = Expression.Invoke(step.Arguments[1], element);
        bool filters = step.Method.Name == nameof(Enumerable.Where);
        Expression next = Expression.Invoke(Picking(filters ? type : applied.Type, rest, selector, valueOf), filters ? element : applied);
        return Expression.Lambda(filters ? Expression.Condition(applied, next, Expression.Default(next.Type)) : next, element);
    }
}
