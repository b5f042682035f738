using System.Text;
using DryadNet.Analyzers;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.CodeAnalysis.CSharp.Syntax;
using Microsoft.CodeAnalysis.Diagnostics;

namespace DryadNet.Docs.Tests;

/// <summary>Compiles a block as the Program.cs of a new console project that references the packages.</summary>
internal static class SnippetCompiler
{
    public const string AssemblyName = "Tour";

    private const string ImplicitUsings = """
        global using System;
        global using System.Collections.Generic;
        global using System.IO;
        global using System.Linq;
        global using System.Net.Http;
        global using System.Threading;
        global using System.Threading.Tasks;
        """;

    // The feature admits the #:package lines of a one-file program.
    private static readonly CSharpParseOptions Options = CSharpParseOptions.Default.WithFeatures([new("FileBasedProgram", "true")]);

    private static readonly MetadataReference[] References =
    [
        .. ((string)AppContext.GetData("TRUSTED_PLATFORM_ASSEMBLIES"))
            .Split(Path.PathSeparator)
            .Where(path => path != typeof(SnippetCompiler).Assembly.Location)
            .Select(path => MetadataReference.CreateFromFile(path)),
    ];

    public static CSharpCompilation Compile(Snippet snippet)
    {
        SyntaxTree code = CSharpSyntaxTree.ParseText(snippet.Text, Options, snippet.Page, Encoding.UTF8);
        CompilationUnitSyntax root = code.GetCompilationUnitRoot();
        bool isWhole = root.Usings.Any(directive => directive.Name?.ToString() == "DryadNet");
        string surroundings = isWhole ? "" : Surroundings(snippet.Note("given") ?? "");
        return CSharpCompilation.Create(
            AssemblyName,
            [code, CSharpSyntaxTree.ParseText(ImplicitUsings + surroundings, Options, "given", Encoding.UTF8)],
            References,
            new CSharpCompilationOptions(
                root.Members.Any(member => member is GlobalStatementSyntax)
                    ? OutputKind.ConsoleApplication
                    : OutputKind.DynamicallyLinkedLibrary,
                nullableContextOptions: NullableContextOptions.Enable,
                // As in the SDK: a library may have been built for an older runtime.
                specificDiagnosticOptions: [new("CS1701", ReportDiagnostic.Suppress)]
            )
        );
    }

    /// <summary>The errors and warnings that the block does not announce, and the warning that it announces and does not get.</summary>
    public static async Task<IEnumerable<string>> ProblemsAsync(Snippet snippet)
    {
        IEnumerable<Diagnostic> all = await Compile(snippet)
            .WithAnalyzers([new EnumerableFallbackAnalyzer(), new LambdaAnalyzer()])
            .GetAllDiagnosticsAsync();
        Diagnostic[] found = [.. all.Where(diagnostic => diagnostic.Severity >= DiagnosticSeverity.Warning)];
        string announced = snippet.Note("warns");
        return
        [
            .. found.Where(d => d.Id != announced || d.Severity == DiagnosticSeverity.Error).Select(d => Describe(snippet, d)),
            .. announced is null || found.Any(d => d.Id == announced) ? [] : (string[])[$"{snippet}: no warning {announced}"],
        ];
    }

    /// <summary>What a fragment may use without declaring it: the namespace, a context, and what its comment declares.</summary>
    private static string Surroundings(string given)
    {
        // A script has fields and methods at its top level.
        CompilationUnitSyntax declared = SyntaxFactory.ParseCompilationUnit(given, options: Options.WithKind(SourceCodeKind.Script));
        IEnumerable<string> members = declared.Members.Select(member =>
            $"public {(member is BaseTypeDeclarationSyntax ? "" : "static ")}{member}"
        );
        return $$"""

            global using DryadNet;
            global using static Given;
            {{string.Join('\n', declared.Usings.Select(directive => $"global {directive}"))}}
            #pragma warning disable CS0649, CS8618 // Never assigned.
            static class Given
            {
                public static DryadContext context;
                {{string.Join('\n', members)}}
            }
            """;
    }

    private static string Describe(Snippet snippet, Diagnostic diagnostic)
    {
        FileLinePositionSpan place = diagnostic.Location.GetLineSpan();
        string where = place.Path == snippet.Page ? $"{snippet.Page}({snippet.Line + place.StartLinePosition.Line})" : $"above {snippet}";
        return $"{where}: {diagnostic.Id} {diagnostic.GetMessage()}";
    }
}
