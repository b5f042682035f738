using DryadNet.Jobs;
using DryadNet.Recording;
using DryadNet.Watching;

namespace DryadNet.Monitoring;

/// <summary>
/// Says why a job is slow. Most rules go by rows and bytes, and use times only to keep quiet about what costs little, so that a busy machine
/// cannot make a sound job look faulty. Slow workers, the dominant operator and compiling are findings about time itself.
/// </summary>
internal static class Diagnosis
{
    private const long LeastSpillBytes = 32 << 20;
    private const long LeastLoneRows = 10_000;
    private const long LeastLoneFileBytes = 32 << 20;

    private static readonly TimeSpan WorthMentioning = TimeSpan.FromSeconds(1);

    public static List<Finding> Of(RecordedJob job)
    {
        List<Finding> skews = [.. SkewedKeys.Find(job)];
        return
        [
            .. skews,
            .. SlowWorkers.Find(job),
            .. Spilling(job),
            .. job.Stages.Where(stage => !skews.Exists(skew => skew.Stage == stage.Label)).SelectMany(stage => OneVertex(job, stage)),
            .. CostlyOperators.Find(job, new JobProfile(job)),
            .. Unoptimized(job),
        ];
    }

    private static IEnumerable<Finding> Spilling(RecordedJob job)
    {
        var heavy = (
            from stage in job.Stages
            let spilled = stage.Winners.Sum(attempt => attempt.End!.BytesSpilled)
            where spilled >= LeastSpillBytes && spilled >= stage.Winners.Sum(attempt => attempt.End!.BytesWritten) / 4
            orderby spilled descending
            select (stage.Label, Bytes: spilled)
        ).ToArray();
        if (heavy.Length > 0)
        {
            yield return new Finding(
                FindingKind.HeavySpilling,
                $"The job spilled {Figures.Size(heavy.Sum(stage => stage.Bytes))} to disk",
                "Its rows did not fit in memory, so they were written out and read back: "
                    + string.Join(", ", heavy.Take(5).Select(stage => $"{Figures.Size(stage.Bytes)} in {stage.Label}"))
                    + ".",
                "Give it more memory, with DryadOptions.MemoryBytes or a worker's --memory, or carry less: filter earlier, and select only "
                    + "the members that you need. If the data is simply larger than memory, put the scratch folder on a fast local disk.",
                heavy[0].Label
            );
        }
    }

    private static IEnumerable<Finding> OneVertex(RecordedJob job, RecordedStage stage)
    {
        if (
            stage.Shape is not { Vertices: 1, Slots: > 1 and int slots }
            || stage.Plan.Role.IsChore()
            || stage.Attempts.MaxBy(attempt => attempt.Elapsed) is not { } attempt
            || attempt.Elapsed < WorthMentioning
            || attempt.Elapsed < job.Status.Elapsed / 4
            || WhyAlone(stage, attempt) is not var (cause, advice)
        )
        {
            yield break;
        }

        yield return new Finding(
            FindingKind.OneVertex,
            $"Stage {stage.Label} ran on one vertex",
            $"{cause} That took {Figures.Time(attempt.Elapsed)} of the job's {Figures.Time(job.Status.Elapsed)}, on one of {slots} slots.",
            advice,
            stage.Label
        );
    }

    private static (string Cause, string Advice)? WhyAlone(RecordedStage stage, RecordedAttempt attempt)
    {
        long rows = attempt.Start.Inputs.Sum(input => input.Rows);
        if (stage.Plan.IsOneVertex && rows >= LeastLoneRows)
        {
            string? step = stage.Plan.Steps.FirstOrDefault(step => step.Contains("sequential: ", StringComparison.Ordinal));
            return (
                $"{(step is null ? stage.Plan.Name : PlanStep.Parse(step).Code)} needs all {Figures.Count(rows)} rows in one place.",
                "If the work can be done on each partition, use ApplyPerPartition or mark the method [Homomorphic]. For an aggregate, "
                    + "use Fold with a function that combines, or mark the method [Associative]."
            );
        }

        if (stage.Producers.Any(producer => producer.Plan.Role == StageRole.List))
        {
            return attempt is { OwnRows: 1, OwnBytes: >= LeastLoneFileBytes }
                ? (
                    "Its whole source came as one split.",
                    "A compressed file, or a Parquet file of one row group, cannot be split: store it as several files, or uncompressed. "
                        + "If the work after reading is what takes the time, spread it with RoundRobinPartition."
                )
                : null;
        }

        return attempt.OwnRows >= LeastLoneRows && attempt.Start.Inputs.All(input => input.IsWhole || input.Partitions == 1)
            ? (
                $"Its {Figures.Count(attempt.OwnRows)} rows lie in a single partition.",
                "Ask for more partitions where the query gives a count, or spread the rows with RoundRobinPartition."
            )
            : null;
    }

    private static IEnumerable<Finding> Unoptimized(RecordedJob job)
    {
        if (job.Plan.Unoptimized.Length > 0 && job.Attempts.Sum(attempt => attempt.Elapsed.TotalSeconds) >= WorthMentioning.TotalSeconds)
        {
            yield return new Finding(
                FindingKind.UnoptimizedAssembly,
                $"{string.Join(" and ", job.Plan.Unoptimized)} {(job.Plan.Unoptimized.Length == 1 ? "was" : "were")} "
                    + "built without optimization",
                "The query's own lambdas are compiled with optimization, but the methods and constructors that they call there are "
                    + "neither optimized nor inlined.",
                "Build the program with -c Release.",
                null
            );
        }
    }
}
