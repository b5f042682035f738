namespace DryadNet.Monitoring;

/// <summary>A line of Explain, taken apart.</summary>
/// <param name="Action">What the engine does.</param>
/// <param name="Code">The user's operator with its lambdas, if the line names one.</param>
internal sealed record PlanStep(string Action, string? Code)
{
    public static PlanStep Parse(string line) =>
        line.Split(": ", 2) is [string action, [_, ..] code] && !action.Contains('(', StringComparison.Ordinal)
            ? new PlanStep(action, code)
            : new PlanStep(line.TrimEnd(':', ' '), null);
}
