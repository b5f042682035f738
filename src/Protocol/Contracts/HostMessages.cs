using DryadNet.Jobs;

namespace DryadNet.Protocol;

/// <summary>What a worker daemon tells a vertex host, in order. A host talks to no other machine; hanging up tells it to exit.</summary>
internal abstract record HostOrder;

/// <summary>The first order.</summary>
/// <param name="ScratchDirectory">Where attempts spill.</param>
/// <param name="BlobDirectory">Where the blobs of its jobs lie, named by their hashes.</param>
/// <param name="SlotMemoryBytes">An attempt's memory for operators. It gets as much again for its output.</param>
internal sealed record ConfigureHost(string ScratchDirectory, string BlobDirectory, long SlotMemoryBytes) : HostOrder;

internal sealed record LoadJob(int Job, JobPackage Package) : HostOrder;

internal sealed record UnloadJob(int Job) : HostOrder;

/// <param name="Spec">The attempt.</param>
/// <param name="Inputs">For each input, where each of its outputs lies on this machine; null for one that is streamed or not read.</param>
/// <param name="OutputPath">The file to write.</param>
internal sealed record ExecuteAttempt(AttemptSpec Spec, LocalPiece?[][] Inputs, string OutputPath) : HostOrder
{
    /// <summary>The socket that answers a <see cref="SegmentRequest"/>, if any input is streamed.</summary>
    public string? RelayPath { get; init; }
}

internal sealed record InterruptAttempt(AttemptId Attempt) : HostOrder;

/// <summary>Partition <c>FirstPartition + i</c> of an output lies from <c>Offsets[i]</c> to <c>Offsets[i + 1]</c> in the file.</summary>
internal sealed record LocalPiece(string Path, int FirstPartition, long[] Offsets);

internal abstract record HostEvent;

internal sealed record HostProgressed(AttemptProgress[] Attempts) : HostEvent;

/// <summary>The attempt has ended. If it succeeded, the index describes its output file.</summary>
internal sealed record AttemptExecuted(AttemptReport Report, ChannelIndex? Index) : HostEvent;
