using DryadNet.Jobs;
using DryadNet.Protocol;

namespace DryadNet.Cluster;

/// <summary>A worker that is a member of the cluster.</summary>
internal sealed record MemberRecord(WorkerId Id, WorkerArrived Arrival);

/// <summary>A materialized table or an upload, and its owner. A second record in its file means that the owner has released it.</summary>
internal sealed record DatasetRecord(Guid Session, StoredDataset Dataset);

/// <summary>The first record of a job's journal. The scheduler's entries follow it.</summary>
internal sealed record SubmissionRecord(int Number, SubmitRequest Request, DateTimeOffset Submitted);

/// <summary>What a head finds of the one that ran before it.</summary>
internal sealed class HeadState
{
    /// <summary>Whether workers may hold outputs that are still needed.</summary>
    public bool HasData => Jobs.Count > 0 || Datasets.Count > 0;

    public List<MemberRecord> Workers { get; } = [];

    public List<Guid> Sessions { get; } = [];

    public List<DatasetRecord> Datasets { get; } = [];

    public List<(SubmissionRecord Submission, IEnumerable<JournalEntry> Entries)> Jobs { get; } = [];

    /// <summary>The jobs that cannot be resumed, each with the reason as its error.</summary>
    public List<JobSummary> LostJobs { get; } = [];
}
