namespace DryadNet.Jobs;

/// <summary>An attempt that has ended, as logs, traces and metrics tell of it. Its times count from the job's submission.</summary>
internal sealed record AttemptSummary
{
    /// <summary>As <see cref="AttemptSpec.AttemptName"/>.</summary>
    public required string Name { get; init; }

    /// <summary>Its stage's label, such as "s2".</summary>
    public required string Stage { get; init; }

    /// <summary>Its stage's operators.</summary>
    public required string Operators { get; init; }

    public required string Worker { get; init; }

    /// <summary>What became of it, such as "succeeded" or "lost_worker".</summary>
    public required string Outcome { get; init; }

    public required TimeSpan Started { get; init; }

    public required TimeSpan Ended { get; init; }

    public bool IsCopy { get; init; }

    public long BytesRead { get; init; }

    public long RowsWritten { get; init; }

    public long BytesSpilled { get; init; }

    public Failure? Failure { get; init; }
}
