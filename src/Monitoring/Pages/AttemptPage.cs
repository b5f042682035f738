using DryadNet.Recording;
using DryadNet.Watching;

namespace DryadNet.Monitoring;

/// <summary>The page of an attempt: its exception, console output and input, and the other attempts of its vertex.</summary>
internal static class AttemptPage
{
    public static WebPage Render(RecordedJob job, RecordedAttempt attempt)
    {
        EndRecord? end = attempt.End;
        string IfDone(Func<EndRecord, string> figure) => end is { Fate: AttemptFate.Succeeded } ? figure(end) : "–";

        Html tiles = Parts.Tiles(
            ("Worker", attempt.Start.Worker),
            ("Start", Figures.Time(attempt.Start.At)),
            ("Time", Figures.Time(attempt.Elapsed)),
            ("Read", IfDone(done => Figures.Size(done.BytesRead))),
            ("Received", Figures.Size(attempt.ReceivedBytes)),
            ("Rows out", IfDone(_ => Figures.Count(attempt.RowsOut))),
            ("Bytes out", IfDone(done => Figures.Size(done.BytesWritten))),
            ("Spilled", IfDone(done => Figures.Size(done.BytesSpilled)))
        );
        Html console = end?.Console is { Length: > 0 } text
            ? Html.Of($"<pre>{text}</pre>")
            : Html.Of($"""<p class="empty">{(end is null ? "It is kept when the attempt ends." : "None was captured.")}</p>""");
        List<RecordedAttempt> siblings = attempt.Stage.Attempts.FindAll(other => other.Start.Vertex == attempt.Start.Vertex);
        Html body = $"""
            {Parts.Heading(job, attempt.Stage, $"Attempt {attempt.Name} {Parts.Badges(job, attempt)}")}
            {Html.If(attempt.Start.IsCopy, $"<p>This is a speculative copy, started because {attempt.Start.Vertex} was running late.</p>")}
            {tiles}{(end?.Failure is { } failure ? Parts.Card("Exception", Parts.Exception(failure)) : null)}
            {Parts.Card("Console output", console)}{Parts.Card("Input", Input(job, attempt))}
            {Html.If(siblings.Count > 1, Parts.Card($"Attempts of {attempt.Start.Vertex}", AttemptList.Rows(job, siblings)))}
            """;
        return new WebPage($"{attempt.Name} of {job.Id}", body) { IsLive = end is null && !job.HasEnded };
    }

    private static Html Input(RecordedJob job, RecordedAttempt attempt)
    {
        Html Row(InputSummary input)
        {
            RecordedStage? stage = job.Stages.Find(stage => stage.Label == input.From);
            Html from = stage is null
                ? Html.Of($"{(input.From.Length == 0 ? "A collection or a materialized table" : input.From)}")
                : Html.Of($"""<a href="{job.Address(stage)}">{stage.Label}</a> {stage.Plan.Name}""");
            string partitions =
                input.IsWhole ? $"all {input.Partitions}"
                : input.Partitions == 1 ? $"{input.FirstPartition}"
                : $"{input.FirstPartition} to {input.FirstPartition + input.Partitions - 1}";
            (string rows, string size) = attempt.IsListing(input)
                ? (Figures.Count(input.Rows, "split", "splits"), "")
                : (Figures.Count(input.Rows), Figures.Size(input.Bytes));
            return $"""
                <tr><td>{from}</td><td>{partitions}</td><td class="n">{rows}</td><td class="n">{size}</td></tr>
                """;
        }

        return attempt.Start.Inputs.Length == 0
            ? Html.Of($"""<p class="empty">It reads no other stage.</p>""")
            : Html.Of(
                $"""
                {Parts.Table(["From", "Partitions", "#Rows", "#Received"], attempt.Start.Inputs.Select(Row))}
                {Html.If(attempt.End?.Splits is not null, $"<p class=\"muted\">It opened</p><pre>{attempt.End?.Splits}</pre>")}
                """
            );
    }
}
