using DryadNet.Jobs;
using DryadNet.Recording;
using DryadNet.Scheduling;
using DryadNet.Watching;

namespace DryadNet.Monitoring;

/// <summary>Finds keys that alone have more rows than a slot's share of a shuffle, and that one vertex was left to deal with.</summary>
internal static class SkewedKeys
{
    private const long LeastRows = 1000;

    /// <summary>Leaves room for the error of the sample.</summary>
    private const double LeastSlotShares = 1.2;

    private static readonly TimeSpan LeastTime = TimeSpan.FromSeconds(0.5);

    public static IEnumerable<Finding> Find(RecordedJob job) =>
        job.Stages.SelectMany(stage => stage.Producers.Select(producer => Find(producer, stage))).OfType<Finding>();

    private static Finding? Find(RecordedStage producer, RecordedStage stage)
    {
        long RowsOf(RecordedAttempt attempt) =>
            attempt.Start.Inputs.Where(input => input.From == producer.Label && !input.IsWhole).Sum(input => input.Rows);

        HeavyKey? key = producer
            .Winners.Select(attempt => attempt.End!.HeavyKey)
            .OfType<HeavyKey>()
            .GroupBy(sampled => sampled.Text, (text, samples) => new HeavyKey(text, samples.Sum(sampled => sampled.Rows)))
            .MaxBy(sampled => sampled.Rows);
        if (
            key is not { Rows: >= LeastRows }
            || stage.Shape is not { Slots: > 1 and int slots }
            || stage.Attempts.MaxBy(attempt => (RowsOf(attempt), attempt.Elapsed)) is not { } heaviest
        )
        {
            return null;
        }

        // The job manager may have split the key's partition, and the vertex may be large for other reasons.
        (long rows, long total) = (RowsOf(heaviest), producer.Winners.Sum(attempt => attempt.End!.RowsWritten));
        if (key.Rows < LeastSlotShares * total / slots || rows < 0.75 * key.Rows || key.Rows < rows / 2 || heaviest.Elapsed < LeastTime)
        {
            return null;
        }

        double[] others =
        [
            .. stage.Winners.Where(other => other.Start.Vertex != heaviest.Start.Vertex).Select(other => other.Elapsed.TotalSeconds),
        ];
        return new Finding(
            FindingKind.SkewedKey,
            $"The key {key.Text} is skewed",
            $"It has about {Figures.Percent(Math.Min(key.Rows, rows) / (double)total)} of the {Figures.Count(total)} rows that "
                + $"{producer.Label} shuffled, and they all go to one vertex. {heaviest.Start.Vertex} "
                + $"{(heaviest.End is null ? "has run for" : "took")} {Figures.Time(heaviest.Elapsed)}"
                + (
                    others.Length == 0
                        ? "."
                        : $", against {Figures.Time(TimeSpan.FromSeconds(Quantiles.Median(others)))} for a typical one."
                ),
            $"If the key stands for a missing value, filter it out first. Otherwise {AdviceFor(stage)}",
            stage.Label
        );
    }

    private static string AdviceFor(RecordedStage stage) =>
        stage.Plan.Steps.Any(step => step.Contains("whole groups", StringComparison.Ordinal))
            ? "ask the groups only for Count, Sum, Min, Max or Average, or use FoldBy: those shrink each group before the shuffle."
        : stage.Plan.Steps.Any(step => step.Contains("join on ", StringComparison.Ordinal))
            ? "mark the smaller side of the join with Broadcast(), or join that key's rows apart and Concat the results."
        : "add a second part to the key, so that its rows spread.";
}
