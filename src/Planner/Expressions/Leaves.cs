using DryadNet.Operators;

namespace DryadNet.Planner.Expressions;

/// <summary>An expression node of the planner's own, which visitors do not look into.</summary>
internal abstract class Leaf(Type type) : Expression
{
    public sealed override ExpressionType NodeType => ExpressionType.Extension;

    public sealed override Type Type => type;

    protected sealed override Expression VisitChildren(ExpressionVisitor visitor) => this;
}

/// <summary>A value that travels with the job, so that the code does not depend on it.</summary>
internal sealed class CapturedValue(object? value, Type type, string name) : Leaf(type)
{
    public object? Value => value;

    /// <summary>An argument of an operator, which no element has a say in. The interpreter cannot handle spans.</summary>
    public static object? Evaluate(Expression argument) =>
        argument switch
        {
            ConstantExpression constant => constant.Value,
            CapturedValue captured => captured.Value,
            _ => Expression
                .Lambda<Func<object?>>(
                    argument
                        .Replace(node =>
                            node switch
                            {
                                CapturedValue captured => Expression.Constant(captured.Value, captured.Type),
                                QueryReference query => Expression.Constant(OwnerOf(query.Query).CreateQuery(query.Query), query.Type),
                                _ => null,
                            }
                        )
                        .As(typeof(object))
                )
                .Compile(preferInterpretation: !argument.Contains(node => node.Type.IsByRefLike))(),
        };

    public static CapturedValue Of<T>(T value, string name) => new(value, typeof(T), name);

    /// <summary>Whether two comparers are known to be the same. Null is the default one.</summary>
    public static bool SameComparer(CapturedValue? left, CapturedValue? right) =>
        ReferenceEquals(left?.Value, right?.Value) || (left?.Value is StringComparer comparer && comparer.Equals(right?.Value));

    public override string ToString() => name;

    private static IDryadProvider OwnerOf(Expression query) =>
        query switch
        {
            QueryRoot root => root.Owner,
            QueryReference reference => OwnerOf(reference.Query),
            MethodCallExpression call => OwnerOf(call.Arguments[0]),
            _ => OwnerOf(((UnaryExpression)query).Operand),
        };
}

/// <summary>A group, as part of a shape.</summary>
internal abstract class GroupLeaf(Expression? key, Type element)
    : Leaf(key is null ? typeof(IEnumerable<>).MakeGenericType(element) : typeof(IGrouping<,>).MakeGenericType(key.Type, element))
{
    /// <summary>The key's shape, or null for a group that is a plain sequence.</summary>
    public Expression? Key => key;

    /// <summary>The group that an expression is, perhaps seen as a query or as a plainer type.</summary>
    public static GroupLeaf? Behind(Expression value) =>
        value.WithoutUpcasts() switch
        {
            GroupLeaf group => group,
            MethodCallExpression
            {
                Method.Name: nameof(Queryable.AsQueryable) or nameof(Enumerable.AsEnumerable),
                Arguments: [var inner]
            } call when call.Method.DeclaringType == typeof(Queryable) || call.Method.DeclaringType == typeof(Enumerable) => Behind(inner),
            _ => null,
        };

    /// <summary>The same group under other names for its columns.</summary>
    public abstract GroupLeaf Rebase(Func<Column, Column> map);

    /// <summary>Its elements, as a sequence that code can read.</summary>
    public abstract Expression Collect();
}

/// <summary>A query of this context that a lambda names.</summary>
internal sealed class QueryReference(Expression query, Type type, string name) : Leaf(type)
{
    public Expression Query => query;

    /// <summary>The captured object, whose own members, such as a table's RecordCount, can be read.</summary>
    public object? Value { get; init; }

    public override string ToString() => name;
}

/// <summary>Something that the running stage knows.</summary>
internal sealed class StageValue : Leaf
{
    private StageValue(Type type, string member)
        : base(type) => Member = member;

    public static StageValue Partition { get; } = new(typeof(int), nameof(StageProgram.Partition));

    /// <summary>Memory for a text that an expression builds. Like any other text, that one is good only until its batch ends.</summary>
    public static StageValue Texts { get; } = new(typeof(TextArena), nameof(Texts));

    public static StageValue Buckets { get; } = new(typeof(int), nameof(StageProgram.Buckets));

    public static StageValue Groups { get; } = new(typeof(GroupSpace), nameof(StageProgram.Groups));

    public static StageValue Ranges { get; } = new(typeof(RangeFinder), nameof(StageProgram.Ranges));

    /// <summary>For <see cref="OfPart"/>, the value.</summary>
    public long? Part { get; private init; }

    /// <summary>The number of one input of a Concat. It is not in the code, so that all inputs of one shape share theirs.</summary>
    public static StageValue OfPart(long number) => new(typeof(long), nameof(StageProgram.PartNumber)) { Part = number };

    /// <summary>The member of <see cref="StageProgram"/> that gives it. Only <see cref="Texts"/> has none.</summary>
    public string Member { get; }

    public override string ToString() => Member;
}
