using DryadNet.Storage;

namespace DryadNet.Planner.Rules;

/// <summary>
/// AssumePartitionedBy speaks of the partitions that the user knows of. Files are then not split, and a promise about rows
/// whose partitions the engine chooses is not used. This runs first, while the plan still has the sorts that the user wrote.
/// <code>
/// query:   ReadCsv&lt;Visit&gt;("users/*.csv").AssumePartitionedBy(v => v.User).CountBy(v => v.User)
/// before:  aggregate by User (promise of User (scan of any splits))
/// after:   aggregate by User (promise of User (scan of whole files))
/// </code>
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

        // A collection that is not read to its end is dealt out differently.
        bool mayStopEarly = graph.Nodes.Any(node => node is PrefixNode);
        bool HasKnownPartitions(PlanNode source) =>
            source switch
            {
                UploadNode upload => upload.Partitions is not null && !mayStopEarly,
                ScanNode { Source: RangeSource range } => range.Partitions is not null,
                _ => source is not (ConcatNode or JoinNode or SortNode or AggregateNode or WindowNode or TableNode),
            };

        return sources.Count == 0
            ? graph
            : graph.Rewrite(
                (node, old) =>
                    node switch
                    {
                        ScanNode scan when sources.ContainsValue(old) => scan with { WholeFiles = true },
                        HintNode hint when sources.TryGetValue(old, out PlanNode? source) && !HasKnownPartitions(source) => hint.Input,
                        _ => node,
                    }
            );
    }
}
