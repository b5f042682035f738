using System.CommandLine;
using DryadNet.Protocol;

namespace DryadNet.Cli;

/// <summary><c>dryad jobs</c>.</summary>
internal static class JobsCommand
{
    public static Command Create()
    {
        Option<bool> json = Listing.JsonOption();
        var command = new Command("jobs", "List the jobs that run and those that ended lately, oldest first.") { json };
        var head = new HeadAccess(command);
        command.SetAction(
            async (parsed, _) =>
            {
                JobSummary[] jobs = await head.CallAsync(parsed, HeadMethods.ListJobs, Empty.Value);
                if (parsed.GetValue(json))
                {
                    Listing.Json(jobs.Select(JobCommand.ToJson));
                    return;
                }

                Listing.Table(
                    ["ID", "STATE", "PROGRESS", "ELAPSED", "SUBMITTED", "PROGRAM"],
                    jobs.Select(job =>
                        new object[]
                        {
                            job.Status.Id,
                            job.Status.State,
                            Listing.Percent(job.Status.Progress),
                            job.Status.Elapsed,
                            job.Submitted,
                            job.Program,
                        }
                    )
                );
            }
        );
        return command;
    }
}
