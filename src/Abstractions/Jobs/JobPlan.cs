using System.Collections.Immutable;

namespace DryadNet.Jobs;

/// <summary>
/// A job as plain data. A stage computes an ordered list of <em>partitions</em>; the job manager gives each <em>vertex</em> a
/// consecutive range of them, chosen from the sizes that it sees. Stages are listed with producers before consumers.
/// </summary>
internal sealed record JobPlan(ImmutableArray<StagePlan> Stages, ImmutableArray<PartitionGroup> Groups, JobSettings Settings)
{
    /// <summary>What the planner wants the user to know. They start <see cref="JobStatus.Warnings"/>.</summary>
    public ImmutableArray<string> Warnings { get; init; } = [];

    /// <summary>From Named or <see cref="DryadOptions.Name"/>. If it is null, the job goes by its program's name.</summary>
    public string? Name { get; init; }

    public JobPurpose Purpose { get; init; }

    /// <summary>Set when the plan goes to a head that is to keep the job's log.</summary>
    public JobDescription? Description { get; init; }
}

/// <summary>Shuffles that must agree on a partition count, such as both sides of a join.</summary>
/// <param name="Count">Fixed by the user or by a table. Null lets the job manager choose, before the group's first producer starts.</param>
internal sealed record PartitionGroup(int? Count);

/// <summary>The options and ambient state that travel with a job.</summary>
internal sealed record JobSettings
{
    /// <summary>The size that splits and vertices aim for; null chooses from the input and the number of slots.</summary>
    public long? PartitionBytes { get; init; }

    public int MaxAttempts { get; init; } = 4;

    public ChannelCompression Compression { get; init; }

    public RunTimeChoices Choices { get; init; } = new();

    public SpeculationOptions Speculation { get; init; } = new();

    /// <summary>The name of the client's current culture, under which vertices run.</summary>
    public string Culture { get; init; } = "";

    /// <summary>Whether shuffles look for their most frequent key, which only the job's log has a use for.</summary>
    public bool SamplesKeys { get; init; }

    /// <summary>Whether each attempt reports an <see cref="AttemptProfile"/>.</summary>
    public bool IsProfiled { get; init; }
}
