using System.CommandLine;
using DryadNet.Cluster;
using DryadNet.Protocol;
using DryadNet.Watching;

namespace DryadNet.Cli;

/// <summary><c>dryad jobs</c>.</summary>
internal static class JobsCommand
{
    public static Command Create()
    {
        Option<bool> json = Listing.JsonOption();
        var command = new Command("jobs", "List a head's jobs, or else your local ones, oldest first.") { json };
        var head = new HeadAccess(command);
        command.SetAction(
            async (parsed, _) =>
            {
                JobSummary[] jobs = head.IsNamed(parsed)
                    ? await head.CallAsync(parsed, HeadMethods.ListJobs, Empty.Value)
                    : new LogIndex(LogAccess.LocalFolder()).List();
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
                            Figures.Percent(job.Status.Progress),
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
