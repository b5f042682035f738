using DryadNet.Protocol;
using DryadNet.Watching;

namespace DryadNet.Monitoring;

/// <summary>The page of all jobs: those that run first, and then the newest.</summary>
internal static class JobListPage
{
    private static readonly JobState[] States = [JobState.Running, JobState.Succeeded, JobState.Failed, JobState.Canceled];

    public static WebPage Render(JobSummary[] jobs, PageQuery query)
    {
        JobState? chosen = States.Cast<JobState?>().FirstOrDefault(state => Word(state) == query["state"]);
        var filter = new JobFilter(query["q"], chosen);
        Html Choice(JobState? state) =>
            $"""
                <a class="choice{(state == chosen ? " on" : "")}" href="{query.With(("state", Word(state)))}">{Word(state) ?? "all"}
                <b>{jobs.Count((filter with { State = state }).Admits)}</b></a>
                """;

        Html[] rows =
        [
            .. jobs.Where(filter.Admits)
                .OrderBy(job => job.Status.State > JobState.Running)
                .ThenByDescending(job => job.Submitted)
                .Select(Row),
        ];
        Html list =
            rows.Length > 0 ? Parts.Table(["Job", "State", "Reads and writes", "#Time", "Submitted"], rows)
            : jobs.Any(new JobFilter().Admits) ? Html.Of($"""<p class="empty">No job matches. <a href="/">Show all jobs</a></p>""")
            : Html.Of($"""<p class="empty">No job has run yet. Run a query, and it appears here.</p>""");
        Html body = $"""
            <h1>Jobs</h1><section class="card jobs" aria-label="Jobs"><div class="head">
            <form class="filter" role="search">{Html.If(
                chosen is not null,
                $"<input type=\"hidden\" name=\"state\" value=\"{Word(chosen)}\">"
            )}
            {Html.If(query["paused"] is not null, $"<input type=\"hidden\" name=\"paused\" value=\"1\">")}
            <input type="search" name="q" value="{filter.Text}" aria-label="Filter" placeholder="Name, method, path or error"><button>Filter</button></form>
            <div class="aside">{Choice(null)}{States.Select(state => Choice(state))}</div></div>{list}</section>
            """;
        return new WebPage("Jobs", body) { IsLive = true };
    }

    private static string? Word(JobState? state) => state?.ToString().ToLowerInvariant();

    private static Html Row(JobSummary job)
    {
        JobStatus status = job.Status;
        string address = $"/jobs/{Uri.EscapeDataString(status.Id)}";
        Html data = job.Origin is { } origin
            ? Html.Of(
                $"""{origin.Inputs.Select(input => Html.Of($"<div>{input}</div>"))}{Html.If(origin.Outputs.Length > 0, $"<div class=\"muted\">→ {string.Join(", ", origin.Outputs)}</div>")}"""
            )
            : Html.Of($"""<div class="muted">{job.Operators()}</div>""");
        Html progress = $"<div>{Parts.Bar(status.Progress)} {Figures.Percent(status.Progress)}</div>";
        return $"""
            <tr data-key="{status.Id}"><td class="who"><a class="name" href="{address}">{job.Title()}</a>
            <div class="muted" title="{job.Origin?.Caller?.File}">{job.Origin?.Caller?.ToString()}</div></td>
            <td class="state">{Parts.Badge(status.State)}{Html.If(status.State <= JobState.Running, progress)}</td>
            <td class="data">{data}{Html.If(job.Cause is not null, $"<div class=\"cause\">{job.Cause}</div>")}</td>
            <td class="n">{Figures.Time(status.Elapsed)}</td>
            <td class="when">{Figures.Moment(
                job.Submitted
            )}<div><a class="id" tabindex="-1" href="{address}">{status.Id}</a></div></td></tr>
            """;
    }
}
