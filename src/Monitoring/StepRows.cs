using DryadNet.Jobs;
using DryadNet.Recording;
using DryadNet.Watching;

namespace DryadNet.Monitoring;

/// <summary>The rows that went through one step of a stage, in the vertices that have finished. Each counts once, however often it ran.</summary>
/// <param name="Stage">The stage's label.</param>
/// <param name="Step">The line that Explain prints, without the estimate.</param>
/// <param name="RowsIn">None if it reads, and two for a join.</param>
/// <param name="RowsOut">Null if nothing was counted.</param>
/// <param name="EstimatedRows">What the planner expected to come out.</param>
internal sealed record StepRows(string Stage, string Step, long[] RowsIn, long? RowsOut, double? EstimatedRows)
{
    public static StepRows[] Of(RecordedStage stage)
    {
        StepCounters[] counters = stage.Plan.RowCounters ?? [];
        RecordedAttempt[] winners = [.. stage.Winners.Where(attempt => attempt.End!.RowCounts is not null)];
        Dictionary<int, long> totals = counters
            .Where(step => step.Input is not null)
            .ToDictionary(step => step.Out!.Value, step => RowsRead(winners, step.Input!.Value, step.Out!.Value));
        long Total(int counter) =>
            totals.TryGetValue(counter, out long total) ? total : totals[counter] = winners.Sum(attempt => CountOf(attempt, counter));

        return
        [
            .. stage.Plan.Steps.Select(
                (text, index) =>
                {
                    (string line, double? estimate) = PlanStep.SplitEstimate(text);
                    return winners.Length > 0 && counters.ElementAtOrDefault(index) is { } step
                        ? new StepRows(
                            stage.Label,
                            line,
                            Array.ConvertAll(step.In, Total),
                            step.Out is int given ? Total(given) : winners.Sum(attempt => attempt.End!.RowsWritten),
                            estimate
                        )
                        : new StepRows(stage.Label, line, [], null, estimate);
                }
            ),
        ];
    }

    /// <summary>Whether its figures only repeat those of the step or stage before it.</summary>
    public bool OnlyPassesRowsOn() =>
        EstimatedRows is null && (RowsIn is [long rows] ? rows == RowsOut : Step.StartsWith("read stage", StringComparison.Ordinal));

    /// <summary>The rows in, the rows out and the estimate, for people.</summary>
    public string[] Cells() =>
        [
            string.Join(" and ", RowsIn.Select(rows => Figures.Count(rows))),
            RowsOut is long given ? Figures.Count(given) : "",
            EstimatedRows is double estimate ? Figures.Count(long.CreateSaturating(estimate)) : "",
        ];

    private static long CountOf(RecordedAttempt attempt, int counter) => attempt.End!.RowCounts!.ElementAtOrDefault(counter);

    /// <summary>An input that all vertices share, such as a broadcast one, counts once, whichever of them read it for the others.</summary>
    private static long RowsRead(RecordedAttempt[] winners, int input, int counter) =>
        winners is [var first, ..] && first.Start.Inputs.ElementAtOrDefault(input) is { IsWhole: true } whole
            ? Math.Max(whole.Rows, winners.Max(attempt => CountOf(attempt, counter)))
            : winners.Sum(attempt => CountOf(attempt, counter));
}
