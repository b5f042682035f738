using DryadNet.Jobs;
using DryadNet.Protocol;
using DryadNet.Recording;
using DryadNet.Watching;

namespace DryadNet.Monitoring;

/// <summary>The words by which the terminal and the job browser tell one job from another.</summary>
internal static class JobText
{
    public static string Title(this JobSummary job) => job.Name ?? job.Program;

    public static string Title(this RecordedJob job) => job.Header.Name ?? job.Header.Program;

    /// <summary>Such as "ReadCsv(/data/sales.csv) -> the program". If the job's inputs were not recorded, its operators.</summary>
    public static string Data(this JobSummary job) =>
        job.Origin is { } origin
            ? string.Join(", ", origin.Inputs) + (origin.Outputs is [] ? "" : $" -> {string.Join(", ", origin.Outputs)}")
            : job.Operators();

    public static string Operators(this JobSummary job) =>
        string.Join(
            ", ",
            job.Status.Stages.Where(stage => !stage.Name.StartsWith("List ", StringComparison.Ordinal))
                .SelectMany(stage => stage.Name.Split(", "))
                .Except(["Sample", "Boundaries", "Commit", "Cleanup", ""])
        );

    /// <summary>The lines at the top of a job's description: a label, and one text for each value.</summary>
    public static IEnumerable<(string Label, string[] Values)> Facts(this JobOrigin? origin) =>
        origin is null
            ? []
            : Array.FindAll<(string Label, string[] Values)>(
                [
                    (
                        "Started by",
                        origin.Caller is { } caller
                            ? [caller.File is null ? caller.Method : $"{caller.Method} in {caller.File}:{caller.Line}"]
                            : []
                    ),
                    ("Reads", origin.Inputs),
                    ("Writes to", origin.Outputs),
                    (
                        "Helper jobs",
                        [
                            .. origin.Helpers.GroupBy(
                                helper => helper.Name,
                                (name, runs) =>
                                    $"{name}: {Figures.Time(TimeSpan.FromTicks(runs.Sum(run => run.Elapsed.Ticks)))}, before this job started"
                            ),
                        ]
                    ),
                ],
                fact => fact.Values.Length > 0
            );
}
