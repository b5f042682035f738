using DryadNet.Jobs;

namespace DryadNet.Protocol;

/// <summary>What a worker daemon tells a vertex host, in order. Hanging up tells it to exit.</summary>
internal abstract record HostOrder;

/// <summary>The first order.</summary>
/// <param name="ScratchDirectory">Where attempts spill.</param>
/// <param name="BlobDirectory">Where the blobs of its jobs lie, named by their hashes.</param>
/// <param name="SlotMemoryBytes">An attempt's memory for operators.</param>
/// <param name="Channels">How attempts write and read channels.</param>
internal sealed record ConfigureHost(string ScratchDirectory, string BlobDirectory, long SlotMemoryBytes, ChannelSettings Channels)
    : HostOrder;

/// <param name="Memory">The worker's shared memory, if it has any.</param>
/// <param name="OutputBytes">An attempt's memory for an output that it is still building, besides that of its last operator.</param>
/// <param name="StreamBytes">An attempt's memory for the buffers of its streams.</param>
/// <param name="IsNetworkSlow">Whether compression is likely to pay.</param>
internal sealed record ChannelSettings(MemoryAddress? Memory, long OutputBytes, long StreamBytes, bool IsNetworkSlow);

internal sealed record LoadJob(int Job, JobPackage Package) : HostOrder;

internal sealed record UnloadJob(int Job) : HostOrder;

/// <param name="Spec">The attempt.</param>
/// <param name="Inputs">Where each input lies.</param>
/// <param name="Output">Where to write.</param>
/// <param name="Patience">How long a worker that holds an input may stay silent.</param>
internal sealed record ExecuteAttempt(AttemptSpec Spec, InputSources[] Inputs, ChannelSpace Output, TimeSpan Patience) : HostOrder;

internal sealed record InterruptAttempt(AttemptId Attempt) : HostOrder;

/// <summary>Where one input of an attempt lies.</summary>
/// <param name="Places">For each of the input's outputs, its place on this worker, or null if it is elsewhere or not read.</param>
/// <param name="Shares">The finished outputs, by the worker that holds them. This worker may be one of those.</param>
/// <param name="Pipes">One share for each output that is still being written.</param>
internal sealed record InputSources(StoredChannel?[] Places, PeerShare[] Shares, PeerShare[] Pipes);

/// <summary>The part of an input that lies on one worker.</summary>
/// <param name="Worker">That worker.</param>
/// <param name="Peer">How to reach it.</param>
/// <param name="Ticket">The outputs, and the permission to read them.</param>
/// <param name="Indexes">For each of those, its index among the input's outputs.</param>
/// <param name="Runs">What is read of them, in order. The runs count the ticket's outputs.</param>
internal sealed record PeerShare(WorkerId Worker, Peer Peer, ChannelTicket Ticket, int[] Indexes, ChannelRun[] Runs)
{
    public OutputLocation LocationOf(int output) => new(Ticket.Outputs[output], Worker);
}

internal abstract record HostEvent;

internal sealed record HostProgressed(AttemptProgress[] Attempts) : HostEvent;

/// <summary>An attempt has written more of its pipe.</summary>
internal sealed record PipeGrew(AttemptId Attempt, StoredChannel Stretch) : HostEvent;

/// <summary>The attempt has ended, and has an output if it succeeded.</summary>
internal sealed record AttemptExecuted(AttemptReport Report, StoredChannel? Output) : HostEvent;
