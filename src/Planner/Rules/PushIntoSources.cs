using DryadNet.Storage;

namespace DryadNet.Planner;

/// <summary>Tells a source the conditions on its fields, so that it can skip what cannot match. The conditions stay in the plan.</summary>
internal static class PushIntoSources
{
    private const int FarthestReach = 100;

    public static PlanGraph Apply(PlanGraph graph) =>
        graph.Rewrite(
            (node, _) =>
                node is FilterNode filter && Tell(filter.Input, filter.Condition, graph, FarthestReach) is { } input
                    ? filter with
                    {
                        Input = input,
                    }
                    : node
        );

    private static PlanNode? Tell(PlanNode node, Expression condition, PlanGraph graph, int reach)
    {
        if (reach == 0 || graph.IsShared(node))
        {
            return null;
        }

        if (node is ScanNode scan)
        {
            ScanCondition[] added = [.. Equalities.Conjuncts(condition).Select(part => Convert(part, scan)).OfType<ScanCondition>()];
            return added.Length == 0 ? null : scan with { Conditions = [.. scan.Conditions, .. added] };
        }

        return
            node is ComputeNode or FilterNode or HintNode or PositionNode && Tell(node.Inputs[0], condition, graph, reach - 1) is { } input
            ? node.WithInputs([input])
            : null;
    }

    private static ScanCondition? Convert(Expression condition, ScanNode scan) =>
        condition switch
        {
            TryExpression attempt => Convert(attempt.Body, scan),
            BinaryExpression { NodeType: ExpressionType.AndAlso, Method: null } both => (
                Convert(both.Left, scan),
                Convert(both.Right, scan)
            ) switch
            {
                ({ } left, { } right) => new AllOf(left, right),
                var (left, right) => left ?? right,
            },
            BinaryExpression { NodeType: ExpressionType.OrElse, Method: null } either => Convert(either.Left, scan) is { } left
            && Convert(either.Right, scan) is { } right
                ? new AnyOf(left, right)
                : null,
            BinaryExpression test
                when Mirror(test.NodeType) is { } mirrored && (test.Method is null || Effects.IsBuiltIn(test.Method.DeclaringType!)) =>
                Compare(test.Left, test.NodeType, test.Right, scan) ?? Compare(test.Right, mirrored, test.Left, scan),
            MethodCallExpression call when call.Method == TextIntrinsics.Equal => Compare(
                call.Arguments[0],
                ExpressionType.Equal,
                call.Arguments[1],
                scan
            ),
            MemberExpression { Member.Name: nameof(Nullable<>.HasValue), Expression: { } value } => Compare(
                value,
                ExpressionType.NotEqual,
                Expression.Constant(null),
                scan
            ),
            UnaryExpression { NodeType: ExpressionType.Not, Operand: Column flag } => Compare(
                flag,
                ExpressionType.Equal,
                Expression.Constant(false),
                scan
            ),
            UnaryExpression { NodeType: ExpressionType.Not } not
                when Convert(not.Operand, scan) is FieldComparison { Operator: ExpressionType.Equal or ExpressionType.NotEqual } plain
                    && not.Operand is not BinaryExpression { NodeType: ExpressionType.AndAlso } => plain with
                    {
                        Operator = plain.Operator == ExpressionType.Equal ? ExpressionType.NotEqual : ExpressionType.Equal,
                    },
            Column flag => Compare(flag, ExpressionType.Equal, Expression.Constant(true), scan),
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

    private static FieldComparison? Compare(Expression field, ExpressionType comparison, Expression value, ScanNode scan)
    {
        field =
            TextIntrinsics.IsDecode(field, out Expression? text) ? text
            : field is UnaryExpression { NodeType: ExpressionType.Convert } lift
            && Nullable.GetUnderlyingType(lift.Type) == lift.Operand.Type
                ? lift.Operand
            : field;
        int index = field is Column column ? scan.Fields.ToList().IndexOf(column) : -1;
        if (index < 0 || !Effects.IsBuiltIn(field.Type) || value.Contains(node => node is Column or StageValue) || !Effects.IsPure(value))
        {
            return null;
        }

        try
        {
            object? known = Captures.Evaluate(
                value is UnaryExpression { NodeType: ExpressionType.Convert, Operand: ConstantExpression or CapturedValue } lifted
                && Nullable.GetUnderlyingType(value.Type) == lifted.Operand.Type
                    ? lifted.Operand
                    : value
            );
            return
                known is null
                || known.GetType()
                    == (field.Type == typeof(Utf8Text) ? typeof(string) : Nullable.GetUnderlyingType(field.Type) ?? field.Type)
                ? new FieldComparison(index, comparison, known)
                : null;
        }
        catch (SystemException)
        {
            // The condition throws this again if a row reaches it.
            return null;
        }
    }
}
