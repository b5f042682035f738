using DryadNet.Jobs;

namespace DryadNet.Scheduling;

/// <summary>Something that happened. An event that is late, repeated, or about something unknown is harmless.</summary>
internal abstract record SchedulerEvent;

/// <summary>Time passed.</summary>
internal sealed record Ticked : SchedulerEvent;

internal sealed record WorkerJoined(WorkerInfo Worker) : SchedulerEvent;

/// <summary>The worker is gone for good, with its attempts and all that it held.</summary>
internal sealed record WorkerLost(WorkerId Worker) : SchedulerEvent;

/// <summary>The worker was told to stop. It gets no new attempts, what it holds is copied, and then it is released.</summary>
internal sealed record WorkerDraining(WorkerId Worker) : SchedulerEvent;

/// <param name="Job">The job's number, from 1.</param>
/// <param name="Id">Its name for people.</param>
/// <param name="Plan">Its stages.</param>
/// <param name="IsNested">Whether an attempt waits for it, so that it may run one attempt even when no slot is free.</param>
internal sealed record JobSubmitted(int Job, string Id, JobPlan Plan, bool IsNested = false) : SchedulerEvent
{
    /// <summary>Takes the records of the job's log, if it has one.</summary>
    public Action<Recording.LogRecord>? Record { get; init; }

    /// <summary>For a job from the journal, the time since it was first submitted.</summary>
    public TimeSpan Age { get; init; }
}

/// <summary>The job is to stop: as failed if there is an error, and otherwise as canceled. A commit that has begun may finish.</summary>
internal sealed record JobAborted(int Job, JobError? Error = null) : SchedulerEvent;

/// <summary>The client has finished with the pieces of the result before this one, and waits for it.</summary>
/// <param name="Job">The job's number.</param>
/// <param name="Index">The piece, from 0.</param>
/// <param name="IsUntouched">Whether the client, asking again, has used no row of the piece, so that other rows would do.</param>
internal sealed record ResultRequested(int Job, int Index, bool IsUntouched = false) : SchedulerEvent;

/// <summary>A running attempt is this far, from 0 to 1.</summary>
internal sealed record AttemptProgressed(AttemptId Attempt, double Progress) : SchedulerEvent;

/// <summary>A local attempt has started or stopped waiting for the client to read its rows. Other jobs may use its slot meanwhile.</summary>
internal sealed record AttemptWaited(AttemptId Attempt, bool IsWaiting) : SchedulerEvent;

internal sealed record AttemptEnded(AttemptReport Report) : SchedulerEvent;

/// <summary>Somebody other than an attempt, such as the reader of a result, found this copy missing or damaged.</summary>
internal sealed record OutputLost(OutputLocation Location, string Reason) : SchedulerEvent;

/// <summary>A <see cref="CopyOutput"/> ended.</summary>
internal sealed record CopyEnded(OutputLocation From, WorkerId To, CopyOutcome Outcome) : SchedulerEvent;

internal enum CopyOutcome
{
    Copied,

    /// <summary>The source was missing, damaged or out of reach.</summary>
    SourceLost,

    /// <summary>The receiver could not store it.</summary>
    Refused,
}

internal sealed record DatasetUploaded(DatasetId Dataset, DatasetPart[] Parts) : SchedulerEvent;

/// <summary>The dataset's owner has finished with it. It goes once the running jobs that read it have ended.</summary>
internal sealed record DatasetReleased(DatasetId Dataset) : SchedulerEvent;

/// <summary>
/// The first event of a scheduler that takes over from another. From now until <see cref="RecoveryEnded"/> it takes in events, but
/// starts, delivers and finishes nothing. Every dataset counts as owned.
/// </summary>
internal sealed record HeadRestarted(IReadOnlyList<StoredDataset> Datasets, IReadOnlyList<JournaledJob> Jobs) : SchedulerEvent;

/// <param name="Submission">As it was first given.</param>
/// <param name="Entries">Its journal, with at least the entries that were synced. They are enumerated once.</param>
internal sealed record JournaledJob(JobSubmitted Submission, IEnumerable<JournalEntry> Entries);

/// <summary>A worker of an earlier head joins under the id that it had, with all that it kept.</summary>
/// <param name="Worker">Who it is.</param>
/// <param name="Outputs">The complete outputs that it holds.</param>
/// <param name="Running">The attempts that it still runs.</param>
/// <param name="Ended">The reports that may be missing from the journal, and that of every commit whose job it still knows.</param>
internal sealed record WorkerReturned(WorkerInfo Worker, OutputId[] Outputs, AttemptId[] Running, AttemptReport[] Ended) : SchedulerEvent;

/// <summary>No more workers are awaited. The outputs and attempts that nobody has reported are lost.</summary>
internal sealed record RecoveryEnded : SchedulerEvent;
