namespace DryadNet.Jobs;

/// <summary>What only the client knows of a job, for its log.</summary>
/// <param name="Steps">For each stage, the lines that Explain prints.</param>
/// <param name="Code">The generated C#.</param>
/// <param name="Unoptimized">The assemblies that the code uses and that were compiled without optimization.</param>
internal sealed record JobDescription(string[][] Steps, string Code, string[] Unoptimized)
{
    /// <summary>For each stage, where the rows of each step are counted; null if the stage counts none.</summary>
    public StepCounters[]?[]? RowCounters { get; init; }

    public JobOrigin? Origin { get; init; }
}

/// <summary>The places in an attempt's <see cref="VertexResult.RowCounts"/> that tell of one step.</summary>
/// <param name="In">Those of the rows that it takes: none if it reads, and two for a join.</param>
/// <param name="Out">That of the rows that it gives. Null for the last step, which gives the rows that the attempt writes.</param>
/// <param name="Input">The stage's input that it reads, if it reads stored rows.</param>
internal sealed record StepCounters(int[] In, int? Out, int? Input);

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
