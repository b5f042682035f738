using System.Text.RegularExpressions;

namespace DryadNet.Monitoring;

/// <summary>Generated C#, with the line numbers of the whole source.</summary>
internal static partial class CodeView
{
    private const int MostLines = 10_000;

    public static Html All(string code) => Lines(code.TrimEnd().Split('\n'), firstNumber: 1);

    /// <summary>The class of this full name.</summary>
    public static Html Class(string code, string name)
    {
        string[] lines = code.Split('\n');
        int first = Array.FindIndex(lines, line => line.Contains($" class {name.Split('.')[^1]} ", StringComparison.Ordinal));
        if (first < 0)
        {
            return $"""<p class="empty">This stage runs <code>{name}</code>, which is not in the generated code.</p>""";
        }

        int last = Array.IndexOf(lines, "}", first);
        return Lines(lines[first..(last < 0 ? lines.Length : last + 1)], first + 1);
    }

    private static Html Lines(string[] lines, int firstNumber) =>
        $"""
            <pre class="code">{lines.Take(MostLines).Select(
                (line, index) => Html.Of($"<i>{firstNumber + index}</i>{Highlight(line)}\n")
            )}</pre>
            {Html.If(lines.Length > MostLines, $"<p class=\"muted\">Explain(ExplainFormat.Code) gives the rest.</p>")}
            """;

    /// <summary>Splitting at a captured group leaves the tokens at the odd places.</summary>
    private static IEnumerable<Html> Highlight(string line) =>
        Token()
            .Split(line)
            .Select(
                (part, index) =>
                    index % 2 == 0 ? Html.Of($"{part}")
                    : part[0] == '"' ? Html.Of($"<q>{part}</q>")
                    : Html.Of($"<b>{part}</b>")
            );

    [GeneratedRegex(
        @"(""(?>[^""\\]|\\.)*""|\b(?:break|case|catch|class|continue|default|else|false|for|foreach|goto|if|in|internal|is|new|null|out"
            + @"|override|private|protected|public|readonly|ref|return|sealed|static|struct|this|throw|true|try|using|var|void|while)\b)"
    )]
    private static partial Regex Token();
}
