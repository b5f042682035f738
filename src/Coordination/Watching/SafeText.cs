namespace DryadNet.Watching;

/// <summary>Text from a job with blanks for its control characters, so that it cannot send a terminal commands.</summary>
internal static class SafeText
{
    public static string Line(string text) => string.Concat(text.Select(c => char.IsControl(c) ? ' ' : c));

    /// <summary>Keeps line ends and tabs.</summary>
    public static string Lines(string text) =>
        string.Concat(text.ReplaceLineEndings("\n").Select(c => char.IsControl(c) && c is not ('\n' or '\t') ? ' ' : c));
}
