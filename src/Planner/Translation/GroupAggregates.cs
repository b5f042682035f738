using System.Diagnostics.CodeAnalysis;
using DryadNet.Windows;
using static DryadNet.Planner.Translation.GroupElements;

namespace DryadNet.Planner.Translation;

/// <summary>
/// Finds the aggregates of groups in an expression, also behind Where and Select, and has them computed while the rows are grouped.
/// That is earlier than LINQ computes them, and for every group; so unless the expression is sure to ask for one, what its lambdas
/// throw is kept in the state and thrown when it is read.
/// </summary>
internal sealed class GroupAggregates(Relation rows, bool usesIntrinsics, bool isConditional = false) : TreeVisitor
{
    private int _conditions = isConditional ? 1 : 0;

    [return: NotNullIfNotNull(nameof(node))]
    public override Expression? Visit(Expression? node)
    {
        int branches = node?.NodeType
            is ExpressionType.Conditional
                or ExpressionType.AndAlso
                or ExpressionType.OrElse
                or ExpressionType.Coalesce
                or ExpressionType.Try
                or ExpressionType.Switch
                or ExpressionType.Block
                or ExpressionType.Loop
                or ExpressionType.Lambda
            ? 1
            : 0;
        _conditions += branches;
        Expression? visited = base.Visit(node);
        _conditions -= branches;
        return visited;
    }

    protected override Expression VisitMethodCall(MethodCallExpression node) =>
        Rank(node) ?? CountDistinct(node) ?? Decompose(node) ?? Project(node) ?? Search(node) ?? base.VisitMethodCall(node);

    protected override Expression VisitMember(MemberExpression node) => Rank(node) ?? base.VisitMember(node);

    /// <summary>The aggregate of a group that a call is, as a value of its state, or null if it is none.</summary>
    public Expression? Decompose(MethodCallExpression node)
    {
        // What Contains looks for would be evaluated for each element.
        if (
            !(IsLinq(node) || node.Method.IsStatistic())
            || OperatorTable.Named(node.Method.Name)?.Family != OperatorFamily.Reducing
            || (node.Method.Name == "Contains" && !Effects.IsPure(node.Arguments[1]))
        )
        {
            return null;
        }

        var steps = new Stack<MethodCallExpression>();
        Expression source = (InMemoryQueries.SequenceOf(node.Arguments[0]) ?? node.Arguments[0]).WithoutUpcasts();
        for (; source is MethodCallExpression step && IsStep(step); source = step.Arguments[0].WithoutUpcasts())
        {
            steps.Push(step);
        }

        if (
            GroupShape.Within(source) is not { } group
            || !steps.Append(node).All(call => call.Arguments.Skip(1).All(argument => IsEarly(argument, group)))
        )
        {
            return null;
        }

        var call = new OperatorCall(node, lambda => lambda);
        if (call.ComparerArgument?.FreeColumns().Count > 0 || (call.Name == "Aggregate" && call.Lambdas.Count > 1))
        {
            return null;
        }

        var elements = new GroupElements(group, rows.Origin, usesIntrinsics);
        foreach (MethodCallExpression step in steps)
        {
            elements.Add(step);
        }

        elements.Rows.SeenAs(node.Method.GetParameters()[0].ParameterType.ElementType());
        Reduction reduction = node.Method.IsStatistic()
            ? new StatisticReducers(call, elements.Rows, elements.Apply(call.Lambda!, elements.Rows.Shape)).Reduce()
            : new Reducers(call, elements.Rows, elements.Apply, () => group.Positions).Reduce();
        Aggregation aggregation = reduction.Aggregation with { Steps = elements.Steps, Origin = rows.Origin };
        bool mayGoUnasked = _conditions > 0 || !SeesEveryGroup(group) || aggregation.DecidedAfter is not null;
        bool compares =
            call.Name is "Min" or "Max" or "MinBy" or "MaxBy"
            && (call.Comparer is not null || !Effects.IsBuiltIn(aggregation.Add.Arguments[0].Type));
        if (mayGoUnasked && (compares || aggregation.Expressions.Any(Effects.MayThrow)))
        {
            aggregation = aggregation with
            {
                State = Expression.Parameter(typeof(GuardedState<>).MakeGenericType(aggregation.Self.Type), aggregation.Self.Name),

                // Whether it is decided before an element throws depends on their order.
                IsCommutative = aggregation.IsCommutative && aggregation.DecidedAfter is null,
            };
        }

        return reduction.Finish(group.StateOf(aggregation));
    }

    /// <summary>A Select that only picks plain values from a group's elements is done before they are collected, so they are never made.</summary>
    private Expression? Project(MethodCallExpression node) =>
        IsStep(node) && node.Method.Name == nameof(Enumerable.Select) && PlainValueOf(node) is var (group, value)
            ? group.CollectOnly(value)
            : null;

    /// <summary>Finds <c>g.Select(…).Distinct().Count()</c>, also with <c>DistinctBy</c> and on plain elements.</summary>
    private UnaryExpression? CountDistinct(MethodCallExpression node) =>
        node is { Method.Name: nameof(Enumerable.Count) or nameof(Enumerable.LongCount), Arguments: [var source] }
        && IsLinq(node)
        && source.WithoutUpcasts() is MethodCallExpression distinct
        && IsLinq(distinct)
        && (distinct.Method.Name, distinct.Arguments) switch
        {
            (nameof(Enumerable.Distinct), [var values]) => PlainValueOf(values.WithoutUpcasts()),
            (nameof(Enumerable.DistinctBy), [var elements, LambdaExpression key]) => PlainValueOf(elements, key),
            _ => null,
        }
            is var (group, value)
        && group.CountDistinct(value, rows.Origin) is { } count
            ? Expression.ConvertChecked(count.Member(nameof(CountState.Count)), node.Type)
            : null;

    /// <summary>If a sequence is a group or a Select of one, and has plain values that are safe to compute before grouping, their expression.</summary>
    private (GroupShape Group, Expression Value)? PlainValueOf(Expression values)
    {
        Column element = Expression.Parameter(values.Type.ElementType()!, "element");
        return
            values
                is MethodCallExpression
            {
                Method.Name: nameof(Enumerable.Select),
                Arguments: [var source, LambdaExpression selector]
            } select
            && IsStep(select)
            ? PlainValueOf(source, selector)
            : PlainValueOf(values, Expression.Lambda(element, element));
    }

    private (GroupShape Group, Expression Value)? PlainValueOf(Expression source, LambdaExpression selector) =>
        usesIntrinsics
        && GroupShape.Within(source) is { } group
        && Effects.IsBuiltIn(selector.ReturnType)
        && IsEarly(selector, group)
        && Inliner.Apply(selector, usesIntrinsics, group.Element) is var value
        && !value.Contains(part => part is Leaf and not CapturedValue)
        && Effects.IsPure(value)
        && !Effects.MayThrow(value)
            ? (group, value)
            : null;

    private Expression? Rank(Expression node) =>
        usesIntrinsics
            ? new RankGroups(rows.Origin, group => _conditions > 0 || !SeesEveryGroup(group), VisitPerElement).Rewrite(node)
            : null;

    private Expression? Search(MethodCallExpression node) => usesIntrinsics ? Visit(SearchGroupsByRange.Rewrite(node)) : null;

    /// <summary>Visits the body of a lambda, which LINQ may not call at all.</summary>
    private Expression VisitPerElement(Expression body) => new GroupAggregates(rows, usesIntrinsics, isConditional: true).Visit(body);

    private bool SeesEveryGroup(GroupShape group)
    {
        PlanNode node = rows.Node;
        while (node is ComputeNode or EvaluateNode)
        {
            node = node.Inputs[0];
        }

        return ReferenceEquals(node, group.Node);
    }
}
