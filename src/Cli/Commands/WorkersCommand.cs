using System.CommandLine;
using DryadNet.Protocol;
using DryadNet.Watching;

namespace DryadNet.Cli;

/// <summary><c>dryad workers</c>.</summary>
internal static class WorkersCommand
{
    public static Command Create()
    {
        Option<bool> json = Listing.JsonOption();
        var command = new Command("workers", "List the cluster's workers, and those that were lost in the last day.") { json };
        var head = new HeadAccess(command);
        command.SetAction(
            async (parsed, _) =>
            {
                WorkerSummary[] workers = await head.CallAsync(parsed, HeadMethods.ListWorkers, Empty.Value);
                if (parsed.GetValue(json))
                {
                    Listing.Json(workers);
                    return;
                }

                Listing.Table(
                    ["NAME", "STATE", "SLOTS", "RUNNING", "OUTPUTS", "MEMORY", "RACK", "MACHINE", "PID", "ADDRESS"],
                    workers.Select(w =>
                        new object[]
                        {
                            w.Name,
                            w.State,
                            w.Slots,
                            w.Running,
                            w.Outputs,
                            Figures.Size(w.MemoryBytes),
                            w.Rack,
                            w.Machine,
                            w.Pid,
                            w.Url,
                            w.LostAt is { } at ? $"Lost at {Figures.Moment(at)}, because {w.LostBecause}." : "",
                        }
                    )
                );
            }
        );
        return command;
    }
}
