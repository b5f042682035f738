using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CodeActions;
using Microsoft.CodeAnalysis.CodeFixes;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.CodeAnalysis.Diagnostics;

namespace DryadNet.Analyzers.Tests;

public sealed class EnumerableFallbackTests : IDisposable
{
    internal static readonly MetadataReference[] References =
    [
        .. ((string)AppContext.GetData("TRUSTED_PLATFORM_ASSEMBLIES")!)
            .Split(Path.PathSeparator)
            .Where(path => Path.GetFileName(path).Split('.')[0] == "System" || path == typeof(DryadQueryable).Assembly.Location)
            .Select(path => MetadataReference.CreateFromFile(path)),
    ];

    private readonly AdhocWorkspace _workspace = new();

    public void Dispose() => _workspace.Dispose();

    [Theory]
    [InlineData("_ = lines.Select(Parse);", "_ = lines.Map(Parse);", "_ = lines.Select(x => Parse(x));")]
    [InlineData("_ = table.Select(int.Parse);", "_ = table.Map(int.Parse);", "_ = table.Select(x => int.Parse(x));")]
    [InlineData("_ = lines?.Select(Parse);", "_ = lines?.Map(Parse);", "_ = lines?.Select(x => Parse(x));")]
    [InlineData(
        "_ = lines.Select<string, int>(Parse);",
        "_ = lines.Map<string, int>(Parse);",
        "_ = lines.Select<string, int>(x => Parse(x));"
    )]
    [InlineData("_ = lines.SelectMany(Words);", "_ = lines.FlatMap(Words);", "_ = lines.SelectMany(x => Words(x));")]
    [InlineData("_ = lines.Where(test);", "_ = lines.Where(x => test(x));")]
    [InlineData("int x = lines.Count(predicate: test);", "int x = lines.Count(predicate: y => test(y));")]
    [InlineData("_ = lines.Select(Numbered);", "_ = lines.Select((x, y) => Numbered(x, y));")]
    [InlineData("_ = lines.Max(Parse);", "_ = lines.Max(x => Parse(x));")]
    [InlineData("_ = lines.GroupBy(s => s[0], Parse);", "_ = lines.GroupBy(s => s[0], x => Parse(x));")]
    [InlineData("_ = lines.Join(table, Parse, Parse, Both);", "_ = lines.Join(table, x => Parse(x), x => Parse(x), (x, y) => Both(x, y));")]
    [InlineData("var q = from s in table select s + 1; _ = q.Any(test);", "var q = from s in table select s + 1; _ = q.Any(x => test(x));")]
    [InlineData("_ = lines.Select(F); int F(string s) => 1;", "_ = lines.Map(F); int F(string s) => 1;")]
    [InlineData("_ = lines.Select(delegate (string s) { return 1; });", "_ = lines.Map(delegate (string s) { return 1; });")]
    [InlineData("_ = lines.Where(MakeTest());")]
    public async Task FunctionThatIsNoLambda_Warns_AndEachFixKeepsTheQuery(string statement, params string[] expected)
    {
        Document document = Create(Program(statement));
        Document[] fixes = await Fix(document, Assert.Single(await Analyze(document)));

        Assert.Equal(
            expected.Select(one => Program(one)),
            await Task.WhenAll(fixes.Select(async fix => (await fix.GetTextAsync()).ToString()))
        );
        foreach (Document fix in fixes)
        {
            Assert.Empty(await Analyze(fix));
        }
    }

    [Theory]
    [InlineData("_ = lines.Select(s => Parse(s)).Max(n => n);")]
    [InlineData("_ = lines.Map(Parse);")]
    [InlineData("_ = lines.AsEnumerable().Select(Parse);")]
    [InlineData("_ = ((IEnumerable<string>)lines).Select(Parse);")]
    [InlineData("_ = Enumerable.Select(lines, Parse);")]
    [InlineData("_ = lines.ToList().Select(Parse);")]
    [InlineData("_ = lines.ToDictionary(Parse);")]
    [InlineData("_ = lines.Select(s => Words(s).Select(Parse));")]
    [InlineData("var q = Words(null).AsQueryable().Skip(1); _ = q.Select(Parse);")]
    [InlineData("_ = new EnumerableQuery<string>(lines).Distinct().Select(Parse);")]
    public async Task QueryThatStays_OrLeavesOnPurpose_OrIsNotOurs_DoesNotWarn(string statement) =>
        Assert.Empty(await Analyze(Create(Program(statement))));

    [Fact]
    public async Task Warning_MarksTheOperator_AndNamesTheRemedy()
    {
        Diagnostic warning = Assert.Single(await Analyze(Create(Program("_ = lines.Select(Parse).Where(int.IsEvenInteger);"))));

        Assert.Equal(("DRYAD001", DiagnosticSeverity.Warning), (warning.Id, warning.Severity));
        Assert.Equal("Select", (await warning.Location.SourceTree.GetTextAsync()).ToString(warning.Location.SourceSpan));
        Assert.StartsWith("'Parse' is not a lambda, so this is Enumerable.Select", warning.GetMessage());
        Assert.Contains("Use Map or a lambda", warning.GetMessage());
    }

    [Fact]
    public async Task Statistic_WithAMethodGroup_Warns()
    {
        // The real class lies in an assembly that these tests do not load.
        const string Statistics = """
            namespace DryadNet
            {
                static class DryadStatistics
                {
                    public static double Percentile<T>(this System.Collections.Generic.IEnumerable<T> all, System.Func<T, int> f, double p) => p;
                }
            }
            """;
        Diagnostic warning = Assert.Single(await Analyze(Create(Program("_ = lines.Percentile(Parse, 0.5);") + Statistics)));

        Assert.StartsWith("'Parse' is not a lambda, so this is the Percentile of a sequence", warning.GetMessage());
    }

    [Fact]
    public async Task Map_WhereTheNamespaceIsNotImported_AddsTheUsing()
    {
        Document document = Create(Program("_ = lines.Select(Parse);", imports: ""));
        Document fix = (await Fix(document, Assert.Single(await Analyze(document))))[0];

        Assert.Contains("using DryadNet;", (await fix.GetTextAsync()).ToString());
        Assert.Empty(await Analyze(fix));
    }

    private static string Program(string statement, string imports = "using DryadNet;") =>
        $$"""
            using System;
            using System.Collections.Generic;
            using System.Linq;
            {{imports}}

            static class Job
            {
                static int Parse(string s) => s.Length;
                static int Numbered(string s, int index) => index;
                static string Both(string a, string b) => a + b;
                static string[] Words(string s) => s.Split(' ');
                static Func<string, bool> MakeTest() => s => true;

                static void Run(IQueryable<string> lines, DryadNet.DryadTable<string> table, Func<string, bool> test)
                {
                    {{statement}}
                }
            }
            """;

    private static async Task<Diagnostic[]> Analyze(Document document)
    {
        Compilation compilation = await document.Project.GetCompilationAsync();
        Assert.DoesNotContain(compilation.GetDiagnostics(), diagnostic => diagnostic.Severity == DiagnosticSeverity.Error);
        return [.. await compilation.WithAnalyzers([new EnumerableFallbackAnalyzer()]).GetAnalyzerDiagnosticsAsync()];
    }

    private static async Task<Document[]> Fix(Document document, Diagnostic diagnostic)
    {
        List<CodeAction> actions = [];
        await new EnumerableFallbackFix().RegisterCodeFixesAsync(
            new CodeFixContext(document, diagnostic, (action, _) => actions.Add(action), default)
        );
        return await Task.WhenAll(
            actions.Select(async action =>
                (await action.GetOperationsAsync(default)).OfType<ApplyChangesOperation>().Single().ChangedSolution.GetDocument(document.Id)
            )
        );
    }

    private Document Create(string source) =>
        _workspace
            .CurrentSolution.AddProject("User", "User", LanguageNames.CSharp)
            .WithCompilationOptions(new CSharpCompilationOptions(OutputKind.DynamicallyLinkedLibrary))
            .AddMetadataReferences(References)
            .AddDocument("Job.cs", source);
}
