using System.Collections.Concurrent;

namespace DryadNet.Tests;

/// <summary>Keeps every report, on the thread that makes it.</summary>
internal sealed class JobLog : IProgress<JobStatus>
{
    public ConcurrentQueue<JobStatus> Reports { get; } = [];

    public IEnumerable<JobStatus> Ended =>
        Reports.Where(status => status.State is not (JobState.Queued or JobState.Running)).DistinctBy(status => status.Id);

    public void Report(JobStatus value) => Reports.Enqueue(value);
}
