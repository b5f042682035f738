namespace DryadNet.Watching;

/// <summary>Text from a job with blanks for its control characters, so that it cannot send a terminal commands.</summary>
internal static class SafeText
{
    public static string Line(string text) => string.Concat(text.Select(c => IsCommand(c) ? ' ' : c));

    /// <summary>Keeps line ends and tabs.</summary>
    public static string Lines(string text) =>
        string.Concat(text.ReplaceLineEndings("\n").Select(c => IsCommand(c) && c is not ('\n' or '\t') ? ' ' : c));

    /// <summary>Unicode's overrides and isolates count too, since they can reverse the rest of a line.</summary>
    private static bool IsCommand(char c) => char.IsControl(c) || c is (>= '\u202A' and <= '\u202E') or (>= '\u2066' and <= '\u2069');
}
