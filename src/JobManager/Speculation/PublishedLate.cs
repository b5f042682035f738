namespace DryadNet.Scheduling.Model;

/// <summary>
/// LATE as in section 4 of its paper. A worker that is not among the slowest by total progress copies the attempt with the longest time
/// left, (1 - progress) / rate, among those that have run a minute and whose rate is among the lowest of their stage's running attempts.
/// </summary>
internal sealed class PublishedLate(JobManager job) : Speculator(job)
{
    private readonly Dictionary<Worker, int> _successes = [];
    private double _leastTotalProgress;

    public override void OnWon(Attempt winner, Attempt? loser) =>
        _successes[winner.Worker] = _successes.GetValueOrDefault(winner.Worker) + 1;

    protected override int Cap() => (int)Math.Ceiling(Options.Cap * Job.Cluster.Workers.Slots);

    protected override List<Attempt> Rank(ILookup<Stage, Attempt> running)
    {
        _leastTotalProgress = Quantiles.At([.. Job.Cluster.Workers.Usable.Select(TotalProgress).Order()], Options.SlowNodeThreshold);
        var slow = new List<Attempt>();
        foreach (IGrouping<Stage, Attempt> attempts in running)
        {
            Attempt[] judged = [.. attempts.Where(a => a.Vertex.Copy is null && Now - a.Started >= (Options.MinRuntime ?? OneMinute))];
            if (judged.Length > 0)
            {
                double fastestSlowRate = Quantiles.At([.. attempts.Select(Rate).Order()], Options.SlowTaskThreshold);
                slow.AddRange(judged.Where(attempt => Rate(attempt) <= fastestSlowRate));
            }
        }

        return [.. slow.OrderByDescending(attempt => (1 - attempt.Progress) / Rate(attempt))];
    }

    protected override Attempt? Choose(Worker idle, IEnumerable<Attempt> candidates) =>
        TotalProgress(idle) < _leastTotalProgress ? null : candidates.FirstOrDefault();

    private double Rate(Attempt attempt) => attempt.Progress / Math.Max((Now - attempt.Started).TotalSeconds, double.Epsilon);

    private double TotalProgress(Worker worker) =>
        _successes.GetValueOrDefault(worker) + worker.Running.Where(a => a.Vertex.Stage.Job == Job && !a.IsAbandoned).Sum(a => a.Progress);
}
