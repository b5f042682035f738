using DryadNet.Jobs;
using DryadNet.Storage;

namespace DryadNet.Planner.Plan;

/// <summary>Reads a source of the storage layer, with a column for each of its fields.</summary>
internal sealed record ScanNode(DataSource Source, IReadOnlyList<Column> Fields) : SourceNode
{
    public IReadOnlyList<ScanCondition> Conditions { get; init; } = [];

    public bool WholeFiles { get; init; }

    /// <summary>If set, scans with the same object read the splits of one listing, and so the same files.</summary>
    public object? Listing { get; init; }

    public ScanRequest RequestFor(Demand demand) =>
        new([.. Enumerable.Range(0, Fields.Count).Where(i => demand.Needs(this, Fields[i]))], [.. Conditions]) { WholeFiles = WholeFiles };
}

/// <summary>Reads a materialized table, whose rows have exactly these columns.</summary>
internal sealed record TableNode(DatasetId Dataset, IReadOnlyList<Column> Columns, Properties Properties, long Bytes) : SourceNode;

/// <summary>Reads a collection that the client uploads before the job, up to a number of elements.</summary>
internal sealed record UploadNode(System.Collections.IEnumerable Items, int? Partitions, Column Item, long Limit = long.MaxValue)
    : SourceNode
{
    public bool MayBeEndless { get; init; }
}
