using DryadNet.Jobs;
using DryadNet.Storage;

namespace DryadNet.Planner;

/// <summary>
/// A node of the plan DAG: an ordered list of partitions of rows. Nodes are told apart by reference, so one that two others use is
/// computed once. A node passes on its input's columns unless it says otherwise; <see cref="Demand"/> finds those that are needed.
/// </summary>
internal abstract record PlanNode
{
    /// <summary>The operator that the user wrote.</summary>
    public string Origin { get; init; } = "";

    /// <summary>How many rows it is expected to yield, once joins are ordered, if its sources have statistics.</summary>
    public double? EstimatedRows { get; init; }

    public abstract IReadOnlyList<PlanNode> Inputs { get; }

    public abstract PlanNode WithInputs(IReadOnlyList<PlanNode> inputs);

    public virtual bool Equals(PlanNode? other) => ReferenceEquals(this, other);

    public override int GetHashCode() => System.Runtime.CompilerServices.RuntimeHelpers.GetHashCode(this);

    public sealed override string ToString() => $"{GetType().Name} {Origin}";
}

internal abstract record SourceNode : PlanNode
{
    public sealed override IReadOnlyList<PlanNode> Inputs => [];

    public sealed override PlanNode WithInputs(IReadOnlyList<PlanNode> inputs) => this;
}

internal abstract record UnaryNode(PlanNode Input) : PlanNode
{
    public override IReadOnlyList<PlanNode> Inputs => [Input];

    public override PlanNode WithInputs(IReadOnlyList<PlanNode> inputs) => this with { Input = inputs[0] };
}

/// <summary>Reads a source of the storage layer, with a column for each of its fields.</summary>
internal sealed record ScanNode(DataSource Source, IReadOnlyList<Column> Fields) : SourceNode
{
    public IReadOnlyList<ScanCondition> Conditions { get; init; } = [];

    public bool WholeFiles { get; init; }
}

/// <summary>Reads a materialized table, whose rows have exactly these columns.</summary>
internal sealed record TableNode(DatasetId Dataset, IReadOnlyList<Column> Columns, Properties Properties, long Bytes) : SourceNode;

/// <summary>Reads a collection that the client uploads before the job, up to a number of elements.</summary>
internal sealed record UploadNode(System.Collections.IEnumerable Items, int? Partitions, Column Item, long Limit = long.MaxValue)
    : SourceNode
{
    public bool MayBeEndless { get; init; }
}

/// <summary>Groups rows by key. Any other column that is needed later has the value of the group's first row.</summary>
/// <param name="Input">The rows.</param>
/// <param name="Keys">With none, there is exactly one group, even of no rows.</param>
/// <param name="Aggregations">Grows until translation ends, as lambdas further on ask for aggregates.</param>
internal sealed record AggregateNode(PlanNode Input, IReadOnlyList<KeyColumn> Keys, IReadOnlyList<Aggregation> Aggregations)
    : UnaryNode(Input)
{
    public AggregatePhase Phase { get; init; }

    /// <summary>The columns that give the order of the input. A group's first row is the one with the least.</summary>
    public IReadOnlyList<Column> Positions { get; init; } = [];

    /// <summary>Whether the input lies in its order, so that no positions have to be compared.</summary>
    public bool IsInOrder { get; init; } = true;

    /// <summary>If set, the input is sorted by these, which keeps equal keys close, and groups are streamed.</summary>
    public IReadOnlyList<SortKey>? Runs { get; init; }
}

internal enum AggregatePhase
{
    Complete,
    Partial,
    Final,
}

/// <summary>The partitions of each input in turn. <c>Sources[i][j]</c> is the column of input i that becomes column j.</summary>
internal sealed record ConcatNode(
    IReadOnlyList<PlanNode> Parts,
    IReadOnlyList<Column> Columns,
    IReadOnlyList<IReadOnlyList<Column>> Sources
) : PlanNode
{
    public override IReadOnlyList<PlanNode> Inputs => Parts;

    public override PlanNode WithInputs(IReadOnlyList<PlanNode> inputs) => this with { Parts = inputs };
}

/// <summary>A stable sort: of the whole input, or after placement of each partition.</summary>
internal sealed record SortNode(PlanNode Input, IReadOnlyList<SortKey> Keys) : UnaryNode(Input)
{
    /// <summary>How many rows are wanted of it.</summary>
    public long? Limit { get; init; }

    /// <summary>A column that ascends with the keys. If set, rows that are equal in it end up in one partition.</summary>
    public Column? Together { get; init; }

    /// <summary>If set, the order matters only among rows that are equal in these keys.</summary>
    public IReadOnlyList<KeyColumn>? Within { get; init; }

    /// <summary>Whether the partitions are already ranges of the keys, and have to stay as they are.</summary>
    public bool IsLocal { get; init; }
}

/// <summary>Gives each partition to a function as a sequence. Its only column is <paramref name="Item"/>.</summary>
/// <param name="Input">The rows.</param>
/// <param name="Element">Makes an element of the sequence from a row.</param>
/// <param name="Items">Stands for the sequence in <paramref name="Function"/>.</param>
/// <param name="Function">The results.</param>
/// <param name="Item">One of the results.</param>
internal sealed record ApplyNode(PlanNode Input, Expression Element, Column Items, Expression Function, Column Item) : UnaryNode(Input)
{
    /// <summary>If set, rows with equal keys must share a partition. With no keys, all rows must.</summary>
    public IReadOnlyList<KeyColumn>? Together { get; init; }

    /// <summary>Whether its memory grows with its input, so that it shares its stage with no other operator that holds rows.</summary>
    public bool IsStateful { get; init; }

    /// <summary>Whether its results may depend on where the partitions begin and end.</summary>
    public bool SeesPartitions { get; init; }

    /// <summary>A single row whose columns the function reads.</summary>
    public PlanNode? Side { get; init; }

    public override IReadOnlyList<PlanNode> Inputs => Side is null ? [Input] : [Input, Side];

    public override PlanNode WithInputs(IReadOnlyList<PlanNode> inputs) =>
        this with
        {
            Input = inputs[0],
            Side = Side is null ? null : inputs[1],
        };
}

/// <summary>Reads all partitions of a stage's output as one.</summary>
internal sealed record GatherNode(PlanNode Input) : UnaryNode(Input);
