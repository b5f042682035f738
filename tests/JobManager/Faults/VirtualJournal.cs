using DryadNet.Jobs;

namespace DryadNet.Scheduling.Tests;

/// <summary>The head's disk. A crash loses any part of what was not synced, in each job's journal and each dataset's file separately.</summary>
internal sealed class VirtualJournal
{
    private readonly Dictionary<int, (JobSubmitted Submission, List<(long Write, JournalEntry Entry)> Entries)> _jobs = [];

    // A null dataset stands for a deletion.
    private readonly Dictionary<DatasetId, List<(long Write, StoredDataset Dataset)>> _datasets = [];
    private readonly Dictionary<int, List<(long After, long UpTo)>> _lost = [];
    private long _synced;

    /// <summary>How many writes there have been.</summary>
    public long Writes { get; private set; }

    public bool IsEmpty => _jobs.Count == 0 && Datasets.Length == 0;

    public StoredDataset[] Datasets => [.. _datasets.Values.Select(writes => writes.LastOrDefault().Dataset).OfType<StoredDataset>()];

    public JournaledJob[] Jobs => [.. _jobs.Values.Select(job => new JournaledJob(job.Submission, [.. job.Entries.Select(e => e.Entry)]))];

    public void Open(JobSubmitted job)
    {
        _jobs.Add(job.Job, (job, []));
        _lost.Add(job.Job, []);
    }

    public void Append(int job, JournalEntry entry) => _jobs[job].Entries.Add((++Writes, entry));

    public void Drop(int job) => _jobs.Remove(job);

    public void Store(DatasetId id, StoredDataset dataset) =>
        (_datasets.GetValueOrDefault(id) ?? (_datasets[id] = [])).Add((++Writes, dataset));

    public void Sync(long writes) => _synced = Math.Max(_synced, writes);

    /// <summary>Whether a crash has taken the job back to before the moment when there had been this many writes.</summary>
    public bool HasForgotten(int job, long writes) => _lost[job].Exists(lost => lost.After < writes && writes <= lost.UpTo);

    public void Crash(Random random)
    {
        foreach ((int job, (_, List<(long Write, JournalEntry Entry)> entries)) in _jobs)
        {
            long kept = random.NextInt64(_synced, Writes + 1);
            entries.RemoveAll(entry => entry.Write > kept);
            _lost[job].Add((kept, Writes));
        }

        foreach (List<(long Write, StoredDataset Dataset)> writes in _datasets.Values)
        {
            long kept = random.NextInt64(_synced, Writes + 1);
            writes.RemoveAll(write => write.Write > kept);
        }

        _synced = Writes++;
    }
}
