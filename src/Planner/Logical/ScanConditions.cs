using DryadNet.Storage;

namespace DryadNet.Planner.Logical;

/// <summary>
/// Says in a source's terms what every row that passes a filter satisfies, given this job's captured values.
/// <code>
/// query:   sales.Where(s => (shop == null || s.Shop == shop) &amp;&amp; (item == null || s.Item == item)), with 7 and null
/// before:  read [Shop, Item]
/// after:   read [Shop, Item] where Shop == 7
/// </code>
/// </summary>
internal static class ScanConditions
{
    /// <summary>Up to so many values of a set are compared one by one.</summary>
    private const int MostEqualities = 8;

    /// <summary>A larger set is not worth sorting, and sending to the source as well.</summary>
    private const int LargestSet = 1_000_000;

    public static ScanCondition[] Of(Expression condition, IReadOnlyList<Column> fields) =>
        [.. Equalities.Conjuncts(KnownValues.Decide(condition)).Select(part => Convert(part, fields)).OfType<ScanCondition>()];

    private static ScanCondition? Convert(Expression condition, IReadOnlyList<Column> fields) =>
        condition switch
        {
            TryExpression attempt => Convert(attempt.Body, fields),
            BinaryExpression { NodeType: ExpressionType.AndAlso, Method: null } both => (
                Convert(both.Left, fields),
                Convert(both.Right, fields)
            ) switch
            {
                ({ } left, { } right) => new AllOf(left, right),
                var (left, right) => left ?? right,
            },
            BinaryExpression { NodeType: ExpressionType.OrElse, Method: null } either => Convert(either.Left, fields) is { } left
            && Convert(either.Right, fields) is { } right
                ? new AnyOf(left, right)
                : null,
            BinaryExpression test
                when Mirror(test.NodeType) is { } mirrored && (test.Method is null || Effects.IsBuiltIn(test.Method.DeclaringType!)) =>
                Compare(test.Left, test.NodeType, test.Right, fields) ?? Compare(test.Right, mirrored, test.Left, fields),
            MethodCallExpression when HashCapturedCollections.IsLookup(condition, out ValueSet set, out Expression field) => In(
                field,
                set,
                fields
            ),
            MethodCallExpression { Method.Name: nameof(Equals), Object: null or { Type.IsValueType: true } }
                when Equalities.Sides(condition) is (var left, var right, null) && Equalities.KeysDecide(left.Type) => Compare(
                left,
                ExpressionType.Equal,
                right,
                fields
            ) ?? Compare(right, ExpressionType.Equal, left, fields),
            MethodCallExpression call when call.Method == TextIntrinsics.Equal => Compare(
                call.Arguments[0],
                ExpressionType.Equal,
                call.Arguments[1],
                fields
            ),
            MemberExpression { Member.Name: nameof(Nullable<>.HasValue), Expression: { } value } => Compare(
                value,
                ExpressionType.NotEqual,
                Expression.Constant(null),
                fields
            ),
            UnaryExpression { NodeType: ExpressionType.Not, Operand: Column flag } => Compare(
                flag,
                ExpressionType.Equal,
                Expression.Constant(false),
                fields
            ),
            UnaryExpression { NodeType: ExpressionType.Not } not
                when Convert(not.Operand, fields) is FieldComparison { Operator: ExpressionType.Equal or ExpressionType.NotEqual } plain
                    && not.Operand is not BinaryExpression { NodeType: ExpressionType.AndAlso }
                    && !HashCapturedCollections.IsLookup(not.Operand, out _, out _) => plain with
                    {
                        Operator = plain.Operator == ExpressionType.Equal ? ExpressionType.NotEqual : ExpressionType.Equal,
                    },
            Column flag => Compare(flag, ExpressionType.Equal, Expression.Constant(true), fields),
            _ => null,
        };

    private static ExpressionType? Mirror(ExpressionType comparison) =>
        comparison switch
        {
            ExpressionType.Equal or ExpressionType.NotEqual => comparison,
            ExpressionType.LessThan => ExpressionType.GreaterThan,
            ExpressionType.LessThanOrEqual => ExpressionType.GreaterThanOrEqual,
            ExpressionType.GreaterThan => ExpressionType.LessThan,
            ExpressionType.GreaterThanOrEqual => ExpressionType.LessThanOrEqual,
            _ => null,
        };

    private static FieldComparison? Compare(Expression field, ExpressionType comparison, Expression value, IReadOnlyList<Column> fields) =>
        FieldOf(field, fields) is var (index, type)
        && KnownValues.TryGet(value, out object? known)
        && (known is null ? null : AsValueOf(type, known)) is var sought
        && (known is null || sought is not null)
            ? new FieldComparison(index, comparison, sought)
            : null;

    private static ScanCondition? In(Expression field, ValueSet set, IReadOnlyList<Column> fields)
    {
        if (FieldOf(field, fields) is not var (index, type) || !set.IsExact || set.Count > LargestSet)
        {
            return null;
        }

        // A value that the field's type cannot hold matches no row. NaN is in no range, although Contains finds it.
        object?[] all = [.. set.Values.Cast<object?>()];
        object[] values = [.. all.OfType<object>().Select(value => AsValueOf(type, value)).OfType<object>()];
        if (values.Any(Storage.Mapping.Conditions.IsNaN))
        {
            return null;
        }

        var sorted = Array.CreateInstance(type, values.Length);
        values.CopyTo(sorted, 0);
        Array.Sort(sorted, type == typeof(string) ? StringComparer.Ordinal : null);
        ScanCondition? found =
            values.Length > MostEqualities ? new OneOf(index, sorted)
            : values.Length > 0 ? new OneOf(index, sorted).AsComparisons(MostEqualities)
            : null;
        var isNull = new FieldComparison(index, ExpressionType.Equal, null);
        return found is null ? isNull
            : all.Contains(null) ? new AnyOf(isNull, found)
            : found;
    }

    /// <summary>The field that an expression is, also as a nullable, a wider integer or an enum's number, and the type of its values.</summary>
    private static (int Index, Type Type)? FieldOf(Expression field, IReadOnlyList<Column> fields)
    {
        while (field is UnaryExpression { NodeType: ExpressionType.Convert, Method: null } cast && KeepsValue(cast.Operand.Type, cast.Type))
        {
            field = cast.Operand;
        }

        if (RowIntrinsics.Kept(field) is { } cell)
        {
            return FieldOf(cell, fields);
        }

        field = TextIntrinsics.IsDecode(field, out Expression? text) ? text : field;
        return field is Column column && Effects.IsBuiltIn(field.Type) && fields.ToList().IndexOf(column) is >= 0 and var index
            ? (index, field.Type == typeof(Utf8Text) ? typeof(string) : Plain(field.Type))
            : null;
    }

    private static bool KeepsValue(Type from, Type to) =>
        (to.CanBeNull() || !from.CanBeNull())
        && (
            Plain(from) == Plain(to)
            || (RangeOf(from) is var (least, most) && RangeOf(to) is var (low, high) && low <= least && most <= high)
        );

    /// <summary>Null if the type has no such value.</summary>
    private static object? AsValueOf(Type type, object value)
    {
        if (value.GetType() == type)
        {
            return value;
        }

        if (RangeOf(type) is not var (least, most) || RangeOf(value.GetType()) is null)
        {
            return null;
        }

        decimal number = System.Convert.ToDecimal(value, null);
        return number < least || number > most ? null
            : type.IsEnum ? Enum.ToObject(type, System.Convert.ChangeType(number, Enum.GetUnderlyingType(type), null))
            : System.Convert.ChangeType(number, type, null);
    }

    private static (decimal Least, decimal Most)? RangeOf(Type type) =>
        Type.GetTypeCode(Plain(type)) switch
        {
            TypeCode.SByte => (sbyte.MinValue, sbyte.MaxValue),
            TypeCode.Byte => (0, byte.MaxValue),
            TypeCode.Int16 => (short.MinValue, short.MaxValue),
            TypeCode.UInt16 => (0, ushort.MaxValue),
            TypeCode.Int32 => (int.MinValue, int.MaxValue),
            TypeCode.UInt32 => (0, uint.MaxValue),
            TypeCode.Int64 => (long.MinValue, long.MaxValue),
            TypeCode.UInt64 => (0, ulong.MaxValue),
            _ => null,
        };

    private static Type Plain(Type type) => Nullable.GetUnderlyingType(type) ?? type;
}
