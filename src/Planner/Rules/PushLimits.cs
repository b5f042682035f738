using System.Runtime.CompilerServices;

namespace DryadNet.Planner.Rules;

/// <summary>
/// Tells the nodes below a Take how few rows are wanted: a sort becomes a top-k, and numbering and uploads stop early.
/// <code>
/// query:   sales.OrderBy(s => s.Price).Take(10)
/// before:  stop after 10 (sort by Price (sales))
/// after:   stop after 10 (top 10 by Price (sales))
/// </code>
/// </summary>
internal sealed class PushLimits(PlanGraph graph)
{
    /// <summary>A top-k ends in one vertex, so a larger one is a sort like any other.</summary>
    private const long LargestTopK = 100_000;
    private const int FarthestReach = 100;

    public static PlanGraph Apply(PlanGraph graph) =>
        graph.Rewrite(
            (node, _) =>
                node is PrefixNode { While: null, Catches: false } prefix
                    ? prefix with
                    {
                        Input = new PushLimits(graph).Limit(prefix.Input, prefix.Rows, FarthestReach),
                    }
                    : node
        );

    /// <summary>A prefix may have many rows to spare, and each would be a call of somebody's service.</summary>
    private static FilterNode Exactly(PlanNode input, long rows, string origin)
    {
        (Column index, Column total) = (Expression.Parameter(typeof(long), "index"), Expression.Parameter(typeof(long), "total"));
        var numbered = new NumberNode(new PrefixNode(input, rows) { Origin = origin }, index, total) { Origin = origin };
        return new FilterNode(numbered, Expression.LessThan(index, CapturedValue.Of(rows, "count"))) { Skips = 0, Origin = origin };
    }

    private PlanNode Limit(PlanNode node, long rows, int reach)
    {
        RuntimeHelpers.EnsureSufficientExecutionStack();
        return reach == 0 || graph.IsShared(node)
            ? node
            : node switch
            {
                ComputeNode or EvaluateNode or PositionNode or AttachNode or EndingNode or HintNode => node.WithInputs(
                    [Limit(node.Inputs[0], rows, reach - 1), .. node.Inputs.Skip(1)]
                ),
                FilterNode { Skips: long skipped } filter => filter with { Input = Limit(filter.Input, rows + skipped, reach - 1) },
                NumberNode { Input: PrefixNode { While: null } } number => number with { Input = Limit(number.Input, rows, reach - 1) },
                NumberNode number => number with
                {
                    Input = new PrefixNode(Limit(number.Input, rows, reach - 1), rows) { Origin = number.Origin },
                },
                PrefixNode prefix => prefix with
                {
                    Input = Limit(prefix.Input, Math.Min(rows, prefix.Rows), reach - 1),
                    Rows = Math.Min(rows, prefix.Rows),
                },
                SortNode sort when (!sort.IsLocal || sort.Together is not null) && rows <= LargestTopK => sort with
                {
                    Limit = Math.Min(rows, sort.Limit ?? rows),
                },
                ApplyNode { MostCalls: not null } calls => calls with
                {
                    Input = Exactly(Limit(calls.Input, rows, reach - 1), rows, calls.Origin),
                },
                UploadNode upload => upload with { Limit = Math.Min(rows, upload.Limit) },
                ConcatNode concat => concat with
                {
                    Parts = [.. concat.Parts.Select(part => new PrefixNode(Limit(part, rows, reach - 1), rows) { Origin = concat.Origin })],
                },
                _ => node,
            };
    }
}
