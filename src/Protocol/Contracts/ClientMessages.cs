using DryadNet.Jobs;

namespace DryadNet.Protocol;

/// <summary>A client's session or a worker's membership. It ends unless it is renewed within every term.</summary>
internal sealed record Lease(Guid Id, TimeSpan Term)
{
    /// <summary>How long its holder waits for a head that is away.</summary>
    public TimeSpan RestartTime { get; init; }
}

/// <param name="Resumes">The session that the client had with an earlier head, or null to open a new one.</param>
/// <param name="Jobs">The jobs of that session whose end the client still waits for. The head cancels the others.</param>
internal sealed record SessionRequest(Guid? Resumes, string[] Jobs);

internal sealed record SessionName(Guid Id);

/// <summary>What the head tells a client. The first event is <see cref="SessionOpened"/>.</summary>
internal abstract record SessionEvent;

internal sealed record SessionOpened(Guid Session, Lease Lease, Capacity Capacity) : SessionEvent
{
    /// <summary>For each of <see cref="SessionRequest.Jobs"/> that the head does not have, by its id, the error that says why.</summary>
    public Dictionary<string, string> LostJobs { get; init; } = [];
}

internal sealed record CapacityChanged(Capacity Capacity) : SessionEvent;

internal sealed record JobProgressed(JobStatus Status) : SessionEvent;

internal sealed record AttemptSummarized(string JobId, AttemptSummary Summary) : SessionEvent;

/// <summary>Sent again whenever the session is resumed, until the client answers with <see cref="JobReceipt"/>.</summary>
internal sealed record JobEnded(JobEnd End) : SessionEvent;

/// <summary>The client knows how the job ended, so the head can remove the job's journal.</summary>
internal sealed record JobReceipt(Guid Session, string JobId);

/// <summary>What the workers offer together.</summary>
/// <param name="Slots">Their slots; at least one, even while there is no worker.</param>
/// <param name="SlotMemoryBytes">The least memory that an attempt gets.</param>
/// <param name="Platforms">Their runtime identifiers and the head's, for choosing native libraries.</param>
internal sealed record Capacity(int Slots, long SlotMemoryBytes, string[] Platforms);

internal sealed record SubmitRequest(Guid Session, JobPlan Plan, JobPackage Package)
{
    /// <summary>Whether the client wants an <see cref="AttemptSummarized"/> for each attempt.</summary>
    public bool IsObserved { get; init; }
}

/// <summary>The job was accepted if no blob is missing. Otherwise the client puts those and submits again.</summary>
internal sealed record SubmitReply(BlobId[] Missing);

internal sealed record FreeRequest(Guid Session, DatasetId Dataset);

internal sealed record JobName(string Id);

/// <summary>Stops a job: as failed if there is an error, and otherwise as canceled.</summary>
internal sealed record CancelRequest(string JobId, JobError? Error = null);

/// <param name="JobId">The job.</param>
/// <param name="Piece">The piece of its result, from 0.</param>
/// <param name="FirstPartition">Where in the piece to start: past the partitions whose rows the client has already used.</param>
/// <param name="Damage">When asking for the same piece again, what was wrong with the last answer.</param>
internal sealed record ResultRequest(string JobId, int Piece, int FirstPartition, string? Damage);

/// <summary>An upload is one <see cref="UploadStart"/> and then the bytes of every partition.</summary>
internal abstract record UploadFrame;

internal sealed record UploadStart(Guid Session, DatasetId Dataset, PartitionSize[] Partitions) : UploadFrame;

internal sealed record UploadBytes(ReadOnlyMemory<byte> Bytes, bool EndsPartition) : UploadFrame;

/// <summary>A worker as <c>dryad workers</c> shows it.</summary>
internal sealed record WorkerSummary(
    string Name,
    WorkerState State,
    int Slots,
    int Running,
    int Outputs,
    long MemoryBytes,
    string Rack,
    string Machine,
    int Pid,
    string Url
)
{
    /// <summary>For a lost worker, when the head gave it up.</summary>
    public DateTimeOffset? LostAt { get; init; }

    /// <summary>For a lost worker, why, such as "its connection ended".</summary>
    public string? LostBecause { get; init; }
}

internal enum WorkerState
{
    Ready,
    Draining,
    SetAside,
    Lost,
}

/// <summary>A job as <c>dryad jobs</c> shows it.</summary>
internal sealed record JobSummary(JobStatus Status, string Program, DateTimeOffset Submitted, string? Error)
{
    /// <summary>As <see cref="JobPlan.Name"/>.</summary>
    public string? Name { get; init; }

    public JobPurpose Purpose { get; init; }

    /// <summary>Null for a job without a log.</summary>
    public JobOrigin? Origin { get; init; }

    /// <summary>Why it failed, in one line: as <see cref="JobError.Gist"/>.</summary>
    public string? Cause { get; init; }
}
