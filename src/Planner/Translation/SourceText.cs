using System.Diagnostics.CodeAnalysis;

namespace DryadNet.Planner.Translation;

/// <summary>Prints a lambda for plans and messages, with C#'s operators where .NET prints Not, AndAlso, IIF and the like.</summary>
internal sealed class SourceText : TreeVisitor
{
    private const int MostChars = 200;

    public static string Of(Expression expression) => Print(new SourceText().Visit(expression));

    public static string Shorten(string text) => text.Length > MostChars ? text[..MostChars] + "…" : text;

    /// <summary>Replaces each such node, from the leaves up, by a variable whose name is the node's text.</summary>
    [return: NotNullIfNotNull(nameof(node))]
    public override Expression? Visit(Expression? node)
    {
        // The engine's own nodes print themselves, and a variable cannot take the place of a statement.
        if (node is null || node.NodeType == ExpressionType.Extension || node.Type == typeof(void))
        {
            return node;
        }

        node = base.Visit(node);
        string? text = node switch
        {
            UnaryExpression { NodeType: ExpressionType.Not or ExpressionType.OnesComplement } not => (
                not.Type == typeof(bool) || not.Type == typeof(bool?) ? "!" : "~"
            ) + Print(not.Operand),
            UnaryExpression { NodeType: ExpressionType.ArrayLength } length => $"{Print(length.Operand)}.Length",
            BinaryExpression binary when SymbolOf(binary.NodeType) is { } symbol =>
                $"({Print(binary.Left)} {symbol} {Print(binary.Right)})",
            ConditionalExpression choice => $"({Print(choice.Test)} ? {Print(choice.IfTrue)} : {Print(choice.IfFalse)})",
            _ => null,
        };

        // Shortening at each level keeps a chain of thousands of conditions from taking quadratic time.
        return text is null ? node : Expression.Parameter(node.Type, Shorten(text));
    }

    private static string Print(Expression expression) => CompilerNames.Hide(expression.ToString());

    private static string? SymbolOf(ExpressionType type) =>
        type switch
        {
            ExpressionType.AndAlso => "&&",
            ExpressionType.OrElse => "||",
            ExpressionType.And => "&",
            ExpressionType.Or => "|",
            _ => null,
        };
}
