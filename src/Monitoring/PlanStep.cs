using System.Globalization;
using System.Text.RegularExpressions;

namespace DryadNet.Monitoring;

/// <summary>A line of Explain, taken apart.</summary>
/// <param name="Action">What the engine does.</param>
/// <param name="Code">The user's operator with its lambdas, if the line names one.</param>
/// <param name="EstimatedRows">The rows that the planner expected to come out, if the line says.</param>
internal sealed partial record PlanStep(string Action, string? Code, double? EstimatedRows = null)
{
    /// <summary>The action, without the columns that a shuffle carries.</summary>
    public string ShortAction => ShuffledColumns().Replace(Action, "");

    public static PlanStep Parse(string line)
    {
        Match estimate = Estimate().Match(line);
        double? rows = estimate.Success ? double.Parse(estimate.Groups[1].ValueSpan, CultureInfo.InvariantCulture) : null;
        line = estimate.Success ? line[..estimate.Index] : line;
        return Source().Match(line) is { Success: true } source
                ? new PlanStep($"{source.Groups["verb"]}{source.Groups["columns"]}", source.Groups["source"].Value, rows)
            : line.Split(": ", 2) is [string action, [_, ..] code] && !action.Contains('(', StringComparison.Ordinal)
                ? new PlanStep(action, CompilersName().Replace(code, ""), rows)
            : new PlanStep(line.TrimEnd(':', ' '), null, rows);
    }

    /// <summary>The name of the object that holds captured variables, which logs of 0.1.0 have in their lambdas.</summary>
    [GeneratedRegex(@"value\([^()]*<>c__DisplayClass[^()]*\)\.")]
    private static partial Regex CompilersName();

    [GeneratedRegex(@"^(?<verb>read|list) (?<source>\w+\(.*?\))(?:,(?<columns> columns \[.*))?$", RegexOptions.Singleline)]
    private static partial Regex Source();

    [GeneratedRegex(@" \(about ([0-9][0-9,]*) rows?\)$")]
    private static partial Regex Estimate();

    [GeneratedRegex(@"(?<=^shuffle) \[[^\]]*\]")]
    private static partial Regex ShuffledColumns();
}
