using DryadNet.Protocol;
using DryadNet.Recording;

namespace DryadNet.Cluster;

/// <summary>Lists the jobs of a folder, reading the log of one that has ended only once. Thread-safe.</summary>
internal sealed class LogIndex(LogFolder folder)
{
    private readonly Lock _gate = new();
    private Dictionary<string, JobSummary> _known = [];

    public static JobSummary Summarize(RecordedJob job) =>
        new(job.Status, job.Header.Program, job.Header.Submitted, job.Error?.Message)
        {
            Name = job.Header.Name,
            Purpose = job.Header.Purpose,
            Origin = job.Header.Origin,
            Cause = job.Error?.Gist(),
        };

    /// <summary>Oldest first.</summary>
    public JobSummary[] List()
    {
        Recorder.Refresh();
        lock (_gate)
        {
            _known = folder
                .Ids()
                .Select(id => _known.GetValueOrDefault(id) is { Status.State: > JobState.Running } ended ? ended : Read(id))
                .OfType<JobSummary>()
                .DistinctBy(job => job.Status.Id)
                .ToDictionary(job => job.Status.Id);
            return [.. _known.Values.OrderBy(job => job.Submitted)];
        }
    }

    private JobSummary? Read(string id)
    {
        try
        {
            return folder.Load(id) is { } log ? Summarize(RecordedJob.Read(log, summaryOnly: true)) : null;
        }
        catch (DryadException exception)
        {
            var unknown = new JobStatus { Id = id, State = JobState.Failed };
            return new JobSummary(unknown, "(unreadable log)", Directory.GetLastWriteTimeUtc(folder.FolderOf(id)), exception.Message)
            {
                Cause = exception.Message,
            };
        }
    }
}
