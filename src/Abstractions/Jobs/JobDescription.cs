namespace DryadNet.Jobs;

/// <summary>What only the client knows of a job, for its log.</summary>
/// <param name="Steps">For each stage, the lines that Explain prints.</param>
/// <param name="Code">The generated C#.</param>
/// <param name="Unoptimized">The assemblies that the code uses and that were compiled without optimization.</param>
internal sealed record JobDescription(string[][] Steps, string Code, string[] Unoptimized)
{
    public JobOrigin? Origin { get; init; }

    /// <summary>For each stage, the lines of its profile. Null for a stage that only lists, commits or cleans up, and if the job has no profile.</summary>
    public PlannedOperator[]?[]? Operators { get; init; }

    /// <summary>How long the client took to compile the code, or to load it from the cache, before it submitted the job.</summary>
    public TimeSpan CompileTime { get; init; }
}

/// <summary>A job's event log as it lies on disk.</summary>
/// <param name="Bytes">Its lines.</param>
/// <param name="IsBeingWritten">Whether the process that runs the job is still at it.</param>
internal sealed record StoredLog(ReadOnlyMemory<byte> Bytes, bool IsBeingWritten)
{
    /// <summary>Whether the vertex that the job failed of is kept beside it.</summary>
    public bool HasKit { get; init; }
}

/// <summary>The most frequent key in a sample of what an attempt shuffled.</summary>
/// <param name="Text">The key, for people.</param>
/// <param name="Rows">About how many rows had it.</param>
internal sealed record HeavyKey(string Text, long Rows);
