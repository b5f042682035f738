namespace DryadNet.Planner.Expressions;

/// <summary>Turns operators on decimals into their twins in <see cref="DecimalMath"/>, which are inlined into the loop.</summary>
internal static class DecimalIntrinsics
{
    public static Expression? Lower(Expression node)
    {
        if (node is not BinaryExpression { Method: { } method } operation || method.DeclaringType != typeof(decimal))
        {
            return null;
        }

        string? twin = method.Name switch
        {
            "op_Addition" => nameof(DecimalMath.Add),
            "op_Subtraction" => nameof(DecimalMath.Subtract),
            "op_Multiply" => nameof(DecimalMath.Multiply),
            _ => null,
        };
        return twin is null
            ? null
            : Expression.MakeBinary(
                operation.NodeType,
                operation.Left,
                operation.Right,
                operation.IsLiftedToNull,
                typeof(DecimalMath).GetMethod(twin),
                operation.Conversion
            );
    }
}
