using System.Text.RegularExpressions;
using DryadNet.Packaging.Tests;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.Emit;

namespace DryadNet.Docs.Tests;

/// <summary>Follows the tutorial and the recipes: each C# block becomes the program, and each command after a <c>$</c> prints what the page shows.</summary>
public sealed class TutorialTests : IDisposable
{
    private const string Program = $"program/{SnippetCompiler.AssemblyName}";
    private const string ShownFolder = "/path/to/Tour";

    private readonly Shell _shell = new();

    public void Dispose() => _shell.Dispose();

    [Theory]
    [InlineData("docs/tutorial.md")]
    [InlineData("docs/recipes.md")]
    public void Commands_PrintWhatThePageShows(string page)
    {
        using var geocoder = new Geocoder();
        _shell.Variables["GEOCODER"] = geocoder.Url;
        _shell.Variables["no_proxy"] = "127.0.0.1";
        Install();
        Snippet notYetRun = null;
        var differences = new List<string>();
        foreach (Snippet snippet in Page.Load(page).Snippets)
        {
            if (snippet.Language == "csharp")
            {
                Assert.Null(notYetRun);
                EmitResult built = Build(snippet);
                Assert.True(built.Success, $"{snippet}: {string.Join('\n', built.Diagnostics)}");
                notYetRun = snippet;
            }
            else if (snippet.Language == "console")
            {
                differences.Add(Difference(snippet));
                notYetRun = null;
            }
        }

        Assert.Null(notYetRun);
        Assert.NotEmpty(differences);
        Assert.True(differences.All(difference => difference == ""), string.Concat(differences));
    }

    /// <summary>Builds a block as the project's Program.cs, with the symbols from which a job learns the line that started it.</summary>
    private EmitResult Build(Snippet snippet)
    {
        Compilation compilation = SnippetCompiler.Compile(snippet);
        SyntaxTree code = compilation.SyntaxTrees.First();
        using FileStream assembly = File.Create(_shell.Folder[$"{Program}.dll"]);
        return compilation
            .ReplaceSyntaxTree(code, code.WithFilePath(_shell.Folder["Program.cs"]))
            .Emit(assembly, options: new(debugInformationFormat: DebugInformationFormat.Embedded));
    }

    private string Difference(Snippet snippet)
    {
        string[] lines = snippet.Text.Split('\n');
        Assert.StartsWith("$ ", lines[0]);
        string command = lines[0][2..].Replace("dotnet run", $"dotnet {Program}.dll");
        string shown = string.Join('\n', lines[1..]);
        string printed = _shell.Succeed("sh", "-c", command).TrimEnd().Replace(_shell.Folder.Path, ShownFolder);
        bool agree = snippet.Note("varies") is null ? printed == shown : WithoutFigures(printed).StartsWith(WithoutFigures(shown));
        return agree ? "" : $"{snippet}: {lines[0]} printed\n{printed}\n\n";
    }

    /// <summary>Leaves out ids, times and sizes with their units, and the spaces that align them.</summary>
    private static string WithoutFigures(string text) =>
        Regex.Replace(Regex.Replace(text, @"\b([0-9a-f]{12}|\d[\d.,]*( ?([KMG]?B|ms|s|min))?)\b", "#"), " +", " ");

    /// <summary>Makes a folder like the output of a project that references the library, and puts dryad on the path.</summary>
    private void Install()
    {
        const string sample = "WordCount";
        string configuration = Path.GetRelativePath(Page.FullPath("tests/Docs"), AppContext.BaseDirectory);
        string built = Page.FullPath($"samples/{sample}/{configuration}");
        foreach (string file in Directory.GetFiles(built, "*", SearchOption.AllDirectories))
        {
            string copy = _shell.Folder[$"program/{Path.GetRelativePath(built, file)}"];
            Directory.CreateDirectory(Path.GetDirectoryName(copy));
            File.Copy(file, copy);
        }

        foreach (string kind in (string[])["deps.json", "runtimeconfig.json"])
        {
            string text = File.ReadAllText(Path.Combine(built, $"{sample}.{kind}"));
            _shell.Folder.Write($"{Program}.{kind}", text.Replace(sample, SnippetCompiler.AssemblyName));
        }

        Directory.CreateDirectory(_shell.Folder["tools"]);
        File.CreateSymbolicLink(_shell.Folder["tools/dryad"], Page.FullPath($"src/Cli/{configuration}/DryadNet.Cli"));
        _shell.Variables["PATH"] = _shell.Folder["tools"] + Path.PathSeparator + Environment.GetEnvironmentVariable("PATH");
        _shell.Variables["DRYADNET_JOBS"] = _shell.Folder["jobs"];
    }
}
