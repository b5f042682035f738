using System.CommandLine;
using DryadNet.Protocol;

namespace DryadNet.Cli;

/// <summary><c>dryad cancel</c>.</summary>
internal static class CancelCommand
{
    public static Command Create()
    {
        var id = new Argument<string>("id") { Description = "The job, as `dryad jobs` and JobStatus.Id name it." };
        var command = new Command("cancel", "Cancel a job. Its outputs stay as they were.") { id };
        var head = new HeadAccess(command);
        command.SetAction(
            async (parsed, _) =>
            {
                JobStatus job = (await head.CallAsync(parsed, HeadMethods.GetJob, new JobName(parsed.GetValue(id)!))).Status;
                if (job.State > JobState.Running)
                {
                    throw new DryadException($"Job {job.Id} has already ended: {Listing.Cell(job.State)}.");
                }

                await head.CallAsync(parsed, HeadMethods.Cancel, new CancelRequest(job.Id));
                Console.WriteLine($"Job {job.Id} was told to stop.");
            }
        );
        return command;
    }
}
