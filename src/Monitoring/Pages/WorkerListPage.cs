using DryadNet.Protocol;
using DryadNet.Watching;

namespace DryadNet.Monitoring;

/// <summary>The page of a cluster's workers, with those that were lost lately.</summary>
internal static class WorkerListPage
{
    public static WebPage Render(WorkerSummary[] workers)
    {
        WorkerSummary[] members = Array.FindAll(workers, worker => worker.State != WorkerState.Lost);
        Html tiles = Parts.Tiles(
            ("Workers", Figures.Count(members.Length)),
            ("Lost", Figures.Count(workers.Length - members.Length)),
            ("Slots", Figures.Count(members.Sum(worker => worker.Slots))),
            ("Busy slots", Figures.Count(members.Sum(worker => worker.Running))),
            ("Memory for data", Figures.Size(members.Sum(worker => worker.MemoryBytes)))
        );
        Html list =
            workers.Length == 0
                ? Html.Of($"""<p class="empty">No worker has joined. Start one with <code>dryad worker</code>.</p>""")
                : Parts.Table(["Worker", "State", "Busy slots", "#Outputs", "#Memory", "Machine", "Rack", "#Process"], workers.Select(Row));
        return new WebPage("Workers", $"""<h1>Workers</h1>{tiles}<section class="card">{list}</section>""") { IsLive = true };
    }

    private static Html Row(WorkerSummary worker)
    {
        Html state = worker.State switch
        {
            WorkerState.Ready => Parts.Badge("ready", "succeeded"),
            WorkerState.Draining => Parts.Badge("draining", "copy"),
            WorkerState.Lost => Parts.Badge("lost", "failed"),
            _ => Parts.Badge("set aside", "failed"),
        };
        Html work = worker.LostAt is { } at
            ? Html.Of($"""<td colspan="3">At {Figures.Moment(at)}, because {worker.LostBecause}</td>""")
            : Html.Of(
                $"""
                <td>{Parts.Bar(worker.Running / (double)worker.Slots)} {worker.Running} of {worker.Slots}</td>
                <td class="n">{worker.Outputs}</td><td class="n">{Figures.Size(worker.MemoryBytes)}</td>
                """
            );
        return $"""
            <tr><td><b>{worker.Name}</b></td><td>{state}</td>{work}
            <td>{worker.Machine}</td><td>{worker.Rack}</td><td class="n">{worker.Pid}</td></tr>
            """;
    }
}
