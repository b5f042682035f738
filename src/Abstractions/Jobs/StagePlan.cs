using System.Collections.Immutable;

namespace DryadNet.Jobs;

/// <summary>
/// One program, run over every partition of its partitioned inputs, which all have the same count. A stage with no partitioned
/// input has one partition.
/// </summary>
internal sealed record StagePlan
{
    public required StageId Id { get; init; }

    /// <summary>The user's operators in this stage, for people.</summary>
    public required string Name { get; init; }

    /// <summary>The vertex program: a type's full name in the job's vertex assembly, or else an assembly-qualified name.</summary>
    public required string Program { get; init; }

    public ImmutableArray<StageInput> Inputs { get; init; } = [];

    public StageRole Role { get; init; }

    /// <summary>
    /// Null for a pointwise output: each vertex writes one partition for each that it was given. Otherwise each vertex writes one
    /// bucket for each partition of the group, and a consumer's partition is that bucket of every vertex, in vertex order.
    /// </summary>
    public PartitionGroupId? Shuffle { get; init; }

    /// <summary>For a stage that is not itself the shuffle but needs its count, such as the one that chooses range boundaries.</summary>
    public PartitionGroupId? Prepares { get; init; }

    /// <summary>Whether the output can be far larger than the input, so that a small input promises nothing.</summary>
    public bool MayExpand { get; init; }

    /// <summary>Whether its code acts on the world outside the job, so that a vertex runs again only after a failure.</summary>
    public bool Acts { get; init; }

    /// <summary>For MapAsync: how many calls its attempts may have under way together.</summary>
    public int? MostCalls { get; init; }

    /// <summary>
    /// Only a prefix of the (pointwise) output is wanted: up to this many rows, or up to the first vertex that reports
    /// <see cref="VertexResult.EndsSequence"/>. Vertices start in order. Once the finished prefix suffices, all later partitions
    /// count as empty, whatever their vertices did. A failure, deferred or not, counts only if the rows before it do not suffice.
    /// </summary>
    public long? PrefixRows { get; init; }

    /// <summary>
    /// For a prefix stage: a deferred failure that counts, and that lasts through its retries, ends the output instead of the job.
    /// Consumers are given it as <see cref="InputSpec.Ending"/>.
    /// </summary>
    public bool EndsAtFailure { get; init; }

    /// <summary>Whether rows leave its vertices while they run, and not only at their end, so that a pipe from them can gain.</summary>
    public bool Streams { get; init; }

    /// <summary>Set when the job manager may broadcast this stage's join or split its heavy partitions.</summary>
    public AdaptiveJoin? Join { get; init; }

    /// <summary>
    /// A program that merges this stage's partial aggregates, for aggregation trees. It has one partitioned input, the buckets of
    /// several vertices, and writes one partition of the same row type for each bucket.
    /// </summary>
    public string? Combiner { get; init; }

    /// <summary>Where a <see cref="StageRole.Materialize"/> stage's output is kept.</summary>
    public DatasetId? Dataset { get; init; }

    /// <summary>
    /// For the <see cref="StageRole.Commit"/> stage: whether it can run again after an interrupted attempt, which may have committed
    /// some outputs and may even still be running.
    /// </summary>
    public bool MayRepeat { get; init; }

    /// <summary>For the <see cref="StageRole.Cleanup"/> stage, the names of the job's outputs.</summary>
    public string[]? Outputs { get; init; }
}

/// <summary>The partitions of all <paramref name="Producers"/>, one after another. A shuffle is always the only producer.</summary>
internal sealed record StageInput(ImmutableArray<Producer> Producers, InputKind Kind);

/// <summary>A stage of this job or a dataset: exactly one is set.</summary>
internal readonly record struct Producer(StageId? Stage, DatasetId? Dataset);

internal enum InputKind
{
    /// <summary>Partition i of the stage reads partition i of the input.</summary>
    Partitioned,

    /// <summary>As <see cref="Partitioned"/>, and the vertex is told how many rows precede each partition, and the total.</summary>
    Numbered,

    /// <summary>Every vertex reads all partitions, in order: a gather or a broadcast.</summary>
    Whole,
}

/// <summary>
/// A join of two shuffled inputs, which are the stage's only partitioned ones and feed no other stage, where nothing later relies
/// on the partitioning. The job manager may run the build side first and, if it is small, have the probe side's producer write
/// pointwise and read the build side whole. It may also split a heavy probe partition by producer into several, each of which
/// reads the same build partition.
/// </summary>
internal sealed record AdaptiveJoin(int ProbeInput, int BuildInput);
