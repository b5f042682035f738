using System.CommandLine;
using DryadNet.Jobs;
using DryadNet.Protocol;
using DryadNet.Recording;

namespace DryadNet.Cli;

/// <summary><c>dryad logs</c>.</summary>
internal static class LogsCommand
{
    public static Command Create()
    {
        Argument<string> id = LogAccess.IdArgument();
        Option<bool> json = Listing.JsonOption();
        var command = new Command("logs", "Show what a job's code printed and threw, attempt by attempt, or a submitted program's output.")
        {
            id,
            json,
        };
        var head = new HeadAccess(command);
        command.SetAction(
            async (parsed, _) =>
            {
                if (ProgramIds.Matches(parsed.GetValue(id)!))
                {
                    await ProgramText.ShowOutputAsync(head, parsed, parsed.GetValue(id)!, parsed.GetValue(json));
                    return;
                }

                RecordedJob job = await head.ReadAsync(parsed, parsed.GetValue(id)!);
                Entry[] entries =
                [
                    .. from attempt in job.Attempts
                    where attempt.End is { Console: not null } or { Failure: not null }
                    select new Entry(
                        attempt.Name,
                        attempt.Start.Vertex,
                        attempt.Start.Worker,
                        attempt.End!.Fate,
                        attempt.End.Console,
                        Describe(attempt.End.Failure)
                    ),
                ];
                if (parsed.GetValue(json))
                {
                    Listing.Json(entries);
                    return;
                }

                Array.ForEach(entries, Print);
                if (!job.HasEnded || entries.Length == 0)
                {
                    await Console.Error.WriteLineAsync(
                        job.HasEnded
                            ? $"No attempt of job {job.Id} printed or threw anything."
                            : $"Job {job.Id} still runs. An attempt's text comes when the attempt ends."
                    );
                }
            }
        );
        return command;
    }

    private static void Print(Entry entry)
    {
        Console.WriteLine(Listing.Cell($"== {entry.Attempt} on {entry.Worker}: {Listing.Cell(entry.Outcome)}"));
        foreach (string text in new[] { entry.Printed, entry.Exception }.OfType<string>())
        {
            foreach (string line in text.ReplaceLineEndings("\n").TrimEnd('\n').Split('\n'))
            {
                Console.WriteLine(string.Join('\t', line.Split('\t').Select(Listing.Cell)));
            }
        }
    }

    private static string? Describe(Failure? failure) =>
        failure is null ? null
        : failure.Operator is null ? Trace(failure)
        : $"{failure.Operator} failed{(failure.Location is null ? "" : $" at {failure.Location}")}:\n{Trace(failure)}";

    private static string Trace(Failure failure) =>
        $"{Failures.TypeName(failure)}: {failure.Message}"
        + (failure.StackTrace is null ? "" : $"\n{failure.StackTrace}")
        + (failure.Inner is null ? "" : $"\nCaused by {Trace(failure.Inner)}");

    private sealed record Entry(string Attempt, string Vertex, string Worker, AttemptFate Outcome, string? Printed, string? Exception);
}
