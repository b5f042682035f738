using System.CommandLine;
using DryadNet.Protocol;

namespace DryadNet.Cli;

/// <summary><c>dryad wait</c>.</summary>
internal static class WaitCommand
{
    private const int RetryMinutes = 10;
    private static readonly TimeSpan PollInterval = TimeSpan.FromMilliseconds(250);

    public static TimeSpan UsualRetryTime => TimeSpan.FromMinutes(RetryMinutes);

    public static Command Create()
    {
        var id = new Argument<string>("id") { Description = "The program, as `dryad submit` printed it, or a job." };
        var logs = new Option<bool>("--logs") { Description = "Print the program's output, from its start, as it comes." };
        Option<TimeSpan> retryTime = CommonOptions.Duration(
            "--retry-time",
            $"{RetryMinutes}m",
            TimeSpan.Zero,
            "How long to keep trying while the head does not answer."
        );
        var command = new Command("wait", "Wait for a submitted program to end, and return its exit code.") { id, logs, retryTime };
        var access = new HeadAccess(command);
        command.SetAction(
            async (parsed, _) =>
            {
                using var head = new PatientHead(access.Address(parsed), parsed.GetValue(retryTime));
                string name = parsed.GetValue(id)!;
                return await (ProgramIds.Matches(name) ? ForProgramAsync(head, name, parsed.GetValue(logs)) : ForJobAsync(head, name));
            }
        );
        return command;
    }

    public static async Task<int> ForProgramAsync(PatientHead head, string id, bool printsOutput)
    {
        for (long offset = 0; ; await Task.Delay(PollInterval))
        {
            ProgramView view = await head.CallAsync(ProgramMethods.GetProgram, new ProgramQuery(id, printsOutput ? offset : null));
            offset = ProgramText.Print(view.Output, offset);
            if (view.Summary.ExitCode is { } code)
            {
                return code;
            }

            if (view.Summary.State > JobState.Running)
            {
                await Console.Error.WriteLineAsync(Listing.Cell($"dryad: Program {id}: {ProgramText.Outcome(view.Summary)}"));
                return ExitCodes.NoExitCode;
            }
        }
    }

    private static async Task<int> ForJobAsync(PatientHead head, string id)
    {
        JobSummary job;
        while ((job = await head.CallAsync(HeadMethods.GetJob, new JobName(id))).Status.State <= JobState.Running)
        {
            await Task.Delay(PollInterval);
        }

        return job.Status.State == JobState.Succeeded
            ? ExitCodes.Success
            : throw new DryadException(Listing.Cell(job.Error ?? $"Job {id} was canceled."));
    }
}
