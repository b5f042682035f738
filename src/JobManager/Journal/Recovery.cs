using DryadNet.Jobs;

namespace DryadNet.Scheduling.Model;

/// <summary>
/// Matches the jobs and datasets of the journal with what returning workers report. Until the recovery ends, one absent worker stands
/// in as the holder of every journaled output and the runner of every journaled attempt. The recovery ends by losing that worker, so
/// whatever nobody reported is computed again by lineage, as after any other loss.
/// </summary>
internal sealed class Recovery(ClusterState cluster)
{
    // The attempts that the journal says each worker was running.
    private readonly Dictionary<WorkerId, List<Attempt>> _expected = [];

    public Worker Absent { get; } = new(new WorkerInfo(new WorkerId(-1), "a worker that did not return", "", 0)) { IsGone = true };

    public List<JobManager> Restore(HeadRestarted restart)
    {
        // A dataset whose job still has a journal comes from there, since the crash may have undone the job's success.
        HashSet<DatasetId?> targets = [.. restart.Jobs.SelectMany(job => job.Submission.Plan.Stages).Select(stage => stage.Dataset)];
        foreach (StoredDataset dataset in restart.Datasets)
        {
            if (targets.Contains(dataset.Id))
            {
                cluster.Emit(new DropDataset(dataset.Id));
            }
            else
            {
                cluster.Datasets.Restore(dataset, Absent);
            }
        }

        return [.. restart.Jobs.OrderBy(job => job.Submission.Job).Select(Replay)];
    }

    /// <summary>The attempts that the journal says the worker was running. They are returned once.</summary>
    public List<Attempt> TakeAttemptsOf(WorkerId worker) => _expected.Remove(worker, out List<Attempt>? attempts) ? attempts : [];

    private JobManager Replay(JournaledJob journaled)
    {
        var job = new JobManager(journaled.Submission, cluster) { IsReplaying = true };
        var replay = new JournalReplay(job, Absent);
        foreach (JournalEntry entry in journaled.Entries)
        {
            replay.Apply(entry);
        }

        job.IsReplaying = false;
        job.Warn("The head was restarted while this job ran. The job went on from its journal.");
        foreach ((Attempt attempt, WorkerId worker) in replay.Running)
        {
            (_expected.GetValueOrDefault(worker) ?? (_expected[worker] = [])).Add(attempt);
        }

        return job;
    }
}
