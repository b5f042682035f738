using DryadNet.Jobs;

namespace DryadNet.Scheduling.Model;

/// <summary>Makes a job's <see cref="JobStatus"/>.</summary>
internal sealed class JobReport(JobManager job, JobPlan plan, TimeSpan age)
{
    private const int MostWarnings = 100;

    private readonly TimeSpan _submitted = job.Cluster.Now - age;
    private readonly List<string> _warnings = [.. plan.Warnings];
    private double _progress;

    public void Warn(string warning)
    {
        if (_warnings.Count < MostWarnings && !_warnings.Contains(warning))
        {
            _warnings.Add(warning);
        }
    }

    public JobStatus Status(JobState state, TimeSpan now)
    {
        var stages = new StageStatus[job.Graph.Stages.Count];
        long read = 0,
            shuffled = 0,
            spilled = 0,
            skipped = 0;
        int failed = 0,
            copies = 0;
        double progress = 0,
            weights = 0;
        Dictionary<string, long> counters = [];
        for (int i = 0; i < stages.Length; i++)
        {
            Stage stage = job.Graph.Stages[i];
            StageStatus status = stages[i] = StatusOf(stage, state, now);
            read = Sizes.Add(read, status.BytesRead);
            shuffled += status.RecordsShuffled;
            spilled += status.BytesSpilled;
            skipped += status.RowsSkipped;
            failed += status.FailedAttempts;
            copies += status.SpeculativeAttempts;
            foreach ((string name, long amount) in stage.Figures.Counters)
            {
                counters[name] = counters.GetValueOrDefault(name) + amount;
            }

            // Listing, sampling and committing take next to no time.
            double weight = stage.Role.IsChore() || stage.Plan.Prepares is not null ? 0.01 : 1;
            progress += weight * status.Progress;
            weights += weight;
        }

        // Recomputation undoes work, but a bar that moves backwards helps nobody.
        _progress = state == JobState.Succeeded ? 1 : Math.Max(_progress, weights > 0 ? Math.Min(progress / weights, 1) : 0);
        return new JobStatus
        {
            Id = job.Id,
            State = state,
            Progress = _progress,
            Elapsed = now - _submitted,
            BytesRead = read,
            RecordsShuffled = shuffled,
            BytesSpilled = spilled,
            RowsSkipped = skipped,
            Counters = counters,
            FailedAttempts = failed,
            SpeculativeAttempts = copies,
            Warnings = _warnings.ToArray(),
            Stages = stages,
        };
    }

    private StageStatus StatusOf(Stage stage, JobState state, TimeSpan now)
    {
        double done = stage.Vertices.Length - stage.OpenVertices;
        if (stage.ActiveAttempts > 0)
        {
            foreach (Attempt attempt in job.Attempts.All)
            {
                done += attempt.Vertex.Stage == stage && attempt.Vertex.Attempt == attempt ? attempt.Vertex.Progress : 0;
            }
        }

        StageFigures figures = stage.Figures;
        bool isOver = stage.ActiveAttempts == 0 && (state > JobState.Running || stage.HasCompleted);
        return new StageStatus
        {
            Name = stage.Plan.Name,
            Vertices = stage.Vertices.Length,
            Progress =
                state == JobState.Succeeded ? 1
                : stage.Vertices.Length > 0 ? done / stage.Vertices.Length
                : stage.IsShaped ? 1
                : 0,
            Elapsed = figures.FirstStart is { } start ? (isOver ? figures.LastEnd : now) - start : TimeSpan.Zero,
            BytesRead = figures.BytesRead,
            RecordsRead = figures.RecordsRead,
            RecordsWritten = figures.Written.Rows,
            RecordsShuffled = figures.RecordsShuffled,
            BytesSpilled = figures.BytesSpilled,
            RowsSkipped = figures.RowsSkipped,
            FailedAttempts = figures.FailedAttempts,
            SpeculativeAttempts = figures.SpeculativeAttempts,
        };
    }
}
