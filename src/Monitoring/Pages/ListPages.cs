using DryadNet.Protocol;
using DryadNet.Watching;

namespace DryadNet.Monitoring;

/// <summary>The pages of all jobs and of all workers.</summary>
internal static class ListPages
{
    public static WebPage Jobs(JobSummary[] jobs)
    {
        long Count(params JobState[] states) => jobs.Count(job => states.Contains(job.Status.State));

        Html tiles = Parts.Tiles(
            ("Running", Figures.Count(Count(JobState.Running, JobState.Queued))),
            ("Succeeded", Figures.Count(Count(JobState.Succeeded))),
            ("Failed", Figures.Count(Count(JobState.Failed))),
            ("Canceled", Figures.Count(Count(JobState.Canceled)))
        );
        Html list =
            jobs.Length == 0
                ? Html.Of($"""<p class="empty">No job has run yet. Run a query, and it appears here.</p>""")
                : Parts.Table(
                    ["Job", "Program", "State", "Progress", "#Time", "#Read", "Submitted", "Operators"],
                    jobs.OrderBy(job => job.Status.State > JobState.Running).ThenByDescending(job => job.Submitted).Select(Row)
                );
        return new WebPage("Jobs", $"""<h1>Jobs</h1>{tiles}<section class="card">{list}</section>""") { IsLive = true };
    }

    public static WebPage Workers(WorkerSummary[] workers)
    {
        Html tiles = Parts.Tiles(
            ("Workers", Figures.Count(workers.Length)),
            ("Slots", Figures.Count(workers.Sum(worker => worker.Slots))),
            ("Busy slots", Figures.Count(workers.Sum(worker => worker.Running))),
            ("Memory for data", Figures.Size(workers.Sum(worker => worker.MemoryBytes)))
        );
        Html list =
            workers.Length == 0
                ? Html.Of($"""<p class="empty">No worker has joined. Start one with <code>dryad worker</code>.</p>""")
                : Parts.Table(["Worker", "State", "Busy slots", "#Outputs", "#Memory", "Machine", "Rack", "#Process"], workers.Select(Row));
        return new WebPage("Workers", $"""<h1>Workers</h1>{tiles}<section class="card">{list}</section>""") { IsLive = true };
    }

    private static Html Row(JobSummary job)
    {
        JobStatus status = job.Status;
        string operators = string.Join(
            ", ",
            status
                .Stages.Where(stage => !stage.Name.StartsWith("List ", StringComparison.Ordinal))
                .SelectMany(stage => stage.Name.Split(", "))
                .Except(["Sample", "Boundaries", "Commit", "Cleanup", ""])
        );
        return $"""
            <tr><td><a class="id" href="/jobs/{Uri.EscapeDataString(status.Id)}">{status.Id}</a></td><td>{job.Program}</td>
            <td>{Parts.Badge(status.State)}</td><td>{Parts.Bar(status.Progress)} {Figures.Percent(status.Progress)}</td>
            <td class="n">{Figures.Time(status.Elapsed)}</td><td class="n">{Figures.Size(status.BytesRead)}</td>
            <td>{Figures.Moment(job.Submitted)}</td><td class="rest" title="{job.Error ?? operators}">{operators}</td></tr>
            """;
    }

    private static Html Row(WorkerSummary worker)
    {
        Html state = worker.State switch
        {
            WorkerState.Ready => Parts.Badge("ready", "succeeded"),
            WorkerState.Draining => Parts.Badge("draining", "copy"),
            _ => Parts.Badge("set aside", "failed"),
        };
        return $"""
            <tr><td><b>{worker.Name}</b></td><td>{state}</td>
            <td>{Parts.Bar(worker.Running / (double)worker.Slots)} {worker.Running} of {worker.Slots}</td>
            <td class="n">{worker.Outputs}</td><td class="n">{Figures.Size(worker.MemoryBytes)}</td>
            <td>{worker.Machine}</td><td>{worker.Rack}</td><td class="n">{worker.Pid}</td></tr>
            """;
    }
}
