namespace DryadNet.Planner.Logical;

/// <summary>Where an exception may have to wait, since LINQ to Objects might not have come to it.</summary>
internal static class FailureRisks
{
    /// <summary>Whether a node's rows may break off at an exception that a <see cref="PrefixNode"/> above it can catch.</summary>
    public static bool MayFail(PlanNode top)
    {
        HashSet<PlanNode> seen = [];
        var nulls = new NullChecks();
        for (var pending = new Stack<PlanNode>([top]); pending.TryPop(out PlanNode? node);)
        {
            switch (node)
            {
                case PrefixNode { Catches: true }:
                    break;
                case ApplyNode:
                case RowNode step when nulls.MayThrow(step):
                    return true;
                case RowNode row when seen.Add(row):
                    pending.Push(row.Input);
                    break;
                case ConcatNode concat when seen.Add(concat):
                    concat.Parts.ToList().ForEach(pending.Push);
                    break;
            }
        }

        return false;
    }

    /// <summary>Whether the rows are every pair of two inputs, which a later condition may yet narrow down to a join by key.</summary>
    public static bool IsCrossProduct(PlanNode node)
    {
        while (node is RowNode or SortNode)
        {
            node = node.Inputs[0];
        }

        return node is JoinNode { Left.Keys.Count: 0 };
    }
}
