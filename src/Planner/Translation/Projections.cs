namespace DryadNet.Planner.Translation;

/// <summary>
/// Makes a selector's result the relation's element, and keeps what LINQ would have run although no later operator uses it: a member that
/// calls code which is not known to be pure, and a whole selector that can throw.
/// </summary>
internal static class Projections
{
    /// <param name="rows">The relation, with whatever the value needs.</param>
    /// <param name="selector">As the user wrote it.</param>
    /// <param name="value">Its body for a row.</param>
    public static void Project(this Relation rows, LambdaExpression selector, Expression value)
    {
        rows.Shape = rows.Bind(value);
        if (ColumnsOf(selector.Body, rows.Shape, Effects.MayAct) is { Length: > 0 } acting)
        {
            rows.Add(new EvaluateNode(rows.Node, acting) { Acts = true });
        }

        if (ColumnsOf(value, rows.Shape, part => !Shapes.IsShape(part) && Effects.MayThrow(part)) is { Length: > 0 } throwing)
        {
            rows.Add(new EvaluateNode(rows.Node, throwing) { UnlessNeeded = rows.Shape.FreeColumns() });
        }
    }

    /// <summary>The columns of a shape that hold those members of a value that pass a test.</summary>
    private static Column[] ColumnsOf(Expression value, Expression shape, Func<Expression, bool> test) =>
        Shapes.Parts(value) is { } parts && Shapes.Parts(shape) is { } bound && parts.Count == bound.Count
            ? [.. parts.Zip(bound).SelectMany(pair => ColumnsOf(pair.First, pair.Second, test))]
        : test(value) ? [.. shape.FreeColumns()]
        : [];
}
