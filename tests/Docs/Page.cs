using Markdig;
using Markdig.Extensions.AutoIdentifiers;
using Markdig.Renderers.Html;
using Markdig.Syntax;

namespace DryadNet.Docs.Tests;

/// <summary>A Markdown file of the repository, read as GitHub reads it.</summary>
internal sealed class Page(string path, string text)
{
    private static readonly MarkdownPipeline Pipeline = new MarkdownPipelineBuilder()
        .UsePipeTables()
        .UseAutoIdentifiers(AutoIdentifierOptions.GitHub)
        .Build();

    /// <summary>The folders at the top of the repository.</summary>
    public static string[] Folders { get; } = [".ci", "bench", "deploy", "docs", "packaging", "samples", "src", "tests"];

    public static TheoryData<string> All =>
        [
            .. Folders
                .SelectMany(folder => Directory.GetFiles(FullPath(folder), "*.md", SearchOption.AllDirectories))
                .Concat(Directory.GetFiles(TestEnvironment.RepositoryRoot, "*.md"))
                .Select(file => System.IO.Path.GetRelativePath(TestEnvironment.RepositoryRoot, file).Replace('\\', '/'))
                .Where(file => !file.Split('/').Any(name => name is "bin" or "obj")),
        ];

    public string Path => path;

    public MarkdownDocument Document { get; } = Markdown.Parse(text, Pipeline);

    public IEnumerable<string> Anchors => Document.Descendants<HeadingBlock>().Select(heading => heading.GetAttributes().Id);

    public IEnumerable<Snippet> Snippets => Document.Descendants<CodeBlock>().Select(block => new Snippet(path, block));

    public static Page Load(string path) => new(path, File.ReadAllText(FullPath(path)));

    public static string FullPath(string path) => System.IO.Path.GetFullPath(path, TestEnvironment.RepositoryRoot);
}
