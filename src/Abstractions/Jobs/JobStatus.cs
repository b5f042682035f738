using System.Collections.ObjectModel;

namespace DryadNet;

/// <summary>Where a job stands.</summary>
public enum JobState
{
    /// <summary>Waiting for a slot.</summary>
    Queued,

    /// <summary>At work.</summary>
    Running,

    /// <summary>Finished, with every output committed.</summary>
    Succeeded,

    /// <summary>Ended by an error.</summary>
    Failed,

    /// <summary>Ended on request.</summary>
    Canceled,
}

/// <summary>A job's figures at one moment.</summary>
public sealed record JobStatus
{
    /// <summary>Names the job in messages and commands.</summary>
    public required string Id { get; init; }

    /// <summary>Where the job stands.</summary>
    public JobState State { get; init; }

    /// <summary>From 0 to 1.</summary>
    public double Progress { get; init; }

    /// <summary>The time since the job was submitted, or that it took.</summary>
    public TimeSpan Elapsed { get; init; }

    /// <summary>Bytes read from sources.</summary>
    public long BytesRead { get; init; }

    /// <summary>Records that crossed a repartitioning edge, counting each vertex's winning attempt.</summary>
    public long RecordsShuffled { get; init; }

    /// <summary>Bytes written to scratch for lack of memory, channels included.</summary>
    public long BytesSpilled { get; init; }

    /// <summary>Input rows that did not parse and were skipped on request.</summary>
    public long RowsSkipped { get; init; }

    /// <summary>What the job added to each <see cref="DryadCounter"/>, by name.</summary>
    public IReadOnlyDictionary<string, long> Counters { get; init; } = ReadOnlyDictionary<string, long>.Empty;

    /// <summary>Attempts that ended with an error.</summary>
    public int FailedAttempts { get; init; }

    /// <summary>Copies that were started of slow attempts.</summary>
    public int SpeculativeAttempts { get; init; }

    /// <summary>What made the job slower than it need be, with the remedy.</summary>
    public IReadOnlyList<string> Warnings { get; init; } = [];

    /// <summary>The figures of each stage.</summary>
    public IReadOnlyList<StageStatus> Stages { get; init; } = [];
}
