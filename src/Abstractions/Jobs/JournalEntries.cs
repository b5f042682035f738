namespace DryadNet.Jobs;

/// <summary>
/// One step of a job, from which a later scheduler rebuilds the job. Entries are stored, so a change to these records is a change to
/// the journal's format. Stages are numbered as in the plan, and the levels of aggregation trees follow in the order of their entries.
/// </summary>
internal abstract record JournalEntry;

/// <summary>Attempts may have serials up to this one, so the next scheduler starts after it.</summary>
internal sealed record SerialsReserved(int Last) : JournalEntry;

/// <summary>A stage was divided into vertices.</summary>
/// <param name="Stage">Its number.</param>
/// <param name="Buckets">The partition count of its shuffle. Null if it has none, or if its join became a broadcast join.</param>
/// <param name="Vertices">In order.</param>
internal sealed record StageShaped(int Stage, int? Buckets, VertexShape[] Vertices) : JournalEntry;

/// <summary>A level of an aggregation tree was put between a stage and its consumers.</summary>
/// <param name="Below">The stage or level whose outputs it merges.</param>
/// <param name="IsByRack">Whether it merges the outputs of each rack, and not those of each worker.</param>
/// <param name="Groups">For each of its vertices, the vertices below that it reads.</param>
internal sealed record TreeLevelAdded(int Below, bool IsByRack, int[][] Groups) : JournalEntry;

/// <summary>An attempt was given to a worker.</summary>
internal sealed record AttemptBegun(int Serial, int Stage, int Vertex, int Worker, int? Calls) : JournalEntry;

/// <summary>An attempt ended, and its vertex did not get its output.</summary>
internal sealed record AttemptDropped(int Serial) : JournalEntry;

/// <summary>An attempt ended, and its output is now its vertex's. The members are those of <see cref="VertexResult"/>.</summary>
internal sealed record OutputAccepted(int Serial, PartitionSize[] Partitions, ulong Fingerprint) : JournalEntry
{
    public bool EndsSequence { get; init; }

    public Failure? DeferredFailure { get; init; }

    public long RowsRead { get; init; }

    public long BytesRead { get; init; }

    public long BytesSpilled { get; init; }

    public long RowsSkipped { get; init; }

    public Dictionary<string, long>? Counters { get; init; }

    public string[]?[]? SplitLocations { get; init; }
}

/// <summary>The rows before a vertex's <see cref="VertexResult.DeferredFailure"/> were too few.</summary>
/// <param name="Stage">The stage.</param>
/// <param name="Vertex">The vertex.</param>
/// <param name="IsFinal">Whether the failure ends the stage's output. If not, the vertex's rows are discarded.</param>
internal sealed record FailureJudged(int Stage, int Vertex, bool IsFinal) : JournalEntry;

/// <summary>The client has finished with the pieces of the result before this one.</summary>
/// <param name="Piece">The piece, from 0.</param>
/// <param name="IsHandedOut">Whether the client may have used rows of this piece too.</param>
internal sealed record ResultAdvanced(int Piece, bool IsHandedOut) : JournalEntry;

/// <summary>The job was told to stop at a time when its outcome could not be decided yet: during a commit or a recovery.</summary>
/// <param name="Error">Null if it was canceled.</param>
internal sealed record AbortRequested(JobError? Error) : JournalEntry;

/// <summary>The job's outcome is fixed. A job with cleanup stages has a second such entry once those have run.</summary>
/// <param name="End">What its client is told.</param>
/// <param name="Datasets">What it materialized.</param>
/// <param name="HasBegunCommit">Whether it may have changed an output.</param>
/// <param name="IsCleanedUp">Whether nothing of the job is left to run.</param>
internal sealed record JobDecided(JobEnd End, StoredDataset[] Datasets, bool HasBegunCommit, bool IsCleanedUp) : JournalEntry;

/// <summary>A vertex's range of partitions, and the size of its input.</summary>
internal sealed record VertexShape(int FirstPartition, int Partitions, int FirstInputPartition, double Bytes)
{
    /// <summary>For a part of a heavy join partition, the vertices of the probe side that it reads.</summary>
    public int[]? Producers { get; init; }

    /// <summary>The names of the only workers that may run it, or null for any.</summary>
    public string[]? Workers { get; init; }
}

/// <summary>A materialized table or an upload. Who holds its outputs is not stored, since the workers report that.</summary>
internal sealed record StoredDataset(DatasetId Id, StoredPiece[] Pieces);

/// <summary>Consecutive partitions of a dataset. Those beyond <paramref name="Sizes"/> are empty.</summary>
internal sealed record StoredPiece(OutputId? Output, int PartitionCount, PartitionSize[] Sizes);
