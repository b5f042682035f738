namespace DryadNet.Planner;

/// <summary>
/// AssumePartitionedBy speaks of the partitions that the user knows of. Files are then not split, and a promise about rows
/// whose partitions the engine chooses is not used.
/// </summary>
internal static class KeepFilesWhole
{
    public static PlanGraph Apply(PlanGraph graph)
    {
        Dictionary<PlanNode, PlanNode> sources = PlanGraph.NewMap<PlanNode>();
        foreach (PlanNode node in graph.Nodes.Where(node => node is HintNode { Distribution: { Hash: null, Cuts: null } }))
        {
            PlanNode source = node;
            while (source is RowNode or ApplyNode { Together: null })
            {
                source = source.Inputs[0];
            }

            sources[node] = source;
        }

        return sources.Count == 0
            ? graph
            : graph.Rewrite(
                (node, old) =>
                    node switch
                    {
                        ScanNode scan when sources.ContainsValue(old) => scan with { WholeFiles = true },
                        HintNode hint
                            when sources.GetValueOrDefault(old) is UploadNode { Partitions: null } or ConcatNode or JoinNode or SortNode =>
                            hint.Input,
                        _ => node,
                    }
            );
    }
}
