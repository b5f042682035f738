using DryadNet.Recording;
using DryadNet.Watching;

namespace DryadNet.Monitoring;

/// <summary>The page of a stage: its operators, how its vertices differ, its attempts and its code.</summary>
internal static class StagePage
{
    public static WebPage Render(RecordedJob job, RecordedStage stage, PageQuery query)
    {
        RecordedAttempt[] winners = [.. stage.Winners];
        Html tiles = Parts.Tiles(
            ("Time", Figures.Time(stage.Elapsed)),
            ("Vertices done", stage.Shape is { } shape ? $"{Figures.Count(winners.Length)} of {Figures.Count(shape.Vertices)}" : "waiting"),
            ("Read", Figures.Size(winners.Sum(attempt => attempt.End!.BytesRead))),
            ("Received", Figures.Size(winners.Sum(attempt => attempt.ReceivedBytes))),
            ("Rows out", Figures.Count(winners.Sum(attempt => attempt.RowsOut))),
            ("Bytes out", Figures.Size(winners.Sum(attempt => attempt.End!.BytesWritten))),
            ("Spilled", Figures.Size(winners.Sum(attempt => attempt.End!.BytesSpilled)))
        );
        Html steps = ProfileTable.OfStage(stage, new JobProfile(job));
        IEnumerable<Html> changes = (stage.Shape?.Changes ?? []).Select(change => Html.Of($"""<p class="change">{change}</p>"""));
        IEnumerable<Html> producers = stage.Producers.Select(from => Html.Of($"""<a href="{job.Address(from)}">Reads {from.Label}</a>"""));
        Html body = $"""
            {Parts.Heading(job, null, $"Stage {stage.Label} <small>{stage.Plan.Name}</small>")}{tiles}
            {Parts.Findings(job, Diagnosis.Of(job).FindAll(finding => finding.Stage == stage.Label), [])}
            {Parts.Card("Operators", $"{steps}{changes}", $"{producers}")}
            {(winners.Length > 1 ? Parts.Card("Spread over the vertices", Spread(winners)) : null)}
            {AttemptList.Render(job, stage.Attempts, query)}
            {Parts.Card(
                "Generated code",
                CodeView.Class(job.Plan.Code, stage.Plan.Program),
                $"<a href=\"{job.Address()}/code\">The whole job's</a>"
            )}
            """;
        return new WebPage($"{stage.Label} of {job.Id}", body) { IsLive = !job.HasEnded };
    }

    private static Html Spread(RecordedAttempt[] winners)
    {
        double[] quantiles = [0, 0.25, 0.5, 0.75, 1];
        Html Row(string name, Func<RecordedAttempt, long> figure, Func<long, string> show)
        {
            long[] sorted = [.. winners.Select(figure).Order()];
            IEnumerable<string> cells = quantiles.Select(quantile => show(sorted[(int)(quantile * (sorted.Length - 1))]));
            return $"<tr><td>{name}</td>{cells.Select(cell => Html.Of($"<td class=\"n\">{cell}</td>"))}</tr>";
        }

        return Parts.Table(
            ["", "#Least", "#25%", "#Median", "#75%", "#Most"],
            [
                Row("Time", attempt => attempt.Elapsed.Ticks, ticks => Figures.Time(new TimeSpan(ticks))),
                Row("Read", attempt => attempt.End!.BytesRead, Figures.Size),
                Row("Received", attempt => attempt.ReceivedBytes, Figures.Size),
                Row("Rows out", attempt => attempt.RowsOut, Figures.Count),
                Row("Spilled", attempt => attempt.End!.BytesSpilled, Figures.Size),
            ]
        );
    }
}
