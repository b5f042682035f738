using DryadNet.Jobs;
using DryadNet.Recording;
using DryadNet.Watching;

namespace DryadNet.Monitoring;

/// <summary>Draws the plan as a graph of cards. Their heights are worked out here, from the line heights of the style sheet.</summary>
internal sealed class PlanView(RecordedJob job, List<Finding> findings)
{
    private const double PageWidth = 1196;
    private const double CardWidth = 264;
    private const double ChoreWidth = 100;
    private const int MostOperators = 30;

    private readonly JobProfile _profile = new(job);

    private string NotStarted => job.HasEnded ? "not run" : "waiting";

    public Html Render()
    {
        var layout = new PlanLayout(job.Stages, Measure);

        // A plan that would become hard to read if it were shrunk to the page scrolls.
        double width = Math.Clamp(PageWidth, 0.95 * layout.Width, layout.Width);
        IEnumerable<Html> edges = layout.Boxes.SelectMany(
            box => box.Before,
            (box, before) => Html.Of($"""<path class="edge{(box.Stage is null ? "" : " arrow")}" d="{PlanLayout.Edge(before, box)}"/>""")
        );
        return $"""
            <div class="scroll"><svg class="plan" width="{width}" viewBox="-2 -2 {layout.Width + 4} {layout.Height + 4}">
            <marker id="arrow" viewBox="0 0 8 8" refX="1" refY="4" markerWidth="4.5" markerHeight="4.5" orient="0">
            <path d="M0 0l8 4-8 4z"/></marker>
            {edges}{layout.Boxes.Where(box => box.Stage is not null).Select(Card)}</svg></div>
            """;
    }

    /// <summary>The operators on a stage's card. Without figures, several steps of one operator would only repeat its code.</summary>
    private OperatorBox[] BoxesOf(RecordedStage stage)
    {
        IEnumerable<OperatorProfile> shown = _profile.Of(stage).Where(each => each.Operator is not null || each.IsNotable());
        shown = stage.Plan.Operators is null ? shown.DistinctBy(each => each.Operator) : shown;
        List<OperatorProfile> all = [.. shown];
        if (all.Count > MostOperators)
        {
            all = [.. all.Take(MostOperators - 1), new OperatorProfile(stage.Label, null, $"and {all.Count - MostOperators + 1} more")];
        }

        return [.. all.Select(each => new OperatorBox(each))];
    }

    private (double Width, double Height) Measure(RecordedStage stage) =>
        stage.Plan.Role.IsChore()
            ? (ChoreWidth, 54)
            : (CardWidth, 112 + BoxesOf(stage).Sum(box => box.Height) + (stage.Shape?.Changes.Length ?? 0) * 42);

    private Html Card(PlanBox box)
    {
        RecordedStage stage = box.Stage!;
        string mark =
            stage.Attempts.Exists(attempt => attempt.Start.Vertex == job.Error?.VertexId) ? " broken"
            : findings.Exists(finding => finding.Stage == stage.Label) ? " suspect"
            : stage.Shape is null ? " waiting"
            : "";
        Html content = stage.Plan.Role.IsChore() ? Chore(stage) : Work(stage);
        return $"""
            <foreignObject x="{box.X}" y="{box.Y}" width="{box.Width}" height="{box.Height}">
            <a class="stage {stage.Color()}{mark}" href="{job.Address(stage)}">{content}</a>
            </foreignObject>
            """;
    }

    private Html Chore(RecordedStage stage)
    {
        long splits = stage.Winners.Sum(attempt => attempt.End!.RowsWritten);
        string figure =
            stage.Shape is null ? NotStarted
            : stage.Plan.Role == StageRole.List ? Figures.Count(splits, "split", "splits")
            : Figures.Time(stage.Elapsed);
        return $"""<span class="title"><b>{stage.Label}</b> {stage.Plan.Role.ToString()}</span><span class="note">{figure}</span>""";
    }

    private Html Work(RecordedStage stage)
    {
        EndRecord[] ends = [.. stage.Winners.Select(attempt => attempt.End!)];
        long rows = stage.Winners.Sum(attempt => attempt.RowsOut);
        long spilled = ends.Sum(end => end.BytesSpilled);
        string vertices = stage.Shape is { } shape ? Figures.Count(shape.Vertices, "vertex", "vertices") : NotStarted,
            output = stage.Plan.Steps.LastOrDefault() ?? stage.Plan.Name;
        OperatorBox[] boxes = BoxesOf(stage);
        IEnumerable<Html> steps = boxes.Select(box => box.Render());
        string note = Array.Exists(boxes, box => box.IsOutput) ? "" : PlanStep.Parse(output).ShortAction;
        IEnumerable<Html> changes = (stage.Shape?.Changes ?? []).Select(change => Html.Of($"""<span class="change">{change}</span>"""));
        return $"""
            <span class="title"><b>{stage.Label}</b> {vertices}<em>{(stage.Shape is null ? "" : Figures.Time(stage.Elapsed))}</em></span>
            {Parts.Bar(job.ProgressOf(stage))}{steps}{changes}<span class="note" title="{output}">{note}</span>
            <span class="figures">{Figures.Count(rows, "row", "rows")} ·
            {Figures.Size(ends.Sum(end => end.BytesWritten))}{Html.If(
                spilled > 0,
                $" · <mark>{Figures.Size(spilled)} spilled</mark>"
            )}</span>
            """;
    }
}
