using System.Reflection;
using DryadNet.Jobs;
using DryadNet.Replaying;
using DryadNet.Vertex;
using DryadNet.Watching;

namespace DryadNet.Execution;

/// <summary>Where a context's jobs run: this process or a cluster. Thread-safe. Disposing cancels its jobs and frees its datasets.</summary>
internal interface IJobBackend : IDisposable
{
    /// <summary>Whether vertices run in other processes.</summary>
    bool IsDistributed { get; }

    /// <summary>The slots that a job can expect.</summary>
    int Slots { get; }

    /// <summary>The memory that one attempt can expect.</summary>
    long SlotMemoryBytes { get; }

    /// <summary>An environment for the part of a job that runs on the client: reading collections and decoding results.</summary>
    JobEnvironment ClientEnvironment(string jobId, JobSettings settings, IReadOnlyList<object?> captures);

    /// <summary>Makes partitions that the client wrote into a dataset, and takes ownership of them.</summary>
    DatasetId Upload(VertexOutput partitions, CancellationToken cancellationToken);

    /// <summary>Frees a dataset, once the running jobs that read it have ended.</summary>
    void Free(DatasetId dataset);

    IRunningJob Submit(JobSubmission submission);
}

/// <summary>A compiled job.</summary>
/// <param name="Id">The job's id, fit for a file name.</param>
/// <param name="Plan">Its stages.</param>
/// <param name="Code">Its vertex assembly; null if every program is part of the engine.</param>
/// <param name="Captures">Its captured values, by slot.</param>
/// <param name="Progress">Told of the job as it runs, never on the event loop, and of its end before <see cref="IRunningJob.Completion"/> is.</param>
internal sealed record JobSubmission(
    string Id,
    JobPlan Plan,
    VertexCode? Code,
    IReadOnlyList<object?> Captures,
    IProgress<JobStatus>? Progress
)
{
    /// <summary>Set if the job is to have a log. Any thread may call it.</summary>
    public Func<JobDescription>? Describe { get; init; }

    /// <summary>Set if somebody listens for logs, traces or metrics.</summary>
    public IJobObserver? Observer { get; init; }

    /// <summary>For a local job that has a log: writes what it takes to replay a vertex, or throws why it cannot.</summary>
    public Action<FailedVertex>? WriteKit { get; init; }
}

/// <summary>A vertex assembly.</summary>
/// <param name="Loaded">As loaded in the client.</param>
/// <param name="Image">Its bytes.</param>
/// <param name="References">The assemblies that its code names.</param>
internal sealed record VertexCode(Assembly Loaded, ReadOnlyMemory<byte> Image, IReadOnlyList<Assembly> References);

internal interface IRunningJob
{
    JobStatus Status { get; }

    /// <summary>Ends, without throwing, once no attempt runs and all but the job's dataset is freed.</summary>
    Task<JobOutcome> Completion { get; }

    void Cancel();

    /// <summary>
    /// The rows of the result stage in order, as its vertices finish; a segment is good until the enumerator moves on. The job runs
    /// only a bounded way ahead of the reader, and ends when the reader has passed the last segment. If the job fails or is cancelled
    /// the sequence just ends, and <see cref="Completion"/> says why. Disposing the enumerator early cancels the job.
    /// </summary>
    IEnumerable<RowSegment> Results(CancellationToken cancellationToken);
}

/// <param name="Status">The final figures.</param>
/// <param name="Error">Set if the job failed.</param>
/// <param name="Dataset">The partitions of the dataset that the job materialized, if any.</param>
internal sealed record JobOutcome(JobStatus Status, DryadJobException? Error, PartitionSize[]? Dataset);
