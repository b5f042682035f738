using System.Globalization;
using System.Text.RegularExpressions;

namespace DryadNet.Monitoring;

/// <summary>A line of Explain, taken apart.</summary>
/// <param name="Action">What the engine does.</param>
/// <param name="Code">The user's operator with its lambdas, if the line names one.</param>
internal sealed partial record PlanStep(string Action, string? Code)
{
    public static PlanStep Parse(string line) =>
        line.Split(": ", 2) is [string action, [_, ..] code] && !action.Contains('(', StringComparison.Ordinal)
            ? new PlanStep(action, CompilersName().Replace(code, ""))
            : new PlanStep(line.TrimEnd(':', ' '), null);

    /// <summary>A line without the planner's estimate of its rows, and that estimate if it has one.</summary>
    public static (string Line, double? Rows) SplitEstimate(string line) =>
        Estimate().Match(line) is { Success: true } match
            ? (line[..match.Index], double.Parse(match.Groups[1].ValueSpan, CultureInfo.InvariantCulture))
            : (line, null);

    public string Text => Code is null ? Action : $"{Action}: {Code}";

    /// <summary>The action, without the columns that a shuffle carries.</summary>
    public string ShortAction => ShuffledColumns().Replace(Action, "");

    /// <summary>Of the object that holds captured variables.</summary>
    [GeneratedRegex(@"value\([^()]*<>c__DisplayClass[^()]*\)\.")]
    private static partial Regex CompilersName();

    [GeneratedRegex(@" \(about ([0-9][0-9,]*) rows?\)$")]
    private static partial Regex Estimate();

    [GeneratedRegex(@"(?<=^shuffle) \[[^\]]*\]")]
    private static partial Regex ShuffledColumns();
}
