using DryadNet.Recording;
using DryadNet.Watching;

namespace DryadNet.Monitoring;

/// <summary>The pages about a whole job.</summary>
internal static class JobPage
{
    private const int MostNotableAttempts = 10;

    /// <param name="job">The job.</param>
    /// <param name="query">The choices in the address.</param>
    /// <param name="head">The head's address, for a cluster's job.</param>
    public static WebPage Render(RecordedJob job, PageQuery query, string? head)
    {
        JobStatus status = job.Status;
        List<Finding> findings = Diagnosis.Of(job);
        RecordedAttempt[] notable =
        [
            .. job.Attempts.Where(attempt => attempt.HasFailed || attempt.Start.IsCopy).OrderBy(attempt => !attempt.HasFailed),
        ];
        long Sum(Func<EndRecord, long> figure) => job.Stages.SelectMany(stage => stage.Winners).Sum(attempt => figure(attempt.End!));

        Html tiles = Parts.Tiles(
            ("Time", Figures.Time(status.Elapsed)),
            ("Vertices", Figures.Count(job.Stages.Sum(stage => stage.Shape?.Vertices ?? 0))),
            ("Read", Figures.Size(Math.Max(status.BytesRead, Sum(end => end.BytesRead)))),
            ("Rows shuffled", Figures.Count(status.RecordsShuffled)),
            ("Spilled", Figures.Size(Math.Max(status.BytesSpilled, Sum(end => end.BytesSpilled)))),
            ("Failed attempts", Figures.Count(notable.Count(attempt => attempt.HasFailed))),
            ("Copies", Figures.Count(notable.Count(attempt => attempt.Start.IsCopy)))
        );
        Html counters = Parts.Tiles([.. status.Counters.Select(counter => (counter.Key, Figures.Count(counter.Value)))]);
        Html all = $"""<a href="{job.Address()}/attempts">All {Figures.Count(job.Attempts.Count, "attempt", "attempts")}</a>""";
        Html rest =
            notable.Length > 0
                ? AttemptList.Rows(job, notable.Take(MostNotableAttempts))
                : Html.Of($"""<p class="empty">No attempt has failed or needed a copy.</p>""");
        Html stopped = $"""<p class="card">The program was stopped, as by Ctrl+C, or it exited while the job ran.</p>""";
        Html body = $"""
            <p class="trail"><a href="/">Jobs</a> / {job.Id}</p>
            <h1>{job.Title()} {Parts.Badge(status.State)}
            {Html.If(!job.HasEnded, $"<small>{Parts.Bar(status.Progress)} {Figures.Percent(status.Progress)}</small>")}
            <small class="when">Submitted {Figures.Moment(job.Header.Submitted)}</small></h1>
            {Origin(job)}{Html.If(job.WasStopped, stopped)}{Error(job, head)}{tiles}{Html.If(status.Counters.Count > 0, $"{counters}")}{Parts.Findings(
                job,
                findings,
                status.Warnings
            )}
            {Parts.Card("Plan", new PlanView(job, findings).Render(), $"<a href=\"{job.Address()}/code\">Generated code</a>")}
            {new Timeline(job, query).Render()}
            {ProfileTable.OfJob(job, new JobProfile(job))}
            {Parts.Card("Failures and copies", rest, all)}
            """;
        return new WebPage($"{job.Title()} {job.Id}", body) { IsLive = !job.HasEnded || NextStep.MayChange(job) };
    }

    public static WebPage Attempts(RecordedJob job, PageQuery query) =>
        new($"Attempts of {job.Id}", $"{Parts.Heading(job, null, $"Attempts")}{AttemptList.Render(job, job.Attempts, query)}")
        {
            IsLive = !job.HasEnded,
        };

    public static WebPage Code(RecordedJob job) =>
        new(
            $"Code of {job.Id}",
            $"{Parts.Heading(job, null, $"Generated code")}<section class=\"card\">{CodeView.All(job.Plan.Code)}</section>"
        );

    private static Html Origin(RecordedJob job)
    {
        static Html Fact((string Label, string[] Values) fact) =>
            $"<dt>{fact.Label}</dt><dd>{fact.Values.Select(value => Html.Of($"<div>{value}</div>"))}</dd>";

        Html? program = Html.If(job.Header.Name is not null, Fact(("Program", [job.Header.Program])));
        return $"""<dl class="origin" aria-label="Origin">{program}{job.Header.Origin.Facts().Select(Fact)}</dl>""";
    }

    private static Html? Error(RecordedJob job, string? head)
    {
        if (job.Error is not { } error)
        {
            return null;
        }

        RecordedAttempt? attempt = job.Attempts.FindLast(one => one.Start.Vertex == error.VertexId && one.End?.Failure is not null);
        Html? more =
            attempt is not null
                ? Html.Of($"""<p><a href="{job.Address(attempt)}">See the exception, output and input of {attempt.Name}</a></p>""")
            : error.Cause is not null ? Parts.Exception(error.Cause)
            : null;
        Html? next = NextStep.Of(job, head) is { } step
            ? Html.Of(
                $"""<p class="advice">{step.Advice}</p>{Html.If(step.Command is not null, $"<pre class=\"command\">{step.Command}</pre>")}"""
            )
            : null;
        return $"""
            <section class="error" aria-label="Error"><h3>The job failed</h3><p class="message">{error.Message}</p>{next}{more}</section>
            """;
    }
}
