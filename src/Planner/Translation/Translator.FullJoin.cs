namespace DryadNet.Planner.Translation;

internal sealed partial class Translator
{
    /// <summary>Both sides become optional. A right row with no partner has zeros in all columns of the left side.</summary>
    private Relation FullJoin(OperatorCall call, Relation left)
    {
        Relation right = Input(call, 1);
        Expression[] values = [Apply(left, call.Lambdas[0], left.Shape), Apply(right, call.Lambdas[1], right.Shape)];
        (KeyColumn[][] keys, Expression key) = KeyBinder.Equality([left, right], values, call.Comparer);
        if (keys[0].Length == 0 || Shapes.MayBeNull(key))
        {
            // One more key keeps null from matching null. A residual condition would try every pair of such rows.
            Expression isNull = keys[1] is [var only] ? Expression.Not(only.Column.IsNotNull()) : Expression.Constant(false);
            keys[0] = [.. keys[0], new KeyColumn(left.ColumnOf(Expression.Constant(false), name: "isNull"))];
            keys[1] = [.. keys[1], new KeyColumn(right.ColumnOf(isNull, name: "isNull"))];
        }

        PlanNode? caught = left.Mix();
        IReadOnlyList<Column> rightPositions = left.Order.IsKept ? right.Place() : [];
        Column hasLeft = left.ColumnOf(Expression.Constant(true), name: "found"),
            hasRight = right.ColumnOf(Expression.Constant(true), name: "found");
        var names = new Renaming();
        left.Add(new JoinNode(new JoinSide(left.Node, keys[0], null), new JoinSide(right.Node, keys[1], names.Bindings), JoinKind.Full));

        // A key that was computed from the left columns is zero too in those rows, which is not what computing it would give.
        left.Known = [];
        Column[] positions =
        [
            .. left.Order.Positions.Select(position =>
                left.ColumnOf(Expression.Condition(hasLeft, position, Expression.Constant(Positions.Beyond)), name: "position")
            ),
            .. rightPositions.Select(names.Of),
        ];
        left.Order = left.Order with { Positions = positions, Parts = 0 };
        if (caught is not null)
        {
            // LINQ comes to the right rows with no partner only if the left side ends well.
            left.Filter(Expression.OrElse(hasLeft, Expression.Not(left.EndingOf(caught).Member(nameof(Ending.HasFailed)))));
        }

        left.Rethrow(caught);
        Expression partner = Shapes.Optional(names.Of(hasRight), Shapes.Rebase(right.Shape, names.Of));
        left.Project(call.Lambdas[2], Apply(left, call.Lambdas[2], Shapes.Optional(hasLeft, left.Shape), partner));
        return left;
    }
}
