using System.Text.RegularExpressions;
using Markdig.Syntax;

namespace DryadNet.Docs.Tests;

/// <summary>A code block, with the HTML comments that stand right above it. CONTRIBUTING.md says what those can hold.</summary>
internal sealed class Snippet(string page, CodeBlock block)
{
    public string Page => page;

    /// <summary>The page's line that holds the first line of the code.</summary>
    public int Line => block.Line + (block is FencedCodeBlock ? 2 : 1);

    /// <summary>Empty for an indented block.</summary>
    public string Language => (block as FencedCodeBlock)?.Info ?? "";

    public string Text => block.Lines.ToString();

    /// <summary>What follows the word in the comment that starts with it, or null.</summary>
    public string Note(string word) =>
        block
            .Parent.TakeWhile(sibling => sibling != block)
            .Reverse()
            .TakeWhile(sibling => sibling is HtmlBlock { Type: HtmlBlockType.Comment })
            .Select(comment => Regex.Match(((HtmlBlock)comment).Lines.ToString(), $@"(?s)^\s*<!--\s*{word}\b(.*)-->"))
            .FirstOrDefault(match => match.Success)
            ?.Groups[1]
            .Value.Trim();

    public override string ToString() => $"{page}({Line})";
}
