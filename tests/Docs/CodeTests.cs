using Microsoft.CodeAnalysis.CSharp;

namespace DryadNet.Docs.Tests;

/// <summary>All code in the pages is compiled: here if it is C#, and otherwise as part of a project.</summary>
public class CodeTests
{
    [Theory]
    [MemberData(nameof(Page.All), MemberType = typeof(Page))]
    public async Task Code_CompilesWithoutWarnings(string page)
    {
        string problems = await ProblemsAsync(Page.Load(page));
        Assert.True(problems == "", $"{problems}\nCONTRIBUTING.md says how to declare what a fragment uses.");
    }

    [Theory]
    [InlineData("```csharp\nvar a = context.Range(0, 1);\na.Shout();\n```", "page.md(3): CS1061")]
    [InlineData("```csharp\nusing DryadNet;\ncontext.Dispose();\n```", "page.md(3): CS0103")]
    [InlineData("<!-- given Missing a; -->\n```csharp\ncontext.Dispose();\n```", "above page.md(3): CS0246")]
    [InlineData("<!-- given string a; -->\n\nText.\n\n```csharp\na.Trim();\n```", "page.md(6): CS0103")]
    [InlineData("```csharp\ncontext.ReadLines(\"a\").Select(int.Parse);\n```", "page.md(2): DRYAD001")]
    [InlineData("<!-- warns DRYAD001 -->\n```csharp\ncontext.ReadLines(\"a\").Map(int.Parse);\n```", "no warning DRYAD001")]
    [InlineData("```cs\ncontext.Dispose();\n```", "'cs'")]
    [InlineData("    context.Dispose();", "is C#")]
    [InlineData("```fsharp\nlet nowhere = 1\n```", "is no excerpt")]
    public async Task Mistake_IsFound(string markdown, string expected) =>
        Assert.Contains(expected, await ProblemsAsync(new Page("page.md", markdown)));

    private static async Task<string> ProblemsAsync(Page page) =>
        string.Join('\n', (await Task.WhenAll(page.Snippets.Select(ProblemsAsync))).SelectMany(problems => problems));

    private static async Task<IEnumerable<string>> ProblemsAsync(Snippet snippet) =>
        snippet.Language switch
        {
            "csharp" => await SnippetCompiler.ProblemsAsync(snippet),
            "fsharp" => ExcerptProblems(snippet, "*.fs"),
            "vb" => ExcerptProblems(snippet, "*.vb"),
            "" or "text" => SyntaxFactory.ParseCompilationUnit(snippet.Text).ContainsDiagnostics
                ? []
                : [$"{snippet}: this is C#, so fence it as csharp"],
            "console" or "sh" or "json" or "xml" or "yaml" or "mermaid" => [],
            _ => [$"{snippet}: no check knows the language '{snippet.Language}'"],
        };

    private static string[] ExcerptProblems(Snippet snippet, string files)
    {
        static string Unindented(string text) => string.Join('\n', text.Split('\n', StringSplitOptions.TrimEntries));

        return Directory
            .GetFiles(Page.FullPath("samples"), files, SearchOption.AllDirectories)
            .Any(file => Unindented(File.ReadAllText(file)).Contains(Unindented(snippet.Text)))
            ? []
            : [$"{snippet}: this is no excerpt of a sample, so nothing compiles it"];
    }
}
