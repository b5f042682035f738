using DryadNet.Jobs;

namespace DryadNet.Recording;

/// <summary>One line of a job's event log. Its times count from the job's submission.</summary>
internal abstract record LogRecord;

/// <summary>The first record.</summary>
internal sealed record JobRecord(int Version, string Id, string Program, DateTimeOffset Submitted) : LogRecord
{
    /// <summary>As <see cref="JobPlan.Name"/>.</summary>
    public string? Name { get; init; }

    public JobPurpose Purpose { get; init; }

    /// <summary>Null in the logs of 0.1.0.</summary>
    public JobOrigin? Origin { get; init; }
}

/// <summary>The program that runs the job was told to stop, as by Ctrl+C, or is exiting. If the log ends here, the job was canceled.</summary>
internal sealed record InterruptRecord(TimeSpan At) : LogRecord;

/// <summary>The second record. The code and the assemblies are those of the <see cref="JobDescription"/>.</summary>
internal sealed record PlanRecord(PlannedStage[] Stages, string Code, string[] Unoptimized) : LogRecord
{
    /// <summary>As <see cref="JobDescription.CompileTime"/>.</summary>
    public TimeSpan CompileTime { get; init; }
}

/// <param name="Name">Its operators.</param>
/// <param name="Role">What it is for.</param>
/// <param name="Program">Its class in the generated code.</param>
/// <param name="Producers">The stages that it reads, by index.</param>
/// <param name="IsOneVertex">Whether it has no partitioned input.</param>
/// <param name="Steps">What it does, with the user's lambdas.</param>
internal sealed record PlannedStage(string Name, StageRole Role, string Program, int[] Producers, bool IsOneVertex, string[] Steps)
{
    /// <summary>The lines of its profile. Null if the stage only lists, commits or cleans up, or if the job has no profile.</summary>
    public PlannedOperator[]? Operators { get; init; }
}

/// <summary>A stage got its vertices.</summary>
/// <param name="At">When.</param>
/// <param name="Stage">Its label, such as "s2", or "s2w" for a level of an aggregation tree above s2.</param>
/// <param name="Name">Its operators.</param>
/// <param name="Vertices">How many it got.</param>
/// <param name="Slots">The slots of all workers at the time.</param>
/// <param name="Changes">What the job manager made of the plan, having seen the sizes.</param>
internal sealed record StageRecord(TimeSpan At, string Stage, string Name, int Vertices, int Slots, string[] Changes) : LogRecord;

/// <summary>An attempt was given to a worker.</summary>
/// <param name="At">When.</param>
/// <param name="Attempt">Its <see cref="AttemptId.Serial"/>.</param>
/// <param name="Vertex">Its stage's label, a dot, and more, such as "s2.v7".</param>
/// <param name="Worker">The worker's name.</param>
/// <param name="IsCopy">Whether it is a speculative copy of an attempt that still ran.</param>
/// <param name="Inputs">What it is to read.</param>
internal sealed record StartRecord(TimeSpan At, int Attempt, string Vertex, string Worker, bool IsCopy, InputSummary[] Inputs) : LogRecord
{
    /// <summary>As <see cref="AttemptSpec.AttemptName"/>.</summary>
    public string AttemptName() => $"{Vertex}.a{Attempt}";

    public string StageLabel() => Vertex.Split('.')[0];
}

/// <param name="From">The labels of the stages that wrote it; empty for a collection or a materialized table.</param>
/// <param name="FirstPartition">The first that is read.</param>
/// <param name="Partitions">How many are read.</param>
/// <param name="IsWhole">Whether every vertex of the stage reads all of it.</param>
/// <param name="Rows">Its rows or, from a stage that lists a source, its splits.</param>
/// <param name="Bytes">Their size.</param>
internal sealed record InputSummary(string From, int FirstPartition, int Partitions, bool IsWhole, long Rows, long Bytes);

/// <summary>An attempt gave up its slot. Its <see cref="StartRecord"/> came before.</summary>
internal sealed record EndRecord(TimeSpan At, int Attempt, AttemptFate Fate) : LogRecord
{
    public long RowsWritten { get; init; }

    /// <summary>Null unless the attempt ran to its end in a job that is profiled.</summary>
    public AttemptProfile? Profile { get; init; }

    public long BytesWritten { get; init; }

    /// <summary>From sources.</summary>
    public long BytesRead { get; init; }

    public long BytesSpilled { get; init; }

    public Failure? Failure { get; init; }

    /// <summary>What the user's code printed.</summary>
    public string? Console { get; init; }

    /// <summary>The pieces of sources that it opened, a line each.</summary>
    public string? Splits { get; init; }

    public HeavyKey? HeavyKey { get; init; }
}

/// <summary>What became of an attempt.</summary>
internal enum AttemptFate
{
    /// <summary>Its output is the vertex's.</summary>
    Succeeded,

    /// <summary>Another attempt of its vertex finished first.</summary>
    Overtaken,

    /// <summary>Its work was no longer wanted.</summary>
    Canceled,
    Failed,
    Crashed,
    LostInput,
    LostWorker,
}

/// <summary>The job's figures, now and then while it runs. The last record of a job that has ended is one of these.</summary>
internal sealed record StatusRecord(JobStatus Status, JobError? Error) : LogRecord;
