namespace DryadNet.Planner.Logical;

/// <summary>Finds out whether reading members of a node's columns can throw, which it can only if one of them is null.</summary>
internal sealed class NullChecks
{
    private const int FarthestReach = 200;

    private readonly Dictionary<PlanNode, bool> _isFull = PlanGraph.NewMap<bool>();

    public bool MayThrow(RowNode step) =>
        step is ComputeNode or FilterNode ? step.Expressions.Any(value => MayThrow(value, step.Input)) : step.MayThrow;

    /// <summary>Whether an expression may throw for a row of a node.</summary>
    public bool MayThrow(Expression value, PlanNode node)
    {
        if (!Effects.MayThrow(value))
        {
            return false;
        }

        List<Expression> evaluated = [];
        value.Replace(part =>
        {
            if (part is MemberExpression { Expression: Column { Type.IsValueType: false } } member && IsNeverNull(member, node))
            {
                evaluated.Add(member);
            }

            return null;
        });
        for (int reach = FarthestReach; reach > 0 && node is RowNode row; reach--, node = row.Input)
        {
            evaluated.AddRange(row.Expressions);
        }

        return Effects.MayThrowAfter(value, evaluated);
    }

    /// <summary>Whether the member's owner has been dereferenced for each row, or comes from a list or an array without nulls.</summary>
    private bool IsNeverNull(MemberExpression member, PlanNode node)
    {
        for (int reach = FarthestReach; reach > 0; reach--)
        {
            var owner = (Column)member.Expression!;
            switch (node)
            {
                case UploadNode upload:
                    return upload.Item == owner && HasNoNulls(upload);
                case RowNode row when row.Defines.Contains(owner):
                    return false;
                case RowNode row when !Effects.MayThrowAfter(member, row.Expressions):
                    return true;
                case RowNode or SortNode:
                    node = node.Inputs[0];
                    break;
                case JoinNode join:
                    Column? right = join.Right.SourceOf(owner);
                    if (join.Kind == JoinKind.Full || (right is not null && join.Kind != JoinKind.Inner))
                    {
                        return false;
                    }

                    node = right is null ? join.Left.Input : join.Right.Input;
                    member = member.Update(right ?? (join.Left.Bindings is null ? owner : join.Left.SourceOf(owner)));
                    break;
                default:
                    return false;
            }
        }

        return false;
    }

    private bool HasNoNulls(UploadNode upload)
    {
        // Any other collection may run the user's code when it is enumerated.
        Type type = upload.Items.GetType();
        return _isFull.TryGetValue(upload, out bool isFull)
            ? isFull
            : _isFull[upload] =
                (type.IsSZArray || (type.IsGenericType && type.GetGenericTypeDefinition() == typeof(List<>)))
                && upload.Items is IEnumerable<object?> items
                && items.All(item => item is not null);
    }
}
