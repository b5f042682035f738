using System.CommandLine;
using DryadNet.Cluster;
using DryadNet.Monitoring;
using DryadNet.Protocol;
using DryadNet.Watching;

namespace DryadNet.Cli;

/// <summary><c>dryad jobs</c>.</summary>
internal static class JobsCommand
{
    public static Command Create()
    {
        Option<bool> json = Listing.JsonOption();
        var match = new Option<string?>("--match")
        {
            HelpName = "TEXT",
            Description = "List only the jobs that have all these words in their id, name, program, caller, inputs, outputs or error.",
        };
        Option<string?> state = new Option<string?>("--state") { Description = "List only the jobs in this state." }.AcceptOnlyFromAmong(
            "running",
            "succeeded",
            "failed",
            "canceled"
        );
        var command = new Command("jobs", "List a head's jobs and submitted programs, or else your local jobs, oldest first.")
        {
            match,
            state,
            json,
        };
        var head = new HeadAccess(command);
        command.SetAction(
            async (parsed, _) =>
            {
                JobSummary[] jobs = head.IsNamed(parsed)
                    ? await head.CallAsync(parsed, HeadMethods.ListJobs, Empty.Value)
                    : new LogIndex(LogAccess.LocalFolder()).List();
                var filter = new JobFilter(
                    parsed.GetValue(match),
                    parsed.GetValue(state) is { } word ? Enum.Parse<JobState>(word, ignoreCase: true) : null
                );
                jobs = Array.FindAll(jobs, filter.Admits);
                ProgramSummary[] programs = head.IsNamed(parsed)
                    ? Array.FindAll(await head.CallAsync(parsed, ProgramMethods.ListPrograms, Empty.Value), filter.Admits)
                    : [];
                if (parsed.GetValue(json))
                {
                    Listing.Json(jobs.Select(JobCommand.ToJson).Concat(programs.Select(ProgramText.ToJson)));
                    return;
                }

                Listing.Table(
                    ["ID", "STATE", "PROGRESS", "ELAPSED", "SUBMITTED", "NAME", "STARTED BY", "READS -> WRITES"],
                    jobs.Select(job =>
                        new object[]
                        {
                            job.Status.Id,
                            job.Status.State,
                            Figures.Percent(job.Status.Progress),
                            job.Status.Elapsed,
                            job.Submitted,
                            job.Title(),
                            $"{job.Origin?.Caller}",
                            job.Data(),
                            job.Cause ?? "",
                        }
                    )
                );
                ProgramText.PrintList(programs);
            }
        );
        return command;
    }
}
