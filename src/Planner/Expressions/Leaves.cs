namespace DryadNet.Planner;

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

    /// <summary>Whether two comparers are known to be the same. Null is the default one.</summary>
    public static bool SameComparer(CapturedValue? left, CapturedValue? right) =>
        ReferenceEquals(left?.Value, right?.Value) || (left?.Value is StringComparer comparer && comparer.Equals(right?.Value));

    public override string ToString() => name;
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

    public static StageValue Texts { get; } = new(typeof(TextArena), nameof(StageProgram.Texts));

    public static StageValue Buckets { get; } = new(typeof(int), nameof(StageProgram.Buckets));

    public static StageValue Groups { get; } = new(typeof(GroupSpace), nameof(StageProgram.Groups));

    /// <summary>The member of <see cref="StageProgram"/> that gives it.</summary>
    public string Member { get; }

    public override string ToString() => Member;
}
