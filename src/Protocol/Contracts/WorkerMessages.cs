using DryadNet.Jobs;

namespace DryadNet.Protocol;

/// <summary>How to reach one membership of a worker.</summary>
/// <param name="Url">The address that it advertises.</param>
/// <param name="CertificateFingerprint">Under TLS, the certificate that it made for itself.</param>
/// <param name="Membership">Calls name it, so that a worker that has joined anew never answers for what it held before.</param>
internal sealed record Peer(string Url, string? CertificateFingerprint, Guid Membership)
{
    /// <summary>Its shared memory, in which a worker on the same machine can read its outputs in place.</summary>
    public MemoryAddress? Memory { get; init; }
}

/// <summary>What a worker tells the head. The first event is <see cref="WorkerArrived"/>.</summary>
internal abstract record WorkerEvent;

internal sealed record WorkerArrived(
    string Name,
    string Rack,
    int Slots,
    long MemoryBytes,
    string Machine,
    int Pid,
    string Platform,
    Peer Peer
) : WorkerEvent
{
    /// <summary>Half of the memory is for operators. The other half is for channels.</summary>
    public long SlotMemoryBytes => Math.Max(MemoryBytes / 2 / Slots, 1);

    /// <summary>Set if the worker has lost a head, and asks to resume its membership.</summary>
    public WorkerHoldings? Holdings { get; init; }
}

/// <summary>All that a worker has kept while the head was away, as of one moment.</summary>
/// <param name="Worker">Its id.</param>
/// <param name="Outputs">Its complete outputs, copies and uploads included.</param>
/// <param name="Running">The attempts whose reports are still to come.</param>
/// <param name="Ended">Reports that the earlier head may have missed.</param>
/// <param name="Jobs">The jobs that it has learned.</param>
/// <param name="Contexts">The contexts for which it may have vertex hosts.</param>
/// <param name="Peers">The peers that it has met.</param>
internal sealed record WorkerHoldings(
    WorkerId Worker,
    OutputId[] Outputs,
    AttemptId[] Running,
    AttemptReport[] Ended,
    int[] Jobs,
    Guid[] Contexts,
    WorkerId[] Peers
);

internal sealed record AttemptsAdvanced(AttemptProgress[] Attempts) : WorkerEvent;

internal readonly record struct AttemptProgress(AttemptId Attempt, double Progress);

internal sealed record AttemptReported(AttemptReport Report) : WorkerEvent;

/// <summary>Answers <see cref="FetchCopy"/>. If it was not stored, either the source or the receiver is at fault.</summary>
internal sealed record CopyReported(OutputLocation From, bool IsStored, bool IsSourceLost) : WorkerEvent;

/// <summary>The worker was told to stop, and waits for <see cref="Dismiss"/>.</summary>
internal sealed record DrainRequested : WorkerEvent;

/// <summary>What the head tells a worker, in order. The first order is <see cref="Welcome"/>.</summary>
internal abstract record WorkerOrder;

internal sealed record Welcome(WorkerId Worker, Lease Lease) : WorkerOrder;

/// <summary>Precedes the first order that names this peer.</summary>
internal sealed record MeetPeer(WorkerId Worker, Peer Peer) : WorkerOrder;

internal sealed record ForgetPeer(WorkerId Worker) : WorkerOrder;

/// <summary>Precedes the first attempt of this job. Jobs of one context share vertex hosts.</summary>
internal sealed record LearnJob(int Job, Guid Context, JobPackage Package) : WorkerOrder;

internal sealed record ForgetJob(int Job) : WorkerOrder;

internal sealed record ForgetContext(Guid Context) : WorkerOrder;

/// <param name="Spec">The attempt.</param>
/// <param name="IsCommit">Whether it makes outputs visible, and so is left to finish when the membership ends.</param>
internal sealed record RunAttempt(AttemptSpec Spec, bool IsCommit) : WorkerOrder;

internal sealed record StopAttempt(AttemptId Attempt) : WorkerOrder;

internal sealed record DeleteOutput(OutputId Output) : WorkerOrder;

internal sealed record FetchCopy(OutputLocation From, int PartitionCount) : WorkerOrder;

/// <summary>A draining worker has handed everything over.</summary>
internal sealed record Dismiss : WorkerOrder;
