namespace DryadNet.Scheduling.Model;

/// <summary>
/// The default policy: LATE for small clusters and short vertices. It too copies the attempt with the longest time left, but it
/// measures speed against the size of the input, counts finished attempts, and starts a copy only where that is predicted to win clearly.
/// An attempt that has stopped advancing is expected to stay so for as long again.
/// </summary>
internal sealed class PredictiveLate(JobManager job) : Speculator(job)
{
    /// <summary>Differences below this are a cold process or a pause of the garbage collector.</summary>
    private const double NoiseSeconds = 1;
    private const double ShareOfPaceBeforeJudging = 0.25;
    private const double ClearWin = 1.2;

    /// <summary>Paces within this factor count as equal.</summary>
    private const double SamePace = 1.1;
    private const double ShortestStallSeconds = 3;
    private const double StallSecondsAlone = 10;
    private const double StallSecondsUnmeasured = 60;

    private readonly Dictionary<Stage, StagePace> _paces = [];
    private readonly Dictionary<Stage, Survey> _surveys = [];
    private readonly Dictionary<Attempt, double> _secondsLeft = [];

    public override void OnWon(Attempt winner, Attempt? loser)
    {
        Stage stage = winner.Vertex.Stage;
        StagePace pace = PaceOf(stage);
        pace.AddFinished(winner, Elapsed(winner));
        if (loser is not null && loser.Started < winner.Started)
        {
            pace.ByWorker[loser.Worker] = CurrentPace(loser, pace) ?? (Elapsed(loser) / pace.SizeOf(loser.Vertex));
        }

        if (stage.OpenVertices == 0)
        {
            RememberSlowness(pace);
            _paces.Remove(stage);
        }
    }

    protected override int Cap()
    {
        WorkerTable workers = Job.Cluster.Workers;
        return Math.Max((int)Math.Ceiling(Options.Cap * workers.Slots), workers.Usable.Max(worker => worker.Info.Slots));
    }

    protected override List<Attempt> Rank(ILookup<Stage, Attempt> running)
    {
        _surveys.Clear();
        _secondsLeft.Clear();
        double shortest = Options.MinRuntime?.TotalSeconds ?? NoiseSeconds;
        foreach (IGrouping<Stage, Attempt> attempts in running.Where(attempts => attempts.Any(attempt => Elapsed(attempt) >= shortest)))
        {
            Survey survey = _surveys[attempts.Key] = Measure(attempts);
            double wait = Options.MinRuntime?.TotalSeconds ?? Math.Max(NoiseSeconds, ShareOfPaceBeforeJudging * survey.Median);
            foreach (Attempt attempt in attempts.Where(attempt => attempt.Vertex.Copy is null && Elapsed(attempt) >= wait))
            {
                if (SecondsLeftIfSlow(attempt, survey) is { } left && Wins(survey.Fastest, attempt, survey, left))
                {
                    _secondsLeft[attempt] = left;
                }
            }
        }

        return [.. _secondsLeft.OrderByDescending(slow => slow.Value).Select(slow => slow.Key)];
    }

    protected override IEnumerable<Worker> InOrderOfAsking(IEnumerable<Worker> idle) =>
        idle.OrderBy(worker => _surveys.Values.Sum(survey => survey.PaceOn(worker))).ThenBy(worker => worker.Running.Count);

    protected override Attempt? Choose(Worker idle, IEnumerable<Attempt> candidates) =>
        candidates.FirstOrDefault(attempt =>
        {
            Survey survey = _surveys[attempt.Vertex.Stage];
            double pace = survey.PaceOn(idle);

            // The attempts that the worker runs already may share a disk or a core with the copy.
            double crowding = idle.Running.Count == 0 ? 1 : 1 + (1.0 / idle.Running.Count);
            return pace <= SamePace * survey.SlowWorker && Wins(crowding * pace, attempt, survey, _secondsLeft[attempt]);
        });

    /// <summary>The lower of two, so that a slow attempt with one peer does not set the standard for its own copy.</summary>
    private static bool Wins(double pace, Attempt attempt, Survey survey, double secondsLeft) =>
        secondsLeft > (ClearWin * pace * survey.Pace.SizeOf(attempt.Vertex)) + NoiseSeconds;

    /// <summary>Carries what a stage showed of each worker over to the stages where it has not run yet.</summary>
    private void RememberSlowness(StagePace pace)
    {
        double median = Quantiles.Median(pace.ByWorker.Values);
        if (median < NoiseSeconds || pace.ByWorker.Count == 1)
        {
            return;
        }

        foreach ((Worker worker, double seconds) in pace.ByWorker)
        {
            worker.Slowness = seconds / median;
        }

        Job.Cluster.Workers.SortFreeBySpeed();
    }

    private double Elapsed(Attempt attempt) => (Now - attempt.Started).TotalSeconds;

    private StagePace PaceOf(Stage stage) => _paces.GetValueOrDefault(stage) ?? (_paces[stage] = new StagePace(stage));

    private double? CurrentPace(Attempt attempt, StagePace pace) =>
        pace.PredictSeconds(attempt) is { } seconds ? Math.Max(seconds, Elapsed(attempt)) / pace.SizeOf(attempt.Vertex) : null;

    private Survey Measure(IGrouping<Stage, Attempt> attempts)
    {
        StagePace pace = PaceOf(attempts.Key);
        var paces = new List<double>(pace.Finished);
        var byWorker = new Dictionary<Worker, double>(pace.ByWorker);
        foreach (Attempt attempt in attempts)
        {
            if (CurrentPace(attempt, pace) is { } current && Elapsed(attempt) >= NoiseSeconds && !attempt.IsRestored)
            {
                paces.Add(current);
                byWorker[attempt.Worker] = Math.Max(current, pace.ByWorker.GetValueOrDefault(attempt.Worker));
            }
        }

        double[] sorted = paces.Count > 0 ? [.. paces.Order()] : [0];
        var survey = new Survey(pace, byWorker, Quantiles.Median(sorted), Quantiles.At(sorted, 1 - Options.SlowTaskThreshold));
        double[] workers = [.. Job.Cluster.Workers.Usable.Select(survey.PaceOn).Order()];
        int slowWorkers = Math.Min((int)(Options.SlowNodeThreshold * workers.Length), workers.Length - 1);
        bool halfHaveFinished = pace.FinishedCount >= attempts.Count(attempt => attempt.Vertex.Attempt == attempt);
        return survey with
        {
            Fastest = workers[0],
            SlowWorker = workers[^(slowWorkers + 1)],
            FinishedMedian = halfHaveFinished ? Quantiles.Median(pace.Finished) : null,
        };
    }

    private double? SecondsLeftIfSlow(Attempt attempt, Survey survey)
    {
        double size = survey.Pace.SizeOf(attempt.Vertex),
            silence = Elapsed(attempt) - (attempt.Trace?.Seconds ?? 0);
        double? left = survey.Pace.PredictSeconds(attempt) - Elapsed(attempt);
        if (silence >= StallSeconds(attempt, survey, size))
        {
            return Math.Max(left ?? 0, Math.Max(silence, 2 * survey.Median * size));
        }

        return CurrentPace(attempt, survey.Pace) * SamePace >= survey.SlowAttempt ? left : null;
    }

    /// <summary>How long an attempt may go without advancing.</summary>
    private double StallSeconds(Attempt attempt, Survey survey, double size)
    {
        double? asked = Options.MinRuntime?.TotalSeconds;
        if (survey.FinishedMedian is { } pace)
        {
            // Sizes far from those of the finished vertices say little, and must not put the copy off for good.
            return Math.Max(asked ?? ShortestStallSeconds, Math.Min(2 * pace * size, Math.Max(StallSecondsUnmeasured, 20 * pace)));
        }

        double usual = attempt.Vertex.Stage.Vertices.Length == 1 ? StallSecondsAlone : StallSecondsUnmeasured;
        return Math.Max(asked ?? usual, attempt.Trace?.Seconds ?? 0);
    }

    /// <summary>A stage's paces at one moment. They are 0 while nothing is known.</summary>
    /// <param name="Pace">What its finished attempts showed.</param>
    /// <param name="ByWorker">The pace of each worker that has run one of its attempts, or runs one.</param>
    /// <param name="Median">Over finished and running attempts.</param>
    /// <param name="SlowAttempt">The pace from which an attempt is slow.</param>
    private sealed record Survey(StagePace Pace, Dictionary<Worker, double> ByWorker, double Median, double SlowAttempt)
    {
        public double Fastest { get; init; }

        /// <summary>Null until as many attempts have finished as are running, since the first to finish are the quickest.</summary>
        public double? FinishedMedian { get; init; }

        /// <summary>The pace beyond which a worker runs no copy.</summary>
        public double SlowWorker { get; init; }

        public double PaceOn(Worker worker) => ByWorker.TryGetValue(worker, out double pace) ? pace : Median * worker.Slowness;
    }
}
