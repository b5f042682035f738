namespace DryadNet;

/// <summary>One stage's share of a <see cref="JobStatus"/>.</summary>
public sealed record StageStatus
{
    /// <summary>The operators that the stage runs.</summary>
    public required string Name { get; init; }

    /// <summary>How many vertices the stage has; zero until the sizes of its inputs are known.</summary>
    public int Vertices { get; init; }

    /// <summary>From 0 to 1.</summary>
    public double Progress { get; init; }

    /// <summary>The time from its first attempt's start to now, or to its end.</summary>
    public TimeSpan Elapsed { get; init; }

    /// <summary>Bytes read from sources.</summary>
    public long BytesRead { get; init; }

    /// <summary>Records that its finished vertices took from its source, if it has one, and otherwise from its inputs.</summary>
    public long RecordsRead { get; init; }

    /// <summary>Records that it produced.</summary>
    public long RecordsWritten { get; init; }

    /// <summary>Records that it wrote to a repartitioning edge.</summary>
    public long RecordsShuffled { get; init; }

    /// <summary>Bytes written to scratch for lack of memory.</summary>
    public long BytesSpilled { get; init; }

    /// <summary>Input rows that did not parse and were skipped on request.</summary>
    public long RowsSkipped { get; init; }

    /// <summary>Attempts that ended with an error.</summary>
    public int FailedAttempts { get; init; }

    /// <summary>Copies that were started of slow attempts.</summary>
    public int SpeculativeAttempts { get; init; }
}
