using System.Reflection;

namespace DryadNet.Planner;

/// <summary>Takes conditions apart, to find those that a join can test by key.</summary>
internal static class Equalities
{
    public static IEnumerable<Expression> Conjuncts(Expression condition)
    {
        var pending = new Stack<Expression>([condition]);
        while (pending.TryPop(out Expression? next))
        {
            if (next is BinaryExpression { NodeType: ExpressionType.AndAlso, Method: null, IsLifted: false } both)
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

    public static bool IsRecordOperator(MethodInfo method) =>
        method.Name is "op_Equality" or "op_Inequality"
        && method.IsDefined(typeof(System.Runtime.CompilerServices.CompilerGeneratedAttribute));

    /// <summary>The two sides of a test that holds only for values that are equal as keys, where null equals null.</summary>
    public static (Expression Left, Expression Right)? Sides(Expression condition)
    {
        (Expression Left, Expression Right)? sides = condition switch
        {
            BinaryExpression { NodeType: ExpressionType.Equal, IsLiftedToNull: false } equal
                when (
                    equal.Method is null ? equal.Left.Type.IsValueType : IsBuiltInOperator(equal.Method) || IsRecordOperator(equal.Method)
                ) => (equal.Left, equal.Right),
            MethodCallExpression call when call.Method == TextIntrinsics.Equal => (
                TextIntrinsics.Decode(call.Arguments[0], isSlice: true),
                call.Arguments[1]
            ),
            MethodCallExpression { Method.Name: nameof(Equals), Object: { Type.IsValueType: true } left, Arguments: [var right] }
                when Effects.IsBuiltIn(left.Type) => (left, right),

            // ToString gives the string itself, and throws for null as Equals does.
            MethodCallExpression { Method.Name: nameof(Equals), Object: { } left, Arguments: [var right] }
                when left.Type == typeof(string) => (Expression.Call(left, nameof(ToString), null), right),
            MethodCallExpression { Method.Name: nameof(Equals), Object: null, Arguments: [var left, var right] } call
                when call.Method.DeclaringType == typeof(string) => (left, right),
            _ => null,
        };
        return sides is var (a, b) && a.Type == b.Type && KeyTraits.Refusal(a.Type, null) is null ? sides : null;
    }

    /// <summary>Whether values that are equal as keys always pass the test. NaN does not.</summary>
    public static bool KeysDecide(Type type) =>
        (Nullable.GetUnderlyingType(type) ?? type) is var plain && plain != typeof(double) && plain != typeof(float);

    private static bool IsBuiltInOperator(MethodInfo method) => Effects.IsBuiltIn(method.DeclaringType!);
}
