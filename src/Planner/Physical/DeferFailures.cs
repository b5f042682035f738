namespace DryadNet.Planner.Physical;

/// <summary>
/// LINQ never meets an exception that lies beyond the element where its consumer stops. Within one prefix stage the job manager sees to
/// that. This extends it to the stages before, as far as rows stream through them in order: such a stage ends its output at the
/// exception, and its readers throw that if they get so far. It works on a placed plan.
/// </summary>
internal static class DeferFailures
{
    public static PlanGraph Apply(PlanGraph graph)
    {
        if (!graph.Nodes.Exists(node => node is PrefixNode))
        {
            return graph;
        }

        Dictionary<PlanNode, bool> mayGoUnread = EarlyStops.FindWhatMayGoUnread(graph);
        return graph.Rewrite(
            (node, old) =>
                node is ExchangeNode { Destination: Pointwise { OnFailure: OnFailure.FailJob } kept } exchange
                && mayGoUnread[old]
                && MayFail(exchange.Input)
                    ? exchange with
                    {
                        Destination = new Pointwise(kept.PrefixRows ?? long.MaxValue, OnFailure.PassOn),
                    }
                    : node
        );
    }

    /// <summary>Whether the reader of a stored node has to throw what ended it.</summary>
    public static bool PassesOn(PlanNode stored) =>
        stored is ExchangeNode { Destination: Pointwise { OnFailure: OnFailure.PassOn } }
        || (stored is ConcatNode concat && concat.Parts.Any(PassesOn));

    private static bool MayFail(PlanNode node)
    {
        for (; node is RowNode row; node = row.Input)
        {
            if (row.MayThrow)
            {
                return true;
            }
        }

        return node is ApplyNode || PassesOn(node);
    }
}
