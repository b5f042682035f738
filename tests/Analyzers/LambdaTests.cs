using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.CodeAnalysis.Diagnostics;

namespace DryadNet.Analyzers.Tests;

public sealed class LambdaTests
{
    [Theory]
    [InlineData("_ = lines.Where(s => seen.Add(s));", "DRYAD002", "'seen'")]
    [InlineData("_ = from s in lines where seen.Add(s) select s;", "DRYAD002", "'seen'")]
    [InlineData("_ = lines.Map(s => bad++);", "DRYAD002", "'bad'")]
    [InlineData("_ = lines.Map(s => { if (s == null) { total += 1; } return s; });", "DRYAD002", "'total'")]
    [InlineData("_ = lines.Select(s => Interlocked.Increment(ref bad));", "DRYAD002", "DryadCounter")]
    [InlineData("_ = lines.Where(s => lines.Any(t => seen.Add(t)));", "DRYAD002", "'seen'")]
    [InlineData("_ = lines.GroupBy(s => s.GetHashCode() % 8);", "DRYAD003", "DryadHash")]
    [InlineData("_ = lines.Map(s => s.Min(c => HashCode.Combine(c, 1)));", "DRYAD003", "HashCode.Combine(c, 1)")]
    public async Task LambdaThatThePlannerRefuses_Warns(string statement, string id, string mention)
    {
        Diagnostic warning = Assert.Single(await Analyze(statement));

        Assert.Equal(id, warning.Id);
        Assert.Contains(mention, warning.GetMessage(null));
    }

    [Theory]
    [InlineData("_ = lines.Map(s => { var own = new List<string>(); own.Add(s); int n = 0; n++; return n; });")]
    [InlineData("_ = lines.Select(s => new List<string> { s });")]
    [InlineData("_ = lines.Select(s => int.TryParse(s, out bad) ? bad : 0);")]
    [InlineData("_ = lines.Select(s => cache.GetOrAdd(s, key => key.Length).GetHashCode());")]
    [InlineData("_ = lines.Map(s => { if (seen == null) { seen = new(); } return seen.Count; });")]
    [InlineData("_ = lines.AsEnumerable().Where(s => seen.Add(s));")]
    [InlineData("_ = new[] { \"\" }.AsQueryable().Where(s => seen.Add(s));")]
    [InlineData("_ = lines.Fold(() => new List<string>(), (all, s) => { all.Add(s); return all; }, (a, b) => a);")]
    public async Task HarmlessLambda_DoesNotWarn(string statement) => Assert.Empty(await Analyze(statement));

    private static async Task<Diagnostic[]> Analyze(string statement)
    {
        string program = $$"""
            using System; using System.Collections.Concurrent; using System.Collections.Generic; using System.Linq; using System.Threading;
            using DryadNet;

            class Program
            {
                static int total;

                void Run(IQueryable<string> lines, HashSet<string> seen, ConcurrentDictionary<string, int> cache)
                {
                    int bad = total;
                    {{statement}}
                }
            }
            """;
        var compilation = CSharpCompilation.Create(
            "Program",
            [CSharpSyntaxTree.ParseText(program)],
            EnumerableFallbackTests.References,
            new CSharpCompilationOptions(OutputKind.DynamicallyLinkedLibrary)
        );
        Assert.DoesNotContain(compilation.GetDiagnostics(), found => found.Severity == DiagnosticSeverity.Error);
        return [.. await compilation.WithAnalyzers([new LambdaAnalyzer()]).GetAnalyzerDiagnosticsAsync()];
    }
}
