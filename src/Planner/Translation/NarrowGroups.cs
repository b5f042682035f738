using System.Reflection;

namespace DryadNet.Planner;

/// <summary>
/// Collects a group without the members that its expression never reads.
/// <code>
/// query:   sales.GroupBy(s => s.Shop).Select(g => g.OrderBy(s => s.Day).Zip(g.OrderBy(s => s.Day).Skip(1), (a, b) => b.Amount - a.Amount).Max())
/// before:  read and shuffle all columns
/// after:   read and shuffle [Shop, Day, Amount]
/// </code>
/// The other members have their default values, which nothing can tell as long as the elements go only through operators that pass them
/// on or read their stored members. Whatever holds an element has its type in its own, so types show where they go.
/// </summary>
internal sealed class NarrowGroups(Type element)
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

    public static Expression Apply(Expression call)
    {
        GroupShape? group = null;
        if (!call.Contains(node => (group = node as GroupShape) is not null) || Shapes.Parts(group!.Element) is not { } parts)
        {
            return call;
        }

        var uses = new NarrowGroups(group.Element.Type);
        if (uses.Holds(call.Type) || call.Contains(node => !uses.Allows(node)))
        {
            return call;
        }

        bool[] isRead = [.. Shapes.Fields(group.Element).Select(field => uses._read.Exists(field.HasSameMetadataDefinitionAs))];
        Expression narrow = Shapes.WithParts(
            group.Element,
            [.. parts.Select((part, i) => isRead[i] ? Shapes.Construct(part) : Expression.Default(part.Type))]
        );
        return isRead.Contains(false) && group.CollectOnly(narrow) is { } elements
            ? call.Replace(node => node == group ? elements : null)
            : call;
    }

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

    private static bool IsRangeQuery(Type type) => type.IsGenericType && type.GetGenericTypeDefinition() == typeof(RangeQuery<,,>);

    private bool Holds(Type type) =>
        type == element || (type.HasElementType && Holds(type.GetElementType()!)) || type.GenericTypeArguments.Any(Holds);

    /// <summary>Whether a node does nothing with the elements that it is given but pass them on or read a member.</summary>
    private bool Allows(Expression node)
    {
        List<Expression> given = Children(node).FindAll(child => Holds(child.Type));
        if (given.Count == 0)
        {
            return true;
        }

        switch (node)
        {
            case MethodCallExpression call when GroupElements.IsLinq(call):
                return Keeps(call.Method, call.Arguments)
                    && (
                        Passing.Contains(call.Method.Name)
                        || (ByKey.Contains(call.Method.Name) && call.Arguments is [_, LambdaExpression key, ..] && !Holds(key.ReturnType))
                    );
            case MethodCallExpression { Object: NewExpression query } when IsRangeQuery(query.Type):
            case NewExpression when IsRangeQuery(node.Type):
            case TryExpression { Body: MethodCallExpression { Object: NewExpression search } } when IsRangeQuery(search.Type):
                return true;
            case MemberExpression member when member.Expression is not GroupShape:
                FieldInfo? field = member.Member as FieldInfo ?? Members.TrivialGetter((PropertyInfo)member.Member);
                _read.AddRange(field is null ? [] : [field]);
                return field is not null && (member.Expression!.Type == element || member.Expression.Type.IsSealed);
            case LambdaExpression lambda:
                return !Holds(lambda.Body.Type) || Holds(lambda.ReturnType);
            case NewExpression creation:
                return Shapes.Parts(creation) is not null
                    && Holds(creation.Type)
                    && Keeps(creation.Constructor!, creation.Arguments)
                    && !given.Exists(part => part is GroupShape);
            case UnaryExpression { NodeType: ExpressionType.Convert, Method: null }:
                return node.Type == typeof(IEnumerable<>).MakeGenericType(element);
            default:
                return false;
        }
    }

    /// <summary>Whether each argument that holds elements still shows that in the type of its parameter, and is no code that cannot be seen.</summary>
    private bool Keeps(MethodBase method, IReadOnlyList<Expression> arguments) =>
        method
            .GetParameters()
            .All(parameter =>
                arguments[parameter.Position] is var argument
                && Holds(argument.Type) == Holds(parameter.ParameterType)
                && (!Holds(argument.Type) || !argument.Type.IsSubclassOf(typeof(Delegate)) || argument is LambdaExpression)
            );
}
