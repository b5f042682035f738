using System.Collections;
using System.Linq.Expressions;
using DryadNet.Operators;
using DryadNet.Planner.Expressions;
using DryadNet.Planner.Translation;

namespace DryadNet.Queries;

/// <summary>
/// LINQ does not call a selector for the elements that an operator jumps over, so they throw nothing. Such an operator goes first.
/// <code>
/// before:  lines.Select(int.Parse).Skip(1)
/// after:   lines.Skip(1).Select(int.Parse)
/// </code>
/// </summary>
internal static class SkippedSelectors
{
    /// <summary>A longer chain of selectors is evaluated as it stands.</summary>
    private const int MostSteps = 100;

    public static Expression Rewrite(MethodCallExpression call)
    {
        string name = call.Method.Name;
        bool picksOne = OperatorTable.Has(name, OperatorTraits.PicksOne);
        if (
            call.Method.DeclaringType != typeof(Queryable)
            || !(picksOne || OperatorTable.Has(name, OperatorTraits.Seeks) || (name == "Take" && call.Arguments[1].Type == typeof(Range)))
            || call.Arguments.Any(argument => argument.Type.IsAssignableTo(typeof(LambdaExpression)))
        )
        {
            return call;
        }

        var selects = new List<MethodCallExpression>();
        Expression source = Lift(call.Arguments[0], selects, MostSteps);
        LambdaExpression?[] selectors = [.. selects.Select(select => select.Arguments[1].AsLambda())];
        bool acts = selectors.Any(selector => selector is null || Effects.MayAct(selector.Body));
        if (
            !(acts || selectors.Any(selector => Effects.MayThrow(selector!.Body)))
            || (acts && !picksOne && !CanJump(source))
            || call.Arguments[0].Type.ElementType() != call.Method.GetGenericArguments()[0]
        )
        {
            return call;
        }

        Expression Select(Expression chosen) =>
            selects.Aggregate(chosen, (input, select) => select.Update(null, [input, select.Arguments[1]]));
        return name switch
        {
            "Any" => On(source, name),
            "Last" or "LastOrDefault" => On(
                Select(On(On(source, "Reverse"), "Take", Expression.Constant(1))),
                name.Replace("Last", "First", StringComparison.Ordinal),
                [.. call.Arguments.Skip(1)]
            ),
            "ElementAt" or "ElementAtOrDefault" => RangeOf(CapturedValue.Evaluate(call.Arguments[1])) is { } range
                ? On(Select(On(source, "Take", Expression.Constant(range))), name, Expression.Constant(0))
                : call,
            _ => Select(On(source, name, call.Arguments[1])),
        };
    }

    /// <summary>The query without its last selectors, which are listed in their order. A Take may stand between them.</summary>
    private static Expression Lift(Expression query, List<MethodCallExpression> selects, int reach)
    {
        if (reach == 0 || query is not MethodCallExpression { Arguments: [var input, var argument] } call || !QueryNodes.IsOperator(call))
        {
            return query;
        }

        if (call.Method.Name is "Select" or "Map" && !QueryNodes.TakesIndex(call))
        {
            Expression source = Lift(input, selects, reach - 1);
            selects.Add(call);
            return source;
        }

        return call.Method.Name == "Take" && Lift(input, selects, reach - 1) is var below && below != input
            ? On(below, "Take", argument)
            : query;
    }

    /// <summary>Whether LINQ jumps over the results of a Select on this source. Files count as the list of their records.</summary>
    private static bool CanJump(Expression source) =>
        source switch
        {
            QueryRoot { Source: CollectionSource { Items: var items } } => items is IList
                || items.GetType().DeclaringType == typeof(Enumerable),
            MethodCallExpression hint when OperatorTable.Has(hint.Method.Name, OperatorTraits.Hint) => CanJump(hint.Arguments[0]),
            MethodCallExpression call => OperatorTable.Has(call.Method.Name, OperatorTraits.Seekable),
            _ => true,
        };

    /// <summary>The range of the one element at an index, if there can be one.</summary>
    private static Range? RangeOf(object? place) =>
        place switch
        {
            int and >= 0 and var index => RangeOf((Index)index),
            Index { IsFromEnd: true, Value: > 0 } index => index..^(index.Value - 1),
            Index { IsFromEnd: false, Value: < int.MaxValue } index => index..(index.Value + 1),
            _ => null,
        };

    private static MethodCallExpression On(Expression source, string name, params Expression[] arguments) =>
        Expression.Call(typeof(Queryable), name, [source.Type.ElementType()!], [source, .. arguments]);
}
