using System.Reflection;

namespace DryadNet.Planner.CSharp;

/// <summary>
/// Has LINQ's operators spill where they work on a large group. <c>g.Select(f).Distinct()</c> is written as
/// <c>GroupOperators.Distinct(GroupOperators.IsLarge(g), g.Select(f), null)</c>. It is done as the code is written, so that everything
/// before sees only LINQ's own methods.
/// </summary>
internal static class GroupCalls
{
    /// <summary>The call to write instead, or null.</summary>
    public static MethodCallExpression? Replace(MethodCallExpression call)
    {
        if (!IsLinq(call) || call.Arguments.Count == 0 || !call.Method.IsGenericMethod)
        {
            return null;
        }

        Type[] types = call.Method.GetGenericArguments();
        if (IsSort(call.Arguments[0]) && IsLarge(call.Arguments.Take(1)) is not null)
        {
            switch (call.Method.Name)
            {
                case "First" or "FirstOrDefault" or "Last" or "LastOrDefault":
                    return call.Update(
                        null,
                        [Helper(nameof(GroupOperators.Unsorted), types, call.Arguments[0]), .. call.Arguments.Skip(1)]
                    );
                case "ElementAt" when call.Arguments[1].Type == typeof(int) && NumbersSortedBy(call.Arguments[0]) is { } numbers:
                    return Helper(nameof(GroupOperators.AtRank), types, numbers, call.Arguments[1]);
                case "Take" when call.Arguments[1].Type == typeof(int):
                    return Helper(nameof(GroupOperators.Top), types, [.. call.Arguments]);
            }
        }

        return TwinOf(call.Method, types) is { } twin && IsLarge(Sequences(call)) is { } isLarge
            ? Expression.Call(
                twin,
                [
                    isLarge,
                    .. call.Arguments,
                    .. twin.GetParameters()
                        .Skip(call.Arguments.Count + 1)
                        .Select(comparer => Expression.Constant(null, comparer.ParameterType)),
                ]
            )
            : null;
    }

    private static bool IsLinq(MethodCallExpression call) => call.Method.DeclaringType == typeof(Enumerable);

    private static bool IsSort(Expression value) =>
        value is MethodCallExpression call && IsLinq(call) && Is(call.Type, typeof(IOrderedEnumerable<>));

    /// <summary>What a sort puts into ascending order, if that is plain numbers by their own value.</summary>
    private static Expression? NumbersSortedBy(Expression sort) =>
        sort is MethodCallExpression { Method.Name: "Order" or "OrderBy", Arguments: [var source, ..] arguments } call
        && (arguments is [_] || (arguments is [_, LambdaExpression key] && key.Body == key.Parameters[0]))
        && call.Method.GetGenericArguments()[0] is var type
        && (type == typeof(int) || type == typeof(long) || type == typeof(double))
            ? source
            : null;

    private static bool Is(Type type, Type definition) => type.IsGenericType && type.GetGenericTypeDefinition() == definition;

    private static MethodCallExpression Helper(string name, Type[]? types, params Expression[] arguments) =>
        Expression.Call(typeof(GroupOperators), name, types, arguments);

    /// <summary>A twin takes a flag, the operator's parameters, and a comparer even if the operator's overload has none.</summary>
    private static MethodInfo? TwinOf(MethodInfo method, Type[] types) =>
        typeof(GroupOperators)
            .GetMember(method.Name, BindingFlags.Public | BindingFlags.Static)
            .Cast<MethodInfo>()
            .Where(twin => twin.GetGenericArguments().Length == types.Length)
            .Select(twin => twin.MakeGenericMethod(types))
            .FirstOrDefault(twin =>
                TypesOf(twin).Skip(1).ToArray() is var offered
                && (TypesOf(method).SequenceEqual(offered) || TypesOf(method).SequenceEqual(offered[..^1]))
            );

    private static IEnumerable<Type> TypesOf(MethodInfo method) => method.GetParameters().Select(parameter => parameter.ParameterType);

    private static IEnumerable<Expression> Sequences(MethodCallExpression call) =>
        call.Arguments.Where((_, i) => i == 0 || Is(call.Method.GetParameters()[i].ParameterType, typeof(IEnumerable<>)));

    /// <summary>Code that tells whether any of the sequences comes from a large group, or null if none can.</summary>
    private static Expression? IsLarge(IEnumerable<Expression> sequences)
    {
        Expression? test = null;
        for (var pending = new Stack<Expression>(sequences); pending.TryPop(out Expression? sequence);)
        {
            if (sequence is UnaryExpression { NodeType: ExpressionType.Convert or ExpressionType.TypeAs, Method: null } cast)
            {
                pending.Push(cast.Operand);
            }
            else if (sequence is MethodCallExpression { Arguments.Count: > 0 } call && IsLinq(call))
            {
                Sequences(call).ToList().ForEach(pending.Push);
            }
            else if (GroupIn(sequence) is { } group)
            {
                Expression one = Helper(nameof(GroupOperators.IsLarge), null, group);
                test = test is null ? one : Expression.OrElse(one, test);
            }
        }

        return test;
    }

    /// <summary>What may be a group, as code that can be evaluated once more without effect.</summary>
    private static Expression? GroupIn(Expression sequence) =>
        sequence switch
        {
            MethodCallExpression { Object: { } state } when Is(state.Type, typeof(CollectState<>)) => GroupIn(
                Expression.Property(state, nameof(CollectState<>.Elements))
            ),
            _ => (Is(sequence.Type, typeof(IEnumerable<>)) || Is(sequence.Type, typeof(IGrouping<,>))) && IsStored(sequence)
                ? sequence
                : null,
        };

    private static bool IsStored(Expression? value) =>
        value switch
        {
            ParameterExpression => true,
            MemberExpression { Expression: { } owner, Member: var member } => IsStored(owner)
                && (
                    member is FieldInfo || Is(owner.Type, typeof(CollectState<>)) || Members.TrivialGetter((PropertyInfo)member) is not null
                ),
            _ => false,
        };
}
