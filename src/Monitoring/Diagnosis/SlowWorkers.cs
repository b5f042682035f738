using DryadNet.Recording;
using DryadNet.Scheduling;
using DryadNet.Watching;

namespace DryadNet.Monitoring;

/// <summary>
/// Finds workers that take several times as long as the others for the same stage and size. One slow attempt may have had costly
/// rows, so it counts only if a copy elsewhere was quick.
/// </summary>
internal static class SlowWorkers
{
    private const double LeastRatio = 3;
    private const double LeastLateSeconds = 0.5;

    /// <summary>A busy machine delays any process by less.</summary>
    private const double LeastLostSeconds = 5;

    public static IEnumerable<Finding> Find(RecordedJob job)
    {
        // A worker's first attempt includes the start of its vertex host.
        Dictionary<string, RecordedAttempt> firsts = job
            .Attempts.DistinctBy(attempt => attempt.Start.Worker)
            .ToDictionary(attempt => attempt.Start.Worker);
        foreach (IGrouping<string, Pace[]> worker in job.Stages.SelectMany(Paces).GroupBy(paces => paces[0].Attempt.Start.Worker))
        {
            RecordedAttempt first = firsts[worker.Key];
            double warmUp = Quantiles.Median(firsts.Values.Where(other => other != first).Select(other => other.Elapsed.TotalSeconds));
            Pace[] paces =
            [
                .. worker
                    .Select(stage => Array.ConvertAll(stage, pace => pace.Attempt == first ? pace.AtLeast(warmUp) : pace))
                    .Where(stage => stage.Any(pace => pace.IsSlow))
                    .SelectMany(stage => stage),
            ];
            if (Judge(worker.Key, paces) is { } finding)
            {
                yield return finding;
            }
        }
    }

    private static Finding? Judge(string worker, Pace[] paces)
    {
        Pace[] slow = [.. paces.Where(pace => pace.IsSlow).OrderBy(pace => pace.Attempt.Start.At)];
        int overtaken = slow.Count(pace => pace.Attempt.Fate == AttemptFate.Overtaken);
        if (
            slow.Length <= paces.Count(pace => !pace.IsSlow && pace.Attempt.Fate == AttemptFate.Succeeded)
            || (slow.Length < 2 && overtaken == 0)
            || SecondsLost(slow) < LeastLostSeconds
        )
        {
            return null;
        }

        (double took, double usual) = (
            Quantiles.Median(slow.Select(pace => pace.Seconds)),
            Quantiles.Median(slow.Select(pace => pace.Expected))
        );
        return new Finding(
            FindingKind.SlowWorker,
            $"{worker} is slow",
            $"{Figures.Count(slow.Length, "attempt", "attempts")} there ran for about {Figures.Time(TimeSpan.FromSeconds(took))}, "
                + $"where other workers need {Figures.Time(TimeSpan.FromSeconds(usual))} for as much."
                + (overtaken == 0 ? "" : $" Copies on other workers overtook {overtaken}."),
            "Look on its machine for other programs, swapping, a failing disk or a slow network. Give it fewer --slots, or stop it: "
                + "the other workers take over its work.",
            slow[0].Attempt.Stage.Label
        );
    }

    /// <summary>The time during which at least one of the attempts was overdue.</summary>
    private static double SecondsLost(Pace[] slow)
    {
        double lost = 0,
            counted = 0;
        foreach (Pace pace in slow)
        {
            double until = pace.Attempt.Until.TotalSeconds;
            lost += Math.Max(until - Math.Max(counted, pace.Attempt.Start.At.TotalSeconds + pace.Expected), 0);
            counted = Math.Max(counted, until);
        }

        return lost;
    }

    /// <summary>For each worker that others can be compared with, its attempts in the stage.</summary>
    private static IEnumerable<Pace[]> Paces(RecordedStage stage)
    {
        Dictionary<string, RecordedAttempt> winners = stage.Winners.ToDictionary(attempt => attempt.Start.Vertex);
        var usual = winners
            .Values.GroupBy(attempt => attempt.Start.Worker)
            .Select(worker =>
                (
                    Worker: worker.Key,
                    Seconds: Quantiles.Median(worker.Select(attempt => attempt.Elapsed.TotalSeconds)),
                    Bytes: Quantiles.Median(worker.Select(attempt => Math.Max(attempt.OwnBytes, 1.0)))
                )
            )
            .ToArray();
        foreach (
            IGrouping<string, RecordedAttempt> worker in stage
                .Attempts.Where(attempt => attempt.Fate is null or AttemptFate.Succeeded or AttemptFate.Overtaken)
                .GroupBy(attempt => attempt.Start.Worker)
        )
        {
            var others = Array.FindAll(usual, other => other.Worker != worker.Key);
            if (others.Length > 0)
            {
                double seconds = Quantiles.Median(others.Select(other => other.Seconds)),
                    perByte = Quantiles.Median(others.Select(other => other.Seconds / other.Bytes));
                yield return
                [
                    .. worker.Select(attempt =>
                        new Pace(attempt, Math.Max(seconds, perByte * attempt.OwnBytes)).AtLeast(
                            attempt.Fate == AttemptFate.Overtaken && winners.TryGetValue(attempt.Start.Vertex, out RecordedAttempt? winner)
                                ? winner.Elapsed.TotalSeconds
                                : 0
                        )
                    ),
                ];
            }
        }
    }

    /// <summary>An attempt, and the seconds that another worker would have needed for it.</summary>
    private sealed record Pace(RecordedAttempt Attempt, double Expected)
    {
        public double Seconds => Attempt.Elapsed.TotalSeconds;

        public bool IsSlow => Seconds >= LeastRatio * Expected && Seconds - Expected >= LeastLateSeconds;

        public Pace AtLeast(double expected) => this with { Expected = Math.Max(Expected, expected) };
    }
}
