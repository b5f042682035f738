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
            Figures.Percent(job.Progress),
            job.Progress >= LeastProgressToEstimate ? $"{Time(seconds * (1 - job.Progress) / job.Progress)} left" : Time(seconds),
            $"{job.Stages.Count(stage => stage.Progress >= 1)}/{job.Stages.Count} stages",
            $"{Figures.Count(rows)} rows",
            $"{Figures.Count((long)(rows / seconds))} rows/s",
            job.BytesRead > 0 ? $"{Figures.Size((long)(job.BytesRead / seconds))}/s" : null,
            job.FailedAttempts > 0 ? $"{job.FailedAttempts} failed" : null,
            // A name can hold a path, which must not send the terminal commands.
            current is null
                ? null
                : SafeText.Line(string.Concat(current.Name.Take(MostNameChars))),
        ];
        return string.Join("  ", parts.OfType<string>());
    }

    /// <summary>In whole seconds, so that the line does not flicker.</summary>
    private static string Time(double seconds) => Figures.Time(TimeSpan.FromSeconds(Math.Max(Math.Ceiling(seconds), 1)));
}
