namespace DryadNet.Jobs;

internal readonly record struct PartitionSize(long Rows, long Bytes);

/// <summary>What a finished attempt tells the job manager.</summary>
internal sealed record VertexResult
{
    /// <summary>One for each partition or bucket written.</summary>
    public required PartitionSize[] Partitions { get; init; }

    /// <summary>A hash of the rows written; zero where an output is never recomputed.</summary>
    public ulong Fingerprint { get; init; }

    /// <summary>In a prefix stage: nothing after these rows is wanted.</summary>
    public bool EndsSequence { get; init; }

    /// <summary>In a prefix stage: what was thrown after these rows. It counts only if more rows are needed.</summary>
    public Failure? DeferredFailure { get; init; }

    /// <summary>From its source, if it has one, and otherwise from its inputs.</summary>
    public long RowsRead { get; init; }

    /// <summary>Null if the job is not profiled.</summary>
    public AttemptProfile? Profile { get; init; }

    public long BytesRead { get; init; }

    public long BytesSpilled { get; init; }

    public long RowsSkipped { get; init; }

    /// <summary>What it added to each <see cref="DryadCounter"/>; null if the job has none.</summary>
    public Dictionary<string, long>? Counters { get; init; }

    /// <summary>From a vertex that lists a source: for each split, the only workers that may read it, or null for any.</summary>
    public string[]?[]? SplitLocations { get; init; }

    /// <summary>Set by the vertex that cleans up after the job.</summary>
    public CleanupReport? Cleanup { get; init; }

    /// <summary>For a shuffle by hash, a key that many of the rows had.</summary>
    public HeavyKey? HeavyKey { get; init; }
}
