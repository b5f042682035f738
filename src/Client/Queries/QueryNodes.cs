using System.Linq.Expressions;
using System.Reflection;
using DryadNet.Operators;
using DryadNet.Planner.Expressions;
using DryadNet.Vertex;

namespace DryadNet.Queries;

/// <summary>Recognizes the parts of a query as the user's program built it.</summary>
internal static class QueryNodes
{
    /// <summary>No program reaches a query through more members in a row, and a tree made by hand must not exhaust the stack.</summary>
    private const int LongestPath = 32;

    public static bool IsOperator(Expression node) => node is MethodCallExpression call && call.Method.IsOperator();

    /// <summary>Whether the lambda of a Where, Select or SelectMany takes the element's index too.</summary>
    public static bool TakesIndex(MethodCallExpression call) =>
        call.Method.DeclaringType == typeof(Queryable)
        && call.Method.GetParameters()[1].ParameterType.GenericTypeArguments[0].GenericTypeArguments.Length > 2;

    /// <summary>Whether it is a query. What First gives is a value, even if the elements are queries.</summary>
    public static bool IsSequence(Expression node) =>
        node.Type.IsAssignableTo(typeof(IQueryable))
        && !(
            node is MethodCallExpression { Method.IsGenericMethod: true } call
            && call.Method.GetGenericMethodDefinition().ReturnType.IsGenericParameter
        );

    /// <summary>The query in a constant, a captured variable or a field of one. No code of the user's runs to get it.</summary>
    public static IQueryable? CapturedQuery(Expression node) =>
        (node.Type.IsInterface || node.Type.IsAssignableTo(typeof(IQueryable)))
        && node.Type.IsAssignableTo(typeof(System.Collections.IEnumerable))
            ? Read(node, LongestPath) as IQueryable
            : null;

    /// <summary>A value as a captured variable, which plans and messages call by this name.</summary>
    public static Expression Holding(object? value, Type type, string name = "query") =>
        Expression.Field(Expression.Constant(Generics.New<object>(typeof(Variable<>), [type], [value, name])), nameof(Variable<>.query));

    private static object? Read(Expression node, int steps)
    {
        if (node is not MemberExpression { Member: var member, Expression: var owner } || steps == 0)
        {
            return (node as ConstantExpression)?.Value;
        }

        FieldInfo? field = Members.FieldOf(member);
        return owner is null ? field?.GetValue(null)
            : field is not null && Read(owner, steps - 1) is { } target && field.DeclaringType!.IsInstanceOfType(target)
                ? field.GetValue(target)
            : null;
    }

    private sealed class Variable<T>(T value, string name) : QueryVariable(name)
    {
        public readonly T query = value;
    }
}
