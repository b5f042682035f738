namespace DryadNet.Planner;

/// <summary>Where LINQ to Objects may leave elements unread, and so never meets what they throw.</summary>
internal static class Laziness
{
    /// <summary>Whether an operator may stop before the end of one of its inputs.</summary>
    /// <param name="name">The operator.</param>
    /// <param name="input">Which of its inputs.</param>
    /// <param name="isStopped">Whether the operator's own consumer may stop early.</param>
    public static bool MayStop(string name, int input, bool isStopped) =>
        name switch
        {
            "Take" or "TakeWhile" or "Zip" or "SequenceEqual" or "Any" or "All" or "Contains" => true,
            "First" or "FirstOrDefault" or "ElementAt" or "ElementAtOrDefault" => true,
            "Where" or "Select" or "SelectMany" or "Map" or "FlatMap" or "Cast" or "OfType" or "Index" or "AsOrdered" => isStopped,
            "AsUnordered" => isStopped,
            "Concat" or "Append" or "Prepend" or "DefaultIfEmpty" or "Skip" or "SkipWhile" or "Chunk" or "SlidingWindow" => isStopped,
            "SkipLast" or "Distinct" or "DistinctBy" or "Union" or "UnionBy" => isStopped,
            "Except" or "ExceptBy" or "Intersect" or "IntersectBy" or "Join" or "LeftJoin" or "GroupJoin" => isStopped && input == 0,
            "RightJoin" => isStopped && input == 1,
            _ => false,
        };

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
