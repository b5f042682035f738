namespace DryadNet.Jobs;

/// <summary>All that a worker needs to run one attempt, besides the job's settings, code and captured values.</summary>
internal sealed record AttemptSpec
{
    public required AttemptId Id { get; init; }

    public required StageId Stage { get; init; }

    /// <summary>The vertex, for people, such as "s2.v7".</summary>
    public required string Vertex { get; init; }

    /// <summary>The stage's <see cref="StagePlan.Program"/>, or its <see cref="StagePlan.Combiner"/>.</summary>
    public required string Program { get; init; }

    public required int FirstPartition { get; init; }

    public required int PartitionCount { get; init; }

    public required InputSpec[] Inputs { get; init; }

    /// <summary>The partition count of the group that the stage shuffles into or prepares.</summary>
    public int? Buckets { get; init; }

    public long? PrefixRows { get; init; }

    /// <summary>Its share of the stage's <see cref="StagePlan.MostCalls"/>.</summary>
    public int? Calls { get; init; }

    /// <summary>The vertex was in a process that crashed, so this attempt must have a process to itself.</summary>
    public bool Alone { get; init; }

    /// <summary>For the attempt that cleans up: whether the job failed or was cancelled.</summary>
    public bool JobHasFailed { get; init; }

    /// <summary>Whether it hands on its rows as it goes, so that a consumer can start before it ends.</summary>
    public bool WritesPipe { get; init; }

    /// <summary>Unique within the job and fit for a file name.</summary>
    public string AttemptName() => $"{Vertex}.a{Id.Serial}";
}
