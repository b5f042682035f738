using DryadNet.Jobs;

namespace DryadNet.Scheduling.Model;

/// <summary>
/// Offers the slots that no queued vertex wants to a policy, which has one question to answer: given this idle worker, which attempt,
/// if any, gets a copy? A vertex has one copy at a time, and the first of the two to finish wins.
/// </summary>
internal abstract class Speculator(JobManager job)
{
    /// <summary>The wait of Hadoop and of LATE as published.</summary>
    protected static readonly TimeSpan OneMinute = TimeSpan.FromMinutes(1);

    // Copies that keep failing would otherwise be started for as long as the original runs.
    private const int MostCopiesOfVertex = 3;

    protected JobManager Job => job;

    protected SpeculationOptions Options => job.Settings.Speculation;

    protected TimeSpan Now => job.Cluster.Now;

    public static Speculator? For(JobManager job) =>
        !job.Cluster.Options.IsCluster
            ? null
            : job.Settings.Speculation.Policy switch
            {
                SpeculationPolicy.Late => job.Cluster.Options.IsLateAsPublished ? new PublishedLate(job) : new PredictiveLate(job),
                SpeculationPolicy.ProgressThreshold => new ProgressThreshold(job),
                _ => null,
            };

    /// <summary>Starts copies, given how many run in all jobs, and returns how many then do.</summary>
    public int Offer(int runningCopies)
    {
        if (job.IsStopping || job.Attempts.Count == 0 || runningCopies >= Cap())
        {
            return runningCopies;
        }

        List<Attempt> candidates = Rank(job.Attempts.All.Where(attempt => !attempt.IsAbandoned).ToLookup(attempt => attempt.Vertex.Stage));
        candidates.RemoveAll(attempt => !MayBeCopied(attempt.Vertex));
        if (candidates.Count == 0)
        {
            return runningCopies;
        }

        int cap = Cap();
        var idle = new Queue<Worker>(InOrderOfAsking(job.Cluster.Workers.Free));
        while (runningCopies < cap && candidates.Count > 0 && idle.TryDequeue(out Worker? worker))
        {
            if (ChooseFor(worker) is { } slow)
            {
                candidates.Remove(slow);
                job.Attempts.Start(slow.Vertex, worker);
                runningCopies++;
                if (worker.HasFreeSlot)
                {
                    idle.Enqueue(worker);
                }
            }
        }

        if (runningCopies < cap)
        {
            job.Gangs.Yield(worker => ChooseFor(worker) is not null);
        }

        return runningCopies;

        Attempt? ChooseFor(Worker worker) => Choose(worker, candidates.Where(attempt => MayRunCopy(worker, attempt)));
    }

    /// <summary>Told of each attempt that succeeds, and of the one that it beat.</summary>
    public virtual void OnWon(Attempt winner, Attempt? loser) { }

    /// <summary>How many copies may run at once.</summary>
    protected abstract int Cap();

    /// <summary>The running attempts that deserve a copy, the most deserving first.</summary>
    protected abstract List<Attempt> Rank(ILookup<Stage, Attempt> running);

    protected abstract Attempt? Choose(Worker idle, IEnumerable<Attempt> candidates);

    /// <summary>By default, those that have been idle longest.</summary>
    protected virtual IEnumerable<Worker> InOrderOfAsking(IEnumerable<Worker> idle) => idle;

    private bool MayBeCopied(Vertex vertex) =>
        vertex.Copy is null
        && !vertex.Stage.Plan.Acts
        && vertex.Stage.Role is not (StageRole.Commit or StageRole.Cleanup)
        && !(vertex.History?.Copies >= MostCopiesOfVertex)
        && job.Lineage.AreBarriersOpen(vertex.Stage, recompute: false)
        && job.Lineage.AreInputsReady(vertex, recompute: false);

    private bool MayRunCopy(Worker worker, Attempt attempt) =>
        (worker != attempt.Worker || job.Cluster.Workers.Usable.Count == 1) && job.Retries.Distrust(attempt.Vertex, worker) == 0;
}
