using DryadNet.Recording;

namespace DryadNet.Monitoring;

/// <summary>The profile of operators as a table.</summary>
internal static class ProfileTable
{
    private static readonly string[] Headings =
    [
        "Operator",
        "#Share",
        "#Time",
        "#Rows in",
        "#Rows out",
        "#Estimated",
        "#Memory",
        "#Spilled",
    ];

    /// <summary>The card of a job's page, with the operators that matter. Null while there are no figures.</summary>
    public static Html? OfJob(RecordedJob job, JobProfile profile)
    {
        IEnumerable<Html> rows = job.Stages.SelectMany(
            stage => profile.Of(stage).Where(each => each.IsNotable()),
            (stage, each) =>
                Html.Of($"""<tr class="{stage.Color()}"><td><a href="{job.Address(stage)}">{stage.Label}</a></td>{Cells(each)}</tr>""")
        );
        return profile.HasFigures
            ? Parts.Card("Profile", $"""{Parts.Table(["Stage", .. Headings], rows)}<p class="muted">{profile.Summary()}</p>""")
            : null;
    }

    /// <summary>All operators of a stage.</summary>
    public static Html OfStage(RecordedStage stage, JobProfile profile) =>
        Parts.Table(Headings, profile.Of(stage).Select(each => Html.Of($"""<tr class="{stage.Color()}">{Cells(each)}</tr>""")));

    private static Html Cells(OperatorProfile each)
    {
        Html? bar = each.TimeShare is double share ? Html.Of($" {Parts.Bar(share)}") : null;
        IEnumerable<Html> figures = each.Cells()
            .Select((cell, index) => Html.Of($"""<td class="n">{cell}{(index == 0 ? bar : null)}</td>"""));
        return $"""
            <td class="step">{Html.If(each.Operator is not null, $"<code>{each.Operator}</code>")}{each.Action}{Html.If(
                each.Remark() is not null,
                $" <b>{each.Remark()}</b>"
            )}</td>{figures}
            """;
    }
}
