using System.Globalization;

namespace DryadNet.Watching;

/// <summary>A running job in one line, with what matters most in front, since a narrow terminal cuts off the end.</summary>
internal static class ProgressText
{
    private const int MostNameChars = 60;

    /// <summary>Before this share is done, the time left would be a wild guess.</summary>
    private const double LeastProgressToEstimate = 0.02;

    public static string Of(JobStatus job)
    {
        if (job.State == JobState.Queued)
        {
            return $"Waiting for a slot  {Time(job.Elapsed.TotalSeconds)}";
        }

        double seconds = Math.Max(job.Elapsed.TotalSeconds, 0.001);
        long rows = job.Stages.Sum(stage => stage.RecordsRead);
        StageStatus? current =
            job.Stages.FirstOrDefault(stage => stage is { Progress: < 1, Elapsed.Ticks: > 0 })
            ?? job.Stages.FirstOrDefault(stage => stage.Progress < 1);
        string?[] parts =
        [
            $"{(int)(job.Progress * 100)}%",
            job.Progress >= LeastProgressToEstimate
                ? $"{Time(Math.Ceiling(seconds * (1 - job.Progress) / job.Progress))} left"
                : Time(seconds),
            $"{job.Stages.Count(stage => stage.Progress >= 1)}/{job.Stages.Count} stages",
            $"{Scaled(rows, 1000)} rows",
            $"{Scaled(rows / seconds, 1000)} rows/s",
            job.BytesRead > 0 ? $"{Scaled(job.BytesRead / seconds, 1024, " ")}B/s" : null,
            job.FailedAttempts > 0 ? $"{job.FailedAttempts} failed" : null,
            // A name can hold a path, which must not send the terminal commands.
            current is null
                ? null
                : SafeText.Line(string.Concat(current.Name.Take(MostNameChars))),
        ];
        return string.Join("  ", parts.OfType<string>());
    }

    private static string Time(double seconds) =>
        seconds < 100 ? $"{(long)seconds} s"
        : seconds < 6000 ? $"{(long)Math.Round(seconds / 60)} min"
        : string.Create(CultureInfo.InvariantCulture, $"{seconds / 3600:0.#} h");

    private static string Scaled(double count, int step, string gap = "")
    {
        int power = 0;
        for (; count >= 1000 && power < 4; power++)
        {
            count /= step;
        }

        return power == 0 ? $"{(long)count}{gap}" : string.Create(CultureInfo.InvariantCulture, $"{count:0.0}{gap}{" KMGT"[power]}");
    }
}
