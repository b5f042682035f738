using DryadNet.Jobs;

namespace DryadNet.Recording;

/// <summary>A job as its log tells it, so far.</summary>
internal sealed class RecordedJob
{
    private const string Interrupted =
        "The process that ran the job ended before the job did. It was killed or it crashed: look at what it printed last, "
        + "and in the system's log for a lack of memory.";

    /// <summary>A job that went on for so long after a signal was not ended by it.</summary>
    private static readonly TimeSpan StopTime = TimeSpan.FromSeconds(30);

    private TimeSpan? _interrupted;

    private RecordedJob(JobRecord header) => (Header, Status) = (header, new JobStatus { Id = header.Id });

    public JobRecord Header { get; }

    public string Id => Header.Id;

    public PlanRecord Plan { get; private set; } = new([], "", []);

    /// <summary>The latest figures. A job whose program was stopped is canceled, and one whose process died has failed.</summary>
    public JobStatus Status { get; private set; }

    public JobError? Error { get; private set; }

    /// <summary>The vertex that it failed of, while that is kept for replay.</summary>
    public string? KeptVertex { get; private set; }

    /// <summary>Whether the job is canceled because its program was stopped, as by Ctrl+C, or exited.</summary>
    public bool WasStopped { get; private set; }

    public bool HasEnded => Status.State > JobState.Running;

    /// <summary>Those of the plan in order, each followed by the levels of its aggregation tree.</summary>
    public List<RecordedStage> Stages { get; } = [];

    /// <summary>In the order of their starts.</summary>
    public List<RecordedAttempt> Attempts { get; } = [];

    /// <param name="log">The log.</param>
    /// <param name="summaryOnly">Whether to leave out the plan, the stages and the attempts.</param>
    /// <exception cref="DryadException">The log is damaged, or of another version.</exception>
    public static RecordedJob Read(StoredLog log, bool summaryOnly = false)
    {
        List<LogRecord> records = LogReader.Read(log.Bytes.Span, summaryOnly);
        var job = new RecordedJob((JobRecord)records[0]);
        TimeSpan latest = job.TakeIn(records);
        job.KeptVertex = log.HasKit ? job.Error?.VertexId : null;
        if (!job.HasEnded)
        {
            TimeSpan elapsed = latest > job.Status.Elapsed ? latest : job.Status.Elapsed;
            job.WasStopped = !log.IsBeingWritten && elapsed - job._interrupted < StopTime;
            job.Status = job.Status with
            {
                State =
                    !log.IsBeingWritten ? (job.WasStopped ? JobState.Canceled : JobState.Failed)
                    : job.Attempts.Count > 0 ? JobState.Running
                    : job.Status.State,
                Elapsed = elapsed,
            };
            job.Error = log.IsBeingWritten || job.WasStopped ? null : new JobError(Interrupted, null, null);
        }

        foreach (RecordedAttempt attempt in job.Attempts)
        {
            attempt.Until = attempt.End?.At ?? job.Status.Elapsed;
        }

        return job;
    }

    private TimeSpan TakeIn(List<LogRecord> records)
    {
        Dictionary<string, RecordedStage> stages = [];
        Dictionary<int, RecordedAttempt> attempts = [];
        TimeSpan latest = TimeSpan.Zero;
        foreach (LogRecord record in records)
        {
            switch (record)
            {
                case PlanRecord plan:
                    Plan = plan;
                    Stages.AddRange(plan.Stages.Select((stage, index) => new RecordedStage($"s{index}", index, stage)));
                    Stages.ForEach(stage => stage.Producers = [.. stage.Plan.Producers.Select(index => Stages[index])]);
                    stages = Stages.ToDictionary(stage => stage.Label);
                    break;
                case StageRecord shape:
                    RecordedStage shaped = stages.GetValueOrDefault(shape.Stage) ?? AddLevel(shape, stages.Count);
                    (stages[shape.Stage] = shaped).Shape = shape;
                    break;
                case StartRecord start when stages.TryGetValue(start.StageLabel(), out RecordedStage? stage):
                    Attempts.Add(attempts[start.Attempt] = new RecordedAttempt(stage, start));
                    stage.Attempts.Add(Attempts[^1]);
                    latest = start.At;
                    break;
                case EndRecord end when attempts.TryGetValue(end.Attempt, out RecordedAttempt? attempt):
                    (attempt.End, latest) = (end, end.At);
                    break;
                case InterruptRecord interrupt:
                    _interrupted = latest = interrupt.At;
                    break;
                case StatusRecord status:
                    (Status, Error) = (status.Status, status.Error);
                    break;
            }
        }

        return latest;
    }

    /// <summary>Puts a level of an aggregation tree between the stage or level below it and the consumers of that.</summary>
    private RecordedStage AddLevel(StageRecord shape, int index)
    {
        int place = Stages.FindLastIndex(stage => stage.Label.TrimEnd('w', 'r') == shape.Stage.TrimEnd('w', 'r'));
        RecordedStage below = place >= 0 ? Stages[place] : throw new DryadException($"The job's log has no plan of {shape.Stage}.");
        string program = below.Plan.Program.Replace("Stage", "Combiner", StringComparison.Ordinal);
        var level = new RecordedStage(shape.Stage, index, new PlannedStage(shape.Name, StageRole.Intermediate, program, [], false, []))
        {
            Producers = [below],
        };
        Stages.ForEach(stage => stage.Producers = [.. stage.Producers.Select(producer => producer == below ? level : producer)]);
        Stages.Insert(place + 1, level);
        return level;
    }
}
