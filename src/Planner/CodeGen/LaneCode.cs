namespace DryadNet.Planner.CodeGen;

/// <summary>Writes a condition for <see cref="System.Numerics.Vector{T}"/>, if it only compares numbers or dates of one type.</summary>
/// <param name="scope">The method, in which the loop over vectors is about to start.</param>
/// <param name="columns">Its columns. Any other value is the same for all rows.</param>
/// <param name="type">The type of the columns.</param>
internal sealed class LaneCode(Scope scope, BatchColumns columns, Type type)
{
    public const string Vector = "System.Numerics.Vector";

    public string Lane { get; } = scope.Owner.TypeOf(LaneOf(type)!);

    public static bool Supports(Expression condition, Type type) =>
        LaneOf(type) is not null
        && condition switch
        {
            BinaryExpression { NodeType: ExpressionType.AndAlso or ExpressionType.OrElse, Method: null } both => Supports(both.Left, type)
                && Supports(both.Right, type),
            UnaryExpression { NodeType: ExpressionType.Not, Method: null } not => Supports(not.Operand, type),
            BinaryExpression comparison => MethodFor(comparison.NodeType) is not null
                && (comparison.Method is null || comparison.Method.DeclaringType == type)
                && IsOperand(comparison.Left, type)
                && IsOperand(comparison.Right, type),
            _ => false,
        };

    /// <summary>Code for the lanes that pass from row <c>j</c> on. It first writes the values that all lanes are compared with.</summary>
    public string Write(Expression condition) =>
        condition switch
        {
            BinaryExpression { NodeType: ExpressionType.AndAlso } both => $"({Write(both.Left)} & {Write(both.Right)})",
            BinaryExpression { NodeType: ExpressionType.OrElse } either => $"({Write(either.Left)} | {Write(either.Right)})",
            BinaryExpression test =>
                $"{(test.NodeType == ExpressionType.NotEqual ? "~" : "")}{Vector}.{MethodFor(test.NodeType)}<{Lane}>({Operand(test.Left)}, {Operand(test.Right)})",
            _ => $"(~{Write(((UnaryExpression)condition).Operand)})",
        };

    /// <summary>The number that a value is in memory, if values compare as those numbers do.</summary>
    private static Type? LaneOf(Type type) =>
        type == typeof(DateOnly) ? typeof(int)
        : type == typeof(TimeSpan) || type == typeof(TimeOnly) ? typeof(long)
        : !type.IsEnum && Type.GetTypeCode(type) is >= TypeCode.Int32 and <= TypeCode.Double ? type
        : null;

    private static bool IsOperand(Expression value, Type type) =>
        value.Type == type && (value is Column || (value.FreeColumns().Count == 0 && !Effects.MayThrow(value)));

    private static string? MethodFor(ExpressionType comparison) =>
        comparison switch
        {
            ExpressionType.Equal or ExpressionType.NotEqual => "Equals",
            ExpressionType.LessThan or ExpressionType.LessThanOrEqual or ExpressionType.GreaterThan or ExpressionType.GreaterThanOrEqual =>
                comparison.ToString(),
            _ => null,
        };

    private string Operand(Expression value)
    {
        if (value is Column column && columns.Has(column))
        {
            return $"{columns[column]}.Lanes<{Lane}>(j)";
        }

        string name = scope.Owner.NewName("lanes"),
            number = $"System.Runtime.CompilerServices.Unsafe.BitCast<{scope.Owner.TypeOf(type)}, {Lane}>({scope.Write(value, null)})";
        scope.Code.Line($"var {name} = new {Vector}<{Lane}>({number});");
        return name;
    }
}
