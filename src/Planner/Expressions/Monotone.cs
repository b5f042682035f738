namespace DryadNet.Planner.Expressions;

/// <summary>An expression as a function of one key of an element, which never falls or never rises as the key grows.</summary>
/// <param name="Key">The part that depends on the element alone.</param>
/// <param name="Rises">Whether it never falls.</param>
/// <param name="Apply">The expression for a given key. Where integers would wrap around, and so lose the order, it throws.</param>
internal sealed record Monotone(Expression Key, bool Rises, Func<Expression, Expression> Apply)
{
    private const int Deepest = 8;

    public static Monotone? Of(Expression value, Column item) => Of(value, item, Deepest);

    /// <summary>For the absolute value of such a function, the function and how the value follows from it.</summary>
    public static (Monotone Signed, Func<Expression, Expression> Magnitude)? OfMagnitude(Expression value, Column item) =>
        value switch
        {
            MethodCallExpression { Method.Name: nameof(Math.Abs), Arguments: [var signed] } call
                when call.Method.DeclaringType == typeof(Math) && Of(signed, item) is { } inner => (
                inner,
                number => call.Update(null, [number])
            ),
            MethodCallExpression { Method.Name: nameof(TimeSpan.Duration), Object: { } signed } call
                when signed.Type == typeof(TimeSpan) && Of(signed, item) is { } inner => (inner, span => call.Update(span, [])),
            UnaryExpression cast when KeepsOrder(cast) && OfMagnitude(cast.Operand, item) is var (inner, magnitude) => (
                inner,
                number => cast.Update(magnitude(number))
            ),
            _ => null,
        };

    private static Monotone? Of(Expression value, Column item, int depth)
    {
        bool IsOuter(Expression part) => !part.FreeColumns().Contains(item);
        Monotone? Around(Expression part, bool keepsDirection, Func<Expression, Expression> wrap) =>
            Of(part, item, depth - 1) is { } inner ? new(inner.Key, inner.Rises == keepsDirection, key => wrap(inner.Apply(key))) : null;

        return !Effects.IsBuiltIn(value.Type) || !value.Type.IsValueType || depth == 0
            ? null
            : value switch
            {
                BinaryExpression sum when Checked(sum) is { } kind && IsOuter(sum.Right) => Around(
                    sum.Left,
                    true,
                    left => Expression.MakeBinary(kind, left, sum.Right, sum.IsLiftedToNull, sum.Method)
                ),
                BinaryExpression sum when Checked(sum) is { } kind && IsOuter(sum.Left) => Around(
                    sum.Right,
                    kind == ExpressionType.AddChecked,
                    right => Expression.MakeBinary(kind, sum.Left, right, sum.IsLiftedToNull, sum.Method)
                ),
                UnaryExpression cast when KeepsOrder(cast) => Around(cast.Operand, true, cast.Update),
                MemberExpression { Expression: { } whole } member when IsMeasure(whole.Type, member.Member.Name) => Around(
                    whole,
                    true,
                    member.Update
                ),
                _ => null,
            } ?? (value.FreeColumns().SequenceEqual([item]) ? new(value, true, key => key) : null);
    }

    private static ExpressionType? Checked(BinaryExpression sum) =>
        sum.NodeType switch
        {
            ExpressionType.Add or ExpressionType.AddChecked => ExpressionType.AddChecked,
            ExpressionType.Subtract or ExpressionType.SubtractChecked => ExpressionType.SubtractChecked,
            _ => (ExpressionType?)null,
        }
            is { } kind
        // The difference of two times of day wraps around at midnight.
        && (Nullable.GetUnderlyingType(sum.Left.Type) ?? sum.Left.Type) != typeof(TimeOnly)
            ? kind
            : null;

    private static bool IsMeasure(Type type, string member) =>
        type == typeof(TimeSpan)
            ? member.StartsWith("Total", StringComparison.Ordinal) || member is nameof(TimeSpan.Ticks) or nameof(TimeSpan.Days)
            : type == typeof(DateOnly) && member == nameof(DateOnly.DayNumber);

    private static bool KeepsOrder(UnaryExpression cast) =>
        cast.NodeType == ExpressionType.Convert
        && (
            Nullable.GetUnderlyingType(cast.Type) == cast.Operand.Type
            || (
                cast.Operand.Type == typeof(int)
                && (cast.Type == typeof(long) || cast.Type == typeof(double) || cast.Type == typeof(decimal))
            )
            || (cast.Operand.Type == typeof(long) && (cast.Type == typeof(double) || cast.Type == typeof(decimal)))
            || (cast.Operand.Type == typeof(float) && cast.Type == typeof(double))
        );
}
