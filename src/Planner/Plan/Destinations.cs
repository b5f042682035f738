using DryadNet.Jobs;
using DryadNet.Storage;

namespace DryadNet.Planner.Plan;

/// <summary>Sends its rows somewhere.</summary>
internal abstract record SendingNode(PlanNode Input, Destination Destination) : UnaryNode(Input)
{
    /// <summary>The columns of a row in order, where a reader needs just these. Otherwise they are those that are needed.</summary>
    public IReadOnlyList<Column>? Columns { get; init; }

    public override void AskInputs(Demand demand) =>
        demand.Ask(
            Input,
            (Columns ?? demand.Columns(this)).Concat(Destination.Expressions.SelectMany(Trees.FreeColumns)),
            demand.NeedsOrder(this)
        );
}

internal abstract record Destination
{
    /// <summary>What the writer evaluates for each row.</summary>
    public virtual IEnumerable<Expression> Expressions => [];
}

/// <summary>Each partition stays as it is.</summary>
internal sealed record Pointwise(long? PrefixRows = null, OnFailure OnFailure = OnFailure.FailJob) : Destination;

/// <summary>What an exception in a prefix stage does, if the rows before it are too few.</summary>
internal enum OnFailure
{
    FailJob,

    /// <summary>It ends the rows, as <see cref="PrefixNode.Catches"/> says.</summary>
    Catch,

    /// <summary>It ends the rows, and each stage that reads to their end throws it there.</summary>
    PassOn,
}

internal abstract record Shuffle(ShuffleGroup Group) : Destination;

internal sealed record HashShuffle(IReadOnlyList<KeyColumn> Keys, ShuffleGroup Group) : Shuffle(Group)
{
    public override IEnumerable<Expression> Expressions => Keys.Select(key => key.Column);
}

/// <summary>Ranges whose boundaries come from a sample. With a freedom, equal keys may be split among ranges.</summary>
internal sealed record RangeShuffle(IReadOnlyList<SortKey> Keys, ShuffleGroup Group, Freedom? SplitsTies = null) : Shuffle(Group)
{
    public override IEnumerable<Expression> Expressions => Keys.Select(key => key.Column);
}

internal sealed record RoundRobinShuffle(ShuffleGroup Group) : Shuffle(Group);

/// <summary>An expression over its columns says where each row goes.</summary>
/// <param name="Bucket">Computed in the same stage.</param>
/// <param name="Group">The shuffle's partitions.</param>
/// <param name="Ranges">The order by which the buckets are ranges, if any.</param>
internal sealed record DirectedShuffle(Expression Bucket, ShuffleGroup Group, IReadOnlyList<SortKey> Ranges) : Shuffle(Group)
{
    /// <summary>Where the ranges meet, if that is known.</summary>
    public RangeCuts? Cuts { get; init; }

    public override IEnumerable<Expression> Expressions => [Bucket];
}

/// <summary>The client, which makes an element of each row.</summary>
internal sealed record ToClient(Expression Element) : Destination
{
    public override IEnumerable<Expression> Expressions => [Element];
}

internal sealed record ToTable(DatasetId Dataset) : Destination;

/// <summary>A file, folder or database. The element is a text, or the values of its members, where the sink takes those.</summary>
internal sealed record ToSink(DataSink Sink, Expression Element) : Destination
{
    /// <summary>Whether it takes the rows where they were computed, out of their order.</summary>
    public bool IsUnordered { get; init; }

    public override IEnumerable<Expression> Expressions => [Element];
}

/// <summary>Shuffles with one partition count, which the job manager chooses unless it is given. Groups are told apart by reference.</summary>
internal sealed class ShuffleGroup(int? count = null)
{
    public int? Count => count;
}

/// <summary>Stands for leave to place rows more freely than a node's properties say. A finished plan keeps it only if nothing relies on them.</summary>
internal sealed class Freedom;
