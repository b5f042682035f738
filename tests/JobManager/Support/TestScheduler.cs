using DryadNet.Jobs;

namespace DryadNet.Scheduling.Tests;

/// <summary>A scheduler fed by hand, which remembers what is running and what is stored. Workers are numbered from 0.</summary>
internal sealed class TestScheduler
{
    private readonly SchedulerOptions _options;
    private readonly List<JobSubmitted> _submitted = [];
    private readonly List<AppendEntry> _journal = [];
    private int _jobs;
    private int _workers;
    private int _uploads;

    public TestScheduler(int workers, int slots = 1, bool isCluster = true, int workersPerRack = 100, bool isJournaled = false)
    {
        _options = new SchedulerOptions(isCluster) { IsJournaled = isJournaled };
        Scheduler = new Scheduler(_options);
        for (int i = 0; i < workers; i++)
        {
            Join(slots, $"r{i / workersPerRack}");
        }
    }

    public Scheduler Scheduler { get; private set; }

    public TimeSpan Now { get; private set; }

    public List<Command> Commands { get; } = [];

    public List<StartAttempt> Running { get; } = [];

    public HashSet<OutputLocation> Stored { get; } = [];

    public IEnumerable<StartAttempt> Started => Commands.OfType<StartAttempt>();

    public JobEnd End => Commands.OfType<FinishJob>().LastOrDefault()?.End;

    public static PartitionSize[] Sizes(int count, long bytes = 1000) => [.. Enumerable.Repeat(new PartitionSize(10, bytes), count)];

    public void Join(int slots = 1, string rack = "r0") =>
        Post(new WorkerJoined(new WorkerInfo(new WorkerId(_workers), $"w{_workers++}", rack, slots)));

    public void Submit(PlanBuilder plan) => Post(new JobSubmitted(++_jobs, $"j{_jobs}", plan.Build()));

    /// <summary>A dataset whose partitions are dealt to the workers in turn.</summary>
    public StageInput Upload(params PartitionSize[] partitions)
    {
        var dataset = DatasetId.New();
        Post(
            new DatasetUploaded(
                dataset,
                [.. partitions.Select((size, i) => new DatasetPart(new OutputId(0, ++_uploads), [new WorkerId(i % _workers)], [size]))]
            )
        );
        return PlanBuilder.From(dataset);
    }

    public IReadOnlyList<Command> Post(SchedulerEvent happened)
    {
        IReadOnlyList<Command> commands = Scheduler.Handle(happened, Now);
        Commands.AddRange(commands);
        _submitted.AddRange(happened is JobSubmitted job ? [job] : []);
        _journal.AddRange(commands.OfType<AppendEntry>());
        Running.AddRange(commands.OfType<StartAttempt>());
        Stored.ExceptWith(commands.OfType<FreeOutput>().Select(free => free.Location));
        return commands;
    }

    /// <summary>Replaces the scheduler by one that is rebuilt from the journal, and to which all workers but the absent one return.</summary>
    public void Restart(int lostEntries = 0, WorkerId? absent = null)
    {
        WorkerInfo[] workers = [.. Scheduler.Workers().Select(worker => worker.Info).Where(worker => worker.Id != absent)];
        StoredDataset[] datasets = [.. Commands.OfType<KeepDataset>().Select(keep => keep.Dataset)];
        OutputId[] uploads = [.. datasets.SelectMany(dataset => dataset.Pieces).Select(piece => piece.Output.Value)];
        _journal.RemoveRange(_journal.Count - lostEntries, lostEntries);
        Running.RemoveAll(attempt => attempt.Worker == absent);
        Scheduler = new Scheduler(_options);
        Post(
            new HeadRestarted(
                datasets,
                [.. _submitted.Select(job => new JournaledJob(job, [.. _journal.Where(e => e.Job == job.Job).Select(e => e.Entry)]))]
            )
        );
        foreach (WorkerInfo worker in workers)
        {
            OutputId[] outputs = [.. uploads, .. Stored.Where(copy => copy.Worker == worker.Id).Select(copy => copy.Output)];
            Post(new WorkerReturned(worker, outputs, [.. Running.Where(a => a.Worker == worker.Id).Select(a => a.Spec.Id)], []));
        }

        Post(new RecoveryEnded());
    }

    public IReadOnlyList<Command> Wait(double seconds)
    {
        Now += TimeSpan.FromSeconds(seconds);
        return Post(new Ticked());
    }

    public IReadOnlyList<Command> Report(StartAttempt attempt, AttemptOutcome outcome, Func<AttemptReport, AttemptReport> edit = null)
    {
        var report = new AttemptReport(attempt.Spec.Id, outcome);
        Running.Remove(attempt);
        return Post(new AttemptEnded(edit?.Invoke(report) ?? report));
    }

    public IReadOnlyList<Command> Succeed(StartAttempt attempt, PartitionSize[] sizes = null, ulong fingerprint = 0) =>
        Succeed(
            attempt,
            new VertexResult { Partitions = sizes ?? Sizes(attempt.Spec.Buckets ?? attempt.Spec.PartitionCount), Fingerprint = fingerprint }
        );

    public IReadOnlyList<Command> Succeed(StartAttempt attempt, VertexResult result)
    {
        Stored.Add(new OutputLocation(attempt.Spec.Id.Output, attempt.Worker));
        return Report(attempt, AttemptOutcome.Succeeded, report => report with { Result = result });
    }

    public IReadOnlyList<Command> Fail(StartAttempt attempt, string message = "boom") =>
        Report(attempt, AttemptOutcome.Failed, report => report with { Failure = new Failure("Boom", message, null) });

    public void Lose(WorkerId worker)
    {
        Running.RemoveAll(attempt => attempt.Worker == worker);
        Stored.RemoveWhere(location => location.Worker == worker);
        Post(new WorkerLost(worker));
    }

    /// <summary>Has the attempts of a stage, or all, succeed as they start, and returns them.</summary>
    public List<StartAttempt> Finish(StageId? stage = null, Func<AttemptSpec, PartitionSize[]> sizes = null)
    {
        var finished = new List<StartAttempt>();
        while (Running.Find(attempt => stage is null || attempt.Spec.Vertex.StartsWith($"{stage}.")) is { } attempt)
        {
            finished.Add(attempt);
            Succeed(attempt, sizes?.Invoke(attempt.Spec));
        }

        return finished;
    }
}
