using System.Reflection;

namespace DryadNet.Planner.Expressions;

/// <summary>
/// A <em>shape</em> says how columns make the user's element: a column, a text to decode, a group, or a constructor that only stores
/// other shapes. Reading a member of a shape is reading a column, so the object is made only where user code needs it whole.
/// </summary>
internal static class Shapes
{
    /// <summary>The values that a trivial constructor or initializer stores, or null if the expression is anything else.</summary>
    public static IReadOnlyList<Expression>? Parts(Expression shape) =>
        shape switch
        {
            NewExpression creation when StoredFields(creation) is not null =>
            [
                .. creation.Arguments.Select((argument, i) => argument.As(creation.Constructor!.GetParameters()[i].ParameterType)),
            ],
            MemberInitExpression init
                when Parts(init.NewExpression) is { } arguments && init.Bindings.All(binding => StoredField(binding) is not null) =>
            [
                .. arguments,
                .. init.Bindings.Select(binding => ((MemberAssignment)binding).Expression.As(StoredField(binding)!.FieldType)),
            ],
            _ => null,
        };

    /// <summary>Whether a key's shape is one column that may be null, as opposed to an object that is made from its columns.</summary>
    public static bool MayBeNull(Expression key) => key.Type.CanBeNull() && Parts(key) is null && !RowIntrinsics.IsRow(key, out _, out _);

    public static Expression WithParts(Expression shape, IReadOnlyList<Expression> parts)
    {
        if (shape is NewExpression creation)
        {
            return creation.Update(parts);
        }

        var init = (MemberInitExpression)shape;
        int arguments = init.NewExpression.Arguments.Count;
        return init.Update(
            init.NewExpression.Update(parts.Take(arguments)),
            init.Bindings.Select((binding, i) => ((MemberAssignment)binding).Update(parts[arguments + i]))
        );
    }

    /// <summary>The field that each of <see cref="Parts"/> goes to.</summary>
    public static FieldInfo[] Fields(Expression shape) =>
        shape is MemberInitExpression init
            ? [.. StoredFields(init.NewExpression)!, .. init.Bindings.Select(binding => StoredField(binding)!)]
            : StoredFields((NewExpression)shape)!;

    /// <summary>Whether an initializer replaces what the constructor stored, so that one of the parts is not in the element.</summary>
    public static bool Overwrites(Expression shape) =>
        Fields(shape) is var fields && fields.DistinctBy(stored => (stored.Module, stored.MetadataToken)).Count() < fields.Length;

    public static bool BuildAlike(Expression left, Expression right) =>
        left.NodeType == right.NodeType
        && left.Type == right.Type
        && Parts(right) is not null
        && ConstructorOf(left) == ConstructorOf(right)
        && Fields(left).SequenceEqual(Fields(right));

    /// <summary>A member of a shape, if that needs no object.</summary>
    public static Expression? Read(Expression shape, MemberInfo member)
    {
        if (shape.WithoutUpcasts() is GroupLeaf { Key: { } key } && member.Name == nameof(IGrouping<,>.Key))
        {
            return key;
        }

        if (IsOptional(shape, out Column? has, out Expression? present) && Read(present, member) is { } value)
        {
            return Expression.Condition(has, value, Expression.MakeMemberAccess(Expression.Default(shape.Type), member));
        }

        FieldInfo? field = Members.FieldOf(member);
        if (field is null || Parts(shape) is not { } parts)
        {
            return null;
        }

        int index = Array.FindLastIndex(Fields(shape), stored => stored.HasSameMetadataDefinitionAs(field));
        return index < 0 ? null : parts[index].As(member is PropertyInfo property ? property.PropertyType : field.FieldType);
    }

    /// <summary>The right side of an outer join. Its columns are zero where it is missing, which for a plain column is already its default.</summary>
    public static Expression Optional(Column has, Expression shape) =>
        shape is Column || (TextIntrinsics.IsDecode(shape, out Expression? text) && text is Column)
            ? shape
            : Expression.Condition(has, shape, Expression.Default(shape.Type));

    public static bool IsOptional(
        Expression shape,
        [System.Diagnostics.CodeAnalysis.NotNullWhen(true)] out Column? has,
        [System.Diagnostics.CodeAnalysis.NotNullWhen(true)] out Expression? present
    )
    {
        (has, present) =
            shape is ConditionalExpression { Test: Column test, IfFalse: DefaultExpression } choice && IsShape(choice.IfTrue)
                ? (test, choice.IfTrue)
                : (null, null);
        return has is not null && present is not null;
    }

    public static bool IsShape(Expression value) =>
        value is Column
        || GroupLeaf.Behind(value) is not null
        || (InMemoryQueries.SequenceOf(value) is { } sequence && IsShape(sequence.WithoutUpcasts()))
        || IsOptional(value, out _, out _)
        || (
            (TextIntrinsics.IsDecode(value, out Expression? text) || TextIntrinsics.IsSplit(value, out text, out _, out _))
            && text is Column
        )
        || (RowIntrinsics.IsRow(value, out _, out Expression[] cells) && cells.All(IsShape))
        || Parts(value)?.All(IsShape) == true;

    /// <summary>The same shape over other columns.</summary>
    public static Expression Rebase(Expression shape, Func<Column, Column> map) =>
        shape.Replace(node =>
            node switch
            {
                Column column => map(column),
                GroupLeaf group => group.Rebase(map),
                _ => null,
            }
        );

    /// <summary>Code that makes the element. Groups are collected for it.</summary>
    public static Expression Construct(Expression shape) => shape.Replace(node => (node as GroupLeaf)?.Collect());

    public static FieldInfo? StoredField(MemberBinding binding) =>
        binding is MemberAssignment
            ? binding.Member as FieldInfo ?? (binding.Member is PropertyInfo property ? Members.TrivialSetter(property) : null)
            : null;

    private static ConstructorInfo? ConstructorOf(Expression shape) =>
        ((shape as MemberInitExpression)?.NewExpression ?? (NewExpression)shape).Constructor;

    // Built-in types and Nullable are single values, however their constructors look. In an explicit layout, fields may overlap.
    private static FieldInfo[]? StoredFields(NewExpression creation) =>
        Effects.IsBuiltIn(creation.Type) || creation.Type == typeof(object) || Nullable.GetUnderlyingType(creation.Type) is not null ? null
        : creation.Type.IsExplicitLayout ? null
        : creation.Constructor is null ? []
        : Members.TrivialConstructor(creation.Constructor);
}
