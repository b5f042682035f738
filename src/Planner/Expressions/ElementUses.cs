using System.Collections.ObjectModel;
using System.Reflection;

namespace DryadNet.Planner.Expressions;

/// <summary>
/// Finds the members that expressions read of the elements of a group. That is known as long as the elements go only through operators
/// that pass them on. Whatever holds an element has its type in its own, so types show where they go.
/// </summary>
internal sealed class ElementUses(Type element)
{
    private static readonly HashSet<string> Passing =
    [
        .. "Where Select SelectMany Zip Index Chunk Reverse Concat ToList ToArray AsEnumerable DefaultIfEmpty Aggregate".Split(' '),
        .. "Skip SkipLast SkipWhile Take TakeLast TakeWhile Count LongCount Any All Sum Average".Split(' '),
        .. "First FirstOrDefault Last LastOrDefault Single SingleOrDefault ElementAt ElementAtOrDefault".Split(' '),
    ];

    /// <summary>These compare only what their first lambda gives.</summary>
    private static readonly HashSet<string> ByKey =
    [
        .. "OrderBy OrderByDescending ThenBy ThenByDescending Min Max MinBy MaxBy DistinctBy".Split(' '),
    ];

    private readonly List<FieldInfo> _read = [];

    public bool Reads(FieldInfo field) => _read.Exists(field.HasSameMetadataDefinitionAs);

    public bool Holds(Type type) =>
        type == element || (type.HasElementType && Holds(type.GetElementType()!)) || type.GenericTypeArguments.Any(Holds);

    /// <summary>Whether an expression does nothing with the elements but pass them on or read stored members, which are then noted.</summary>
    public bool Allows(Expression value) => !value.Contains(node => !AllowsNode(node));

    private static List<Expression> Children(Expression parent)
    {
        List<Expression> children = [];
        parent.Replace(node =>
        {
            children.AddRange(node == parent ? [] : [node]);
            return node == parent ? null : node;
        });
        return children;
    }

    /// <summary>Whether the members of a type, other than those of object, only keep and find elements.</summary>
    private static bool IsContainer(Type? type) =>
        type is { IsGenericType: true }
        && (type.GetGenericTypeDefinition() == typeof(CollectState<>) || type.GetGenericTypeDefinition() == typeof(RangeQuery<,,>));

    private static bool IsList(Type? type) =>
        type?.Namespace == typeof(List<>).Namespace
        && type!.Name is "List`1" or "IList`1" or "IReadOnlyList`1" or "ICollection`1" or "IReadOnlyCollection`1";

    private bool AllowsNode(Expression node)
    {
        List<Expression> given = Children(node).FindAll(child => Holds(child.Type));
        if (given.Count == 0)
        {
            return true;
        }

        switch (node)
        {
            case MethodCallExpression call when call.Method.DeclaringType == typeof(Enumerable):
                return Keeps(call.Method, call.Arguments)
                    && (
                        Passing.Contains(call.Method.Name)
                        || (ByKey.Contains(call.Method.Name) && call.Arguments is [_, LambdaExpression key, ..] && !Holds(key.ReturnType))
                    );
            case MethodCallExpression call when IsContainer(call.Method.DeclaringType):

                // A grouping's key must not make it look as if it still held elements that have become objects.
                return !call.Method.GetGenericArguments().Any(Holds);
            case MethodCallExpression call:
                return (call.Method.Name is "get_Item" or "GetRange" or "ToArray" && IsList(call.Method.DeclaringType))
                    || (call.Method.Name == nameof(Ending.After) && call.Method.DeclaringType == typeof(Ending));
            case NewExpression when IsContainer(node.Type):
            case MemberExpression { Member.DeclaringType: var owner } when IsContainer(owner) || IsList(owner):
            case UnaryExpression { NodeType: ExpressionType.ArrayLength }:
                return true;
            case BinaryExpression { NodeType: ExpressionType.Equal or ExpressionType.NotEqual } test:
                return (test.Method is null || Equalities.IsRecordOperator(test.Method))
                    && (test.Left is ConstantExpression { Value: null } || test.Right is ConstantExpression { Value: null });
            case MemberExpression member:
                FieldInfo? field = Members.FieldOf(member.Member);
                _read.AddRange(field is null ? [] : [field]);
                return field is not null && (member.Expression!.Type == element || member.Expression.Type.IsSealed);
            case LambdaExpression lambda:
                return !Holds(lambda.Body.Type) || Holds(lambda.ReturnType);
            case NewExpression creation:
                return Shapes.Parts(creation) is not null && Holds(creation.Type) && Keeps(creation.Constructor!, creation.Arguments);
            case UnaryExpression { NodeType: ExpressionType.Convert, Method: null }:
            case BinaryExpression { NodeType: ExpressionType.ArrayIndex or ExpressionType.Coalesce, Conversion: null }:
            case ConditionalExpression or BlockExpression or TryExpression:
                return Holds(node.Type);
            default:
                return false;
        }
    }

    /// <summary>Whether each argument that holds elements still shows that in the type of its parameter, and is no code that cannot be seen.</summary>
    private bool Keeps(MethodBase method, ReadOnlyCollection<Expression> arguments) =>
        method
            .GetParameters()
            .All(parameter =>
                arguments[parameter.Position] is var argument
                && Holds(argument.Type) == Holds(parameter.ParameterType)
                && (!Holds(argument.Type) || !argument.Type.IsSubclassOf(typeof(Delegate)) || argument is LambdaExpression)
            );
}
