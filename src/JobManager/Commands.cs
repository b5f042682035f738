using DryadNet.Jobs;

namespace DryadNet.Scheduling;

/// <summary>Something that the scheduler wants done.</summary>
internal abstract record Command;

/// <summary>Answered by one <see cref="AttemptEnded"/>, unless the worker is lost.</summary>
internal sealed record StartAttempt(WorkerId Worker, AttemptSpec Spec) : Command
{
    /// <summary>The piece of the result that the attempt's rows are, if nobody but the client reads them.</summary>
    public int? ResultPiece { get; init; }
}

/// <summary>The attempt should end soon. Its job cannot end before it does, so a worker kills an attempt that does not stop.</summary>
internal sealed record CancelAttempt(WorkerId Worker, AttemptId Attempt) : Command;

/// <summary>Deletes a copy, if the worker has it. Unless the copy was reported lost or replaced, no running attempt reads it.</summary>
internal sealed record FreeOutput(OutputLocation Location) : Command;

/// <summary>
/// The receiver fetches all partitions of the output. Answered by one <see cref="CopyEnded"/>, unless the receiver is lost.
/// </summary>
internal sealed record CopyOutput(OutputLocation From, WorkerId To, int PartitionCount) : Command;

/// <summary>A draining worker runs and holds nothing that is needed, and is forgotten.</summary>
internal sealed record ReleaseWorker(WorkerId Worker) : Command;

/// <summary>Answers <see cref="ResultRequested"/>. A request past the last piece is answered by <see cref="FinishJob"/>.</summary>
internal sealed record DeliverResult(int Job, int Index, ResultPiece Piece) : Command;

/// <summary>No attempt of the job runs, and all its outputs but its dataset were freed.</summary>
internal sealed record FinishJob(int Job, JobEnd End) : Command;

/// <summary>Adds an entry to the job's journal. It need not wait for an earlier <see cref="SyncJournal"/>.</summary>
internal sealed record AppendEntry(int Job, JournalEntry Entry) : Command;

/// <summary>Stores a dataset beside the journals. It need not wait for an earlier <see cref="SyncJournal"/>.</summary>
internal sealed record KeepDataset(StoredDataset Dataset) : Command;

internal sealed record DropDataset(DatasetId Dataset) : Command;

/// <summary>Later commands, also those of later events, must wait until all entries and datasets before this one are durable.</summary>
internal sealed record SyncJournal : Command;
