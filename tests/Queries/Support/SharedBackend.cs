using System.Collections.Concurrent;
using DryadNet.Execution;
using DryadNet.Jobs;
using DryadNet.Vertex;

namespace DryadNet.Tests;

/// <summary>
/// One context's use of a cluster session that the whole suite shares, and with it the warm vertex hosts. Disposing ends only the
/// jobs and datasets of this context.
/// </summary>
internal sealed class SharedBackend(IJobBackend shared) : IJobBackend
{
    private readonly ConcurrentQueue<IRunningJob> _jobs = [];
    private readonly ConcurrentQueue<DatasetId> _tables = [];

    /// <summary>Called as each job starts.</summary>
    public Action? OnSubmit { get; init; }

    public bool IsDistributed => shared.IsDistributed;

    public int Slots => shared.Slots;

    public long SlotMemoryBytes => shared.SlotMemoryBytes;

    public JobEnvironment ClientEnvironment(string jobId, JobSettings settings, IReadOnlyList<object?> captures) =>
        shared.ClientEnvironment(jobId, settings, captures);

    public DatasetId Upload(VertexOutput partitions, CancellationToken cancellationToken) => shared.Upload(partitions, cancellationToken);

    public void Free(DatasetId dataset) => shared.Free(dataset);

    public IRunningJob Submit(JobSubmission submission)
    {
        IRunningJob job = shared.Submit(submission);
        _jobs.Enqueue(job);
        submission.Plan.Stages.Select(stage => stage.Dataset).OfType<DatasetId>().ToList().ForEach(_tables.Enqueue);
        OnSubmit?.Invoke();
        return job;
    }

    public void Dispose()
    {
        foreach (IRunningJob job in _jobs)
        {
            job.Cancel();
            job.Completion.Wait();
        }

        _tables.ToList().ForEach(shared.Free);
    }
}
