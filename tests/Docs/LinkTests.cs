using System.Text.RegularExpressions;
using Markdig.Syntax;
using Markdig.Syntax.Inlines;

namespace DryadNet.Docs.Tests;

/// <summary>What the pages link to, and the repository's paths that they name, exist.</summary>
public class LinkTests
{
    // A path counts up to a wildcard or a folder that only a build makes.
    private static readonly Regex RepositoryPath = new(
        $@"(?<![\w/.-])({string.Join('|', Page.Folders.Select(Regex.Escape))})(/(?!(bin|obj)/)(?>[\w.-]+)(?!\*))+"
    );

    [Theory]
    [MemberData(nameof(Page.All), MemberType = typeof(Page))]
    public void LinksAndPaths_Exist(string page)
    {
        string missing = Missing(Page.Load(page));
        Assert.True(missing == "", $"{page} names what does not exist: {missing}");
    }

    [Fact]
    public void Readme_LinksToEveryPage() =>
        Assert.Empty(
            Directory
                .GetFiles(Page.FullPath("docs"), "*.md")
                .Select(file => $"docs/{Path.GetFileName(file)}")
                .Except(Page.Load("README.md").Document.Descendants<LinkInline>().Select(link => link.Url))
        );

    [Theory]
    [InlineData("[a](absent.md) [b](../LICENSE) ![c](images/absent.png)", "absent.md images/absent.png")]
    [InlineData("# A `b`, c\n[a](#a-b-c) [b](#absent) [c](cluster.md#absent) [d](cluster.md#security)", "#absent cluster.md#absent")]
    [InlineData("| a |\n| --- |\n| `src/Absent.cs` and `src/Cli/bin/a` |\n\n    ls tests/absent src/C*", "src/Absent.cs tests/absent")]
    public void WhatIsMissing_IsFound(string markdown, string expected) =>
        Assert.Equal(expected, Missing(new Page("docs/page.md", markdown)));

    private static string Missing(Page page)
    {
        IEnumerable<string> links = page.Document.Descendants<LinkInline>().Select(link => link.Url).Where(url => !url.Contains("://"));
        IEnumerable<string> paths = page
            .Document.Descendants<CodeInline>()
            .Select(code => code.Content)
            .Concat(page.Snippets.Select(snippet => snippet.Text))
            .SelectMany(text => RepositoryPath.Matches(text).Select(match => match.Value.TrimEnd('.')));
        return string.Join(' ', [.. links.Where(url => !Resolves(page, url)), .. paths.Where(path => !Path.Exists(Page.FullPath(path)))]);
    }

    private static bool Resolves(Page page, string url)
    {
        string[] parts = url.Split('#', 2);
        if (parts[0] == "")
        {
            return page.Anchors.Contains(parts[1]);
        }

        string target = Path.Combine(Path.GetDirectoryName(page.Path), parts[0]);
        return Path.Exists(Page.FullPath(target)) && (parts.Length == 1 || Page.Load(target).Anchors.Contains(parts[1]));
    }
}
