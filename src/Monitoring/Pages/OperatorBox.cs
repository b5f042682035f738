using DryadNet.Watching;

namespace DryadNet.Monitoring;

/// <summary>An operator on the card of its stage in the plan: its code, and lines of figures below that.</summary>
internal sealed class OperatorBox(OperatorProfile profile)
{
    // These follow the style sheet.
    private const double LineHeight = 16;
    private const double Gap = 7;
    private const int LineChars = 35;
    private const int MostCodeLines = 2;

    private readonly List<string> _code = Wrap(profile.Operator ?? new PlanStep(profile.Action, null).ShortAction);
    private readonly List<string> _notes = NotesOf(profile);

    public double Height => ((_code.Count + _notes.Count + (HasShare ? 1 : 0)) * LineHeight) + Gap;

    public bool IsOutput => profile.Kind == Jobs.OperatorKind.Output;

    private bool HasShare => profile.TimeShare is not null;

    public Html Render()
    {
        string code = string.Join('\n', _code);
        Html name = profile.Operator is null
            ? Html.Of($"""<span class="engine" title="{profile.Action}">{code}</span>""")
            : Html.Of($"""<code title="{profile.Text()}">{code}</code>""");
        Html share = $"""<span class="share"><b>{profile.ShareText()}</b>{Parts.Bar(profile.TimeShare ?? 0)}{profile.TimeText()}</span>""";
        IEnumerable<Html> notes = _notes.Select(note => Html.Of($"""<span title="{note}">{note}</span>"""));
        return $"""<span class="operator">{name}{Html.If(HasShare, share)}{notes}</span>""";
    }

    private static List<string> NotesOf(OperatorProfile profile)
    {
        string?[] memory =
        [
            profile.PeakBytes > 0 ? $"{Figures.Size(profile.PeakBytes)} of memory" : null,
            profile.SpilledBytes > 0 ? $"{Figures.Size(profile.SpilledBytes)} spilled" : null,
        ];
        string rowsIn = profile.RowsIn.Length == 0 ? "" : $"{profile.RowsInText()} → ",
            estimate = profile.EstimatedRows is null ? "" : $" (est. {profile.EstimateText()})";
        string?[] notes =
        [
            profile.Operator is null ? null : profile.Action,
            profile.RowsOut is long rows ? $"{rowsIn}{Figures.Count(rows, "row", "rows")}{estimate}" : null,
            string.Join(" · ", memory.OfType<string>()),
            profile.Remark(),
        ];
        return [.. notes.OfType<string>().Where(note => note.Length > 0)];
    }

    /// <summary>Breaks a line after a space or a slash, if its second half has one.</summary>
    private static List<string> Wrap(string text)
    {
        text = text.ReplaceLineEndings(" ");
        List<string> lines = [];
        while (text.Length > LineChars && lines.Count < MostCodeLines - 1)
        {
            int end = text.AsSpan(0, LineChars).LastIndexOfAny(" /") + 1;
            end = end > LineChars / 2 ? end : LineChars;
            lines.Add(text[..end]);
            text = "  " + text[end..];
        }

        // The end of a path says more than its middle.
        return
        [
            .. lines,
            text.Length <= LineChars ? text
            : text.Contains("=>", StringComparison.Ordinal) || !text.Contains('/', StringComparison.Ordinal) ? text[..(LineChars - 1)] + "…"
            : "  …" + text[^(LineChars - 3)..],
        ];
    }
}
