using DryadNet.Storage;

namespace DryadNet.Planner;

/// <summary>Rough sizes of nodes in bytes, for choosing among joins. A wrong one costs time, never an answer.</summary>
/// <param name="measure">The sizes of some sources. It may run a job, so it is asked only for plans with joins.</param>
internal sealed class SizeEstimates(Func<IReadOnlyList<(DataSource Source, ScanRequest Request)>, long[]?> measure)
{
    private const double Unknown = 1e10;
    private const double BytesPerElement = 32;

    private readonly Dictionary<DataSource, double> _sources = [];
    private readonly Dictionary<PlanNode, double> _nodes = PlanGraph.NewMap<double>();

    /// <summary>Learns the sizes of the plan's sources and nodes.</summary>
    public void Survey(PlanGraph graph)
    {
        var demand = new Demand(graph);
        ScanNode[] scans =
        [
            .. graph.Nodes.OfType<ScanNode>().Where(scan => scan.Source is not RangeSource && !_sources.ContainsKey(scan.Source)),
        ];
        long[]? sizes = scans.Length == 0 ? null : measure([.. scans.Select(scan => (scan.Source, ScanRequests.For(scan, demand)))]);
        for (int i = 0; i < scans.Length; i++)
        {
            _sources[scans[i].Source] = sizes?[i] ?? Unknown;
        }

        graph.Nodes.ForEach(node => Of(node));
    }

    public double Of(PlanNode node)
    {
        if (!_nodes.TryGetValue(node, out double bytes))
        {
            System.Runtime.CompilerServices.RuntimeHelpers.EnsureSufficientExecutionStack();
            _nodes[node] = bytes = node switch
            {
                ScanNode { Source: RangeSource range } => 8.0 * range.Count,
                ScanNode scan => _sources.GetValueOrDefault(scan.Source, Unknown),
                TableNode table => table.Bytes,
                UploadNode upload => upload.Items is System.Collections.ICollection list ? list.Count * BytesPerElement : Unknown,
                FilterNode filter => Of(filter.Input) / 2,
                UnnestNode unnest => Of(unnest.Input) * 4,
                PrefixNode prefix => Math.Min(Of(prefix.Input), prefix.Rows * BytesPerElement),
                AggregateNode aggregate => aggregate.Keys.Count == 0 ? BytesPerElement : Of(aggregate.Input) / 2,
                JoinNode { Left.Keys.Count: 0 } cross => Of(cross.Left.Input) * Math.Max(1, Of(cross.Right.Input) / BytesPerElement),
                JoinNode join => Math.Max(Of(join.Left.Input), Of(join.Right.Input)),
                ConcatNode concat => concat.Parts.Sum(Of),
                _ => Of(node.Inputs[0]),
            };
        }

        return bytes;
    }
}
