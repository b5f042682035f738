using System.CommandLine;
using DryadNet.Protocol;

namespace DryadNet.Cli;

/// <summary><c>dryad cancel</c>.</summary>
internal static class CancelCommand
{
    public static Command Create()
    {
        var id = new Argument<string>("id") { Description = "The job or the submitted program, as `dryad jobs` names it." };
        var command = new Command("cancel", "Cancel a job, or a submitted program and its jobs. Their outputs stay as they were.") { id };
        var head = new HeadAccess(command);
        command.SetAction(
            async (parsed, _) =>
            {
                var name = new JobName(parsed.GetValue(id)!);
                (string kind, JobState state) = ProgramIds.Matches(name.Id)
                    ? ("Program", (await head.CallAsync(parsed, ProgramMethods.CancelProgram, name)).State)
                    : ("Job", await CancelJobAsync(head, parsed, name));
                Console.WriteLine(
                    state > JobState.Running
                        ? throw new DryadException($"{kind} {name.Id} has already ended: {Listing.Cell(state)}.")
                        : $"{kind} {name.Id} was told to stop."
                );
            }
        );
        return command;
    }

    /// <summary>Returns the job's state before it was canceled.</summary>
    private static async Task<JobState> CancelJobAsync(HeadAccess head, ParseResult parsed, JobName name)
    {
        JobStatus job = (await head.CallAsync(parsed, HeadMethods.GetJob, name)).Status;
        await head.CallAsync(parsed, HeadMethods.Cancel, new CancelRequest(job.Id));
        return job.State;
    }
}
