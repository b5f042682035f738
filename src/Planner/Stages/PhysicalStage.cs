using DryadNet.Jobs;
using DryadNet.Storage;

namespace DryadNet.Planner.Stages;

internal enum StageKind
{
    /// <summary>Runs the nodes below an exchange and writes it.</summary>
    Exchange,

    /// <summary>Lists a source.</summary>
    List,

    /// <summary>Runs the nodes below a range exchange and keeps a few keys.</summary>
    Sample,

    /// <summary>Chooses a range exchange's boundaries from the samples.</summary>
    Boundaries,
    Commit,
    Cleanup,
}

/// <summary>A numbered place in a stage's code, which stores its number in <see cref="StageProgram.Step"/>.</summary>
/// <param name="Node">The node that the code is for.</param>
/// <param name="Origin">The user's operator that an exception there is blamed on, or null for none.</param>
/// <param name="FollowsSource">Whether the source's current row is the one that the code works on.</param>
internal sealed record Site(PlanNode Node, string? Origin, bool FollowsSource)
{
    // A node's own equality would walk the whole plan below it.
    public bool Equals(Site? other) => ReferenceEquals(Node, other?.Node) && Origin == other.Origin && FollowsSource == other.FollowsSource;

    public override int GetHashCode() => System.Runtime.CompilerServices.RuntimeHelpers.GetHashCode(Node);
}

/// <summary>A stage while it is planned.</summary>
/// <param name="id">Its place in the job.</param>
/// <param name="kind">What it does.</param>
/// <param name="node">The exchange or scan that it serves.</param>
internal sealed class PhysicalStage(StageId id, StageKind kind, PlanNode? node)
{
    // A record's own hash would walk every path of the plan below the node.
    private static readonly EqualityComparer<(PlanNode Node, InputKind Kind)> ByReference = EqualityComparer<(
        PlanNode Node,
        InputKind Kind
    )>.Create(
        (a, b) => ReferenceEquals(a.Node, b.Node) && a.Kind == b.Kind,
        place => System.Runtime.CompilerServices.RuntimeHelpers.GetHashCode(place.Node)
    );

    public StageId Id => id;

    public StageKind Kind => kind;

    public PlanNode? Node => node;

    public List<StageInput> Inputs { get; } = [];

    /// <summary>The input that each place in the stage reads. A node that two places read is there twice.</summary>
    public Dictionary<(PlanNode Node, InputKind Kind), int> InputOf { get; } = new(ByReference);

    /// <summary>The nodes that it runs, each after its inputs.</summary>
    public List<PlanNode> Nodes { get; } = [];

    public IReadOnlyList<DataSink> Sinks { get; init; } = [];

    /// <summary>For a stage that writes to a sink: whether its input's counts say how many elements precede each partition.</summary>
    public bool KnowsPlaces { get; set; }

    /// <summary>For a range exchange: the input with the boundaries.</summary>
    public int BoundaryInput { get; set; }

    /// <summary>The sites of its code by number, once that is written.</summary>
    public IReadOnlyList<Site> Sites { get; set; } = [];

    /// <summary>Null for a stage that only prepares or ends the job's work.</summary>
    public RowCounters? Counters => kind == StageKind.Exchange ? field ??= new RowCounters(this) : null;

    /// <summary>How a node reads its stored input.</summary>
    public static InputKind KindReadBy(PlanNode? reader) =>
        reader switch
        {
            GatherNode => InputKind.Whole,
            NumberNode => InputKind.Numbered,
            _ => InputKind.Partitioned,
        };
}
