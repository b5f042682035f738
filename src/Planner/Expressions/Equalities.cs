using System.Reflection;

namespace DryadNet.Planner.Expressions;

/// <summary>Two values that a condition finds equal by a comparer, or with none by the default one.</summary>
internal sealed record Equality(Expression Left, Expression Right, CapturedValue? Comparer = null);

/// <summary>Takes conditions apart, to find those that a join can test by key.</summary>
internal static class Equalities
{
    public static IEnumerable<Expression> Conjuncts(Expression condition) => Operands(condition, ExpressionType.AndAlso);

    public static IEnumerable<Expression> Disjuncts(Expression condition) => Operands(condition, ExpressionType.OrElse);

    public static bool IsRecordOperator(MethodInfo method) =>
        method.Name is "op_Equality" or "op_Inequality"
        && method.IsDefined(typeof(System.Runtime.CompilerServices.CompilerGeneratedAttribute));

    /// <summary>The two sides of a test that holds only for values that are equal as keys, where null equals null.</summary>
    public static Equality? Sides(Expression condition)
    {
        Equality? sides = condition switch
        {
            BinaryExpression { NodeType: ExpressionType.Equal, IsLiftedToNull: false } equal
                when (
                    equal.Method is null ? equal.Left.Type.IsValueType : IsBuiltInOperator(equal.Method) || IsRecordOperator(equal.Method)
                ) => new(equal.Left, equal.Right),
            UnaryExpression { NodeType: ExpressionType.Not, Method: null, Operand: BinaryExpression { IsLiftedToNull: false } opposite }
                when opposite.NodeType == ExpressionType.NotEqual && Logic.Not(opposite) is BinaryExpression equal => Sides(equal),

            // Only an anonymous type has members here, and it equals another as a key does.
            MethodCallExpression
            {
                Method.Name: nameof(Equals),
                Object: NewExpression { Members: not null } left,
                Arguments: [var right]
            } => new(left, right.WithoutUpcasts()),
            MethodCallExpression call when call.Method == TextIntrinsics.Equal => new(
                TextIntrinsics.Decode(call.Arguments[0], isSlice: true),
                call.Arguments[1]
            ),
            MethodCallExpression { Method.Name: nameof(Equals), Object: { Type.IsValueType: true } left, Arguments: [var right] }
                when Effects.IsBuiltIn(left.Type) => new(left, right),

            // ToString gives the string itself, and throws for null as Equals does.
            MethodCallExpression { Method.Name: nameof(Equals), Object: { } left, Arguments: [var right, ..] } call
                when left.Type == typeof(string) => OfStrings(
                Expression.Call(left, nameof(ToString), null),
                right,
                call.Arguments.ElementAtOrDefault(1)
            ),
            MethodCallExpression { Method.Name: nameof(Equals), Object: null, Arguments: [var left, var right, ..] } call
                when call.Method.DeclaringType == typeof(string) => OfStrings(left, right, call.Arguments.ElementAtOrDefault(2)),
            MethodCallExpression { Method.Name: nameof(Equals), Object: { } comparer, Arguments: [var left, var right] }
                when left.Type == typeof(string) => OfStrings(left, right, comparer),
            _ => null,
        };
        return sides is var (a, b, _) && a.Type == b.Type && KeyTraits.Refusal(a.Type, null) is null ? sides : null;
    }

    /// <summary>Whether values that are equal as keys always pass the test. NaN does not.</summary>
    public static bool KeysDecide(Type type) =>
        (Nullable.GetUnderlyingType(type) ?? type) is var plain && plain != typeof(double) && plain != typeof(float);

    /// <summary>A comparer or comparison that is known before the job.</summary>
    public static bool TryGetComparer(Expression comparer, out object? known)
    {
        (bool isKnown, known) = comparer.WithoutUpcasts() switch
        {
            ConstantExpression constant => (true, constant.Value),
            DefaultExpression { Type.IsValueType: false } => (true, null),
            CapturedValue captured => (true, captured.Value),
            MemberExpression { Expression: null, Member: PropertyInfo property } when property.DeclaringType == typeof(StringComparer) => (
                true,
                property.GetValue(null)
            ),
            _ => (false, null),
        };
        return isKnown;
    }

    private static IEnumerable<Expression> Operands(Expression condition, ExpressionType kind)
    {
        var pending = new Stack<Expression>([condition]);
        while (pending.TryPop(out Expression? next))
        {
            if (next is BinaryExpression { Method: null, IsLifted: false } both && both.NodeType == kind)
            {
                pending.Push(both.Right);
                pending.Push(both.Left);
            }
            else
            {
                yield return next;
            }
        }
    }

    /// <summary>An equality of strings, if the comparison or comparer that it goes by is known before the job.</summary>
    private static Equality? OfStrings(Expression left, Expression right, Expression? how)
    {
        object? known = how is not null && TryGetComparer(how, out object? given) ? given : null;
        known = known is StringComparison comparison && Enum.IsDefined(comparison) ? StringComparer.FromComparison(comparison) : known;
        return how is null ? new(left, right)
            : known is not StringComparer || KeyTraits.StringHash(known) is null ? null
            : new(left, right, new CapturedValue(known, typeof(StringComparer), "comparer"));
    }

    private static bool IsBuiltInOperator(MethodInfo method) => Effects.IsBuiltIn(method.DeclaringType!);
}
