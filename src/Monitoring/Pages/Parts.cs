using DryadNet.Jobs;
using DryadNet.Recording;

namespace DryadNet.Monitoring;

/// <summary>The pieces of markup that several pages share.</summary>
internal static class Parts
{
    private const int StageColors = 6;

    public static string Address(this RecordedJob job) => $"/jobs/{Uri.EscapeDataString(job.Id)}";

    public static string Address(this RecordedJob job, RecordedStage stage) =>
        $"{job.Address()}/stages/{Uri.EscapeDataString(stage.Label)}";

    public static string Address(this RecordedJob job, RecordedAttempt attempt) => $"{job.Address()}/attempts/{attempt.Start.Attempt}";

    /// <summary>The class that gives a stage the same color in the plan and in the timeline.</summary>
    public static string Color(this RecordedStage stage) => stage.Plan.Role.IsChore() ? "chore" : $"c{stage.Index % StageColors}";

    public static double ProgressOf(this RecordedJob job, RecordedStage stage) =>
        Math.Max(
            job.Status.Stages.ElementAtOrDefault(stage.Index)?.Progress ?? 0,
            stage.Shape is { Vertices: > 0 } shape ? stage.Winners.Count() / (double)shape.Vertices : 0
        );

    /// <summary>What became of an attempt, in a few words.</summary>
    public static string Outcome(this RecordedJob job, RecordedAttempt attempt) =>
        attempt.Fate switch
        {
            null => job.HasEnded ? "unfinished" : "running",
            AttemptFate.Succeeded => attempt.Start.IsCopy ? "won" : "succeeded",
            AttemptFate.Overtaken => "overtaken",
            AttemptFate.Canceled => "canceled",
            AttemptFate.Crashed => "crashed",
            AttemptFate.LostInput => "lost an input",
            AttemptFate.LostWorker => "lost its worker",
            _ => "failed",
        };

    public static Html Badge(JobState state) => Badge(state.ToString().ToLowerInvariant());

    public static Html Badge(string text, string? kind = null) => $"""<span class="badge {kind ?? text}">{text}</span>""";

    public static Html Badges(RecordedJob job, RecordedAttempt attempt) =>
        $"{Html.If(attempt.Start.IsCopy, Badge("copy"))} {Badge(job.Outcome(attempt), attempt.HasFailed ? "failed" : null)}";

    public static Html Bar(double share) => $"""<progress value="{share}" max="1"></progress>""";

    public static Html Heading(RecordedJob job, RecordedStage? stage, Html title) =>
        $"""
            <p class="trail"><a href="/">Jobs</a> / <a href="{job.Address()}">{job.Title()} {job.Id}</a>
            {(stage is null ? null : Html.Of($"/ <a href=\"{job.Address(stage)}\">{stage.Label}</a>"))}</p>
            <h1>{title}</h1>
            """;

    public static Html Tiles(params (string Name, string Value)[] tiles) =>
        $"""<dl class="tiles">{tiles.Select(tile => Html.Of($"<div><dt>{tile.Name}</dt><dd>{tile.Value}</dd></div>"))}</dl>""";

    /// <summary>A link that changes what a card shows ends in this, so that the new page opens at the card and not at its top.</summary>
    public static string Anchor(string title) => $"#{Uri.EscapeDataString(IdOf(title))}";

    public static Html Card(string title, Html body, Html? aside = null) =>
        $"""
            <section class="card" id="{IdOf(title)}" aria-label="{title}">
            <div class="head"><h2>{title}</h2><div class="aside">{aside}</div></div>{body}</section>
            """;

    /// <summary>A heading that starts with # is that of a column of numbers.</summary>
    public static Html Table(string[] headings, IEnumerable<Html> rows)
    {
        static Html Heading(string text) =>
            text is ['#', .. string name] ? Html.Of($"<th class=\"n\">{name}</th>") : Html.Of($"<th>{text}</th>");

        return $"""<div class="scroll"><table><thead><tr>{headings.Select(Heading)}</tr></thead><tbody>{rows}</tbody></table></div>""";
    }

    public static Html Exception(Failure failure) =>
        $"""
            <div class="exception"><p><b>{Failures.TypeName(failure)}</b></p><p class="message">{failure.Message}</p>
            {Html.If(failure.Operator is not null, $"<p class=\"muted\">In <code>{failure.Operator}</code></p>")}
            {Html.If(failure.Location is not null, $"<p class=\"muted\">At <code>{failure.Location}</code></p>")}
            {Html.If(failure.StackTrace is not null, $"<pre>{failure.StackTrace}</pre>")}
            {(failure.Inner is null ? null : Html.Of($"<p class=\"muted\">Caused by</p>{Exception(failure.Inner)}"))}</div>
            """;

    public static Html? Findings(RecordedJob job, IReadOnlyCollection<Finding> findings, IReadOnlyList<string> warnings)
    {
        Html Item(Finding finding) =>
            $"""
                <li><h3>{finding.Title}</h3><p>{finding.Evidence}
                {Html.If(finding.Stage is not null, $"<a href=\"{job.Address()}/stages/{finding.Stage}\">See {finding.Stage}</a>")}</p>
                <p class="advice">{finding.Advice}</p></li>
                """;

        return Html.If(
            findings.Count + warnings.Count > 0,
            $"""
            <ul class="findings" aria-label="Diagnosis">{findings.Select(Item)}
            {warnings.Select(warning => Html.Of($"<li><h3>Warning</h3><p>{warning}</p></li>"))}</ul>
            """
        );
    }

    private static string IdOf(string title) => title.ToLowerInvariant().Replace(' ', '-');
}
