namespace DryadNet.Planner.Plan;

internal static class EarlyStops
{
    /// <summary>Whether every user of each node reads it in order, and may stop at any row.</summary>
    public static Dictionary<PlanNode, bool> FindWhatMayGoUnread(PlanGraph graph)
    {
        var demand = new Demand(graph);
        Dictionary<PlanNode, bool> unread = PlanGraph.NewMap<bool>();
        for (int i = graph.Nodes.Count - 1; i >= 0; i--)
        {
            PlanNode node = graph.Nodes[i];
            bool stops = node switch
            {
                SendingNode { Destination: Pointwise { PrefixRows: not null } } => true,
                PrefixNode { Catches: false } or PrefixNode { IsZipped: true } => true,
                NumberNode number when demand.Needs(number, number.Total) => false,
                RowNode or ConcatNode or SendingNode { Destination: Pointwise } => unread[node],
                _ => false,
            };
            foreach ((int index, PlanNode input) in node.Inputs.Index())
            {
                unread[input] = unread.GetValueOrDefault(input, true) && stops && (index == 0 || node is ConcatNode);
            }
        }

        return unread;
    }
}
