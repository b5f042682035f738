using System.Reflection;

namespace DryadNet.Planner.CSharp;

/// <summary>The symbols of C#'s operators, by node type and by method.</summary>
internal static class OperatorSyntax
{
    public const string Cast = "()";

    public static string Symbol(ExpressionType type) =>
        type switch
        {
            ExpressionType.Add or ExpressionType.AddChecked => "+",
            ExpressionType.Subtract or ExpressionType.SubtractChecked => "-",
            ExpressionType.Multiply or ExpressionType.MultiplyChecked => "*",
            ExpressionType.Divide => "/",
            ExpressionType.Modulo => "%",
            ExpressionType.And => "&",
            ExpressionType.Or => "|",
            ExpressionType.ExclusiveOr => "^",
            ExpressionType.LeftShift => "<<",
            ExpressionType.RightShift => ">>",
            ExpressionType.Equal => "==",
            ExpressionType.NotEqual => "!=",
            ExpressionType.LessThan => "<",
            ExpressionType.LessThanOrEqual => "<=",
            ExpressionType.GreaterThan => ">",
            ExpressionType.GreaterThanOrEqual => ">=",
            _ => throw new ArgumentOutOfRangeException(nameof(type)),
        };

    /// <summary>
    /// Null if C# takes the method for an ordinary one. Empty if it takes it for an operator, which cannot be called by
    /// name, but no symbol calls just that operator.
    /// </summary>
    public static string? Symbol(MethodInfo method)
    {
        if (
            !method.IsSpecialName
            || !method.IsStatic
            || !method.IsPublic
            || method.IsGenericMethod
            || method.DeclaringType is { IsAbstract: true, IsSealed: true }
        )
        {
            return null;
        }

        return (method.Name.Replace("op_Checked", "op_"), method.GetParameters().Length) switch
        {
            ("op_Implicit" or "op_Explicit", 1) => Cast,
            ("op_Addition", 2) or ("op_UnaryPlus", 1) => "+",
            ("op_Subtraction", 2) or ("op_UnaryNegation", 1) => "-",
            ("op_Multiply", 2) => "*",
            ("op_Division", 2) => "/",
            ("op_Modulus", 2) => "%",
            ("op_BitwiseAnd", 2) => "&",
            ("op_BitwiseOr", 2) => "|",
            ("op_ExclusiveOr", 2) => "^",
            ("op_LeftShift", 2) => "<<",
            ("op_RightShift", 2) => ">>",
            ("op_UnsignedRightShift", 2) => ">>>",
            ("op_Equality", 2) => "==",
            ("op_Inequality", 2) => "!=",
            ("op_LessThan", 2) => "<",
            ("op_LessThanOrEqual", 2) => "<=",
            ("op_GreaterThan", 2) => ">",
            ("op_GreaterThanOrEqual", 2) => ">=",
            ("op_LogicalNot", 1) => "!",
            ("op_OnesComplement", 1) => "~",
            ("op_True" or "op_False" or "op_Increment" or "op_Decrement", 1) => "",
            _ => null,
        };
    }
}
