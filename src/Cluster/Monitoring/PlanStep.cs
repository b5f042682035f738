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

    /// <summary>The action, without the columns that a shuffle carries.</summary>
    public string ShortAction => ShuffledColumns().Replace(Action, "");

    /// <summary>Of the object that holds captured variables.</summary>
    [GeneratedRegex(@"value\([^()]*<>c__DisplayClass[^()]*\)\.")]
    private static partial Regex CompilersName();

    [GeneratedRegex(@"(?<=^shuffle) \[[^\]]*\]")]
    private static partial Regex ShuffledColumns();
}
