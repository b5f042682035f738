using DryadNet.Jobs;
using DryadNet.Vertex;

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

    /// <summary>The slots that there are now, after connecting to the cluster again if need be.</summary>
    /// <exception cref="DryadException">The cluster is out of reach.</exception>
    int CheckSlots() => Slots;

    /// <summary>An environment for the part of a job that runs on the client: reading collections and decoding results.</summary>
    JobEnvironment ClientEnvironment(string jobId, JobSettings settings, IReadOnlyList<object?> captures);

    /// <summary>Makes partitions that the client wrote into a dataset, and takes ownership of them.</summary>
    DatasetId Upload(VertexOutput partitions, CancellationToken cancellationToken);

    /// <summary>Frees a dataset, once the running jobs that read it have ended.</summary>
    void Free(DatasetId dataset);

    IRunningJob Submit(JobSubmission submission);
}
