using System.Globalization;
using System.Reflection;
using System.Text;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.CodeAnalysis.Emit;
using Microsoft.CodeAnalysis.Text;

namespace DryadNet.Planner.Compilation;

/// <summary>Runs the C# compiler. Nothing outside this folder mentions Roslyn, so it is not loaded until a cache misses.</summary>
internal static class RoslynCompiler
{
    private const int MaxEmptyCompilations = 16;
    private const int MaxErrorsShown = 10;
    private const string FileName = TypeNames.AssemblyName + ".cs";
    private static readonly CSharpParseOptions Language = new(LanguageVersion.CSharp14, DocumentationMode.None);
    private static readonly EmitOptions Output = new(debugInformationFormat: DebugInformationFormat.Embedded);

    private static readonly CSharpCompilationOptions Options = UnrestrictedAccess.Allow(
        new CSharpCompilationOptions(
            OutputKind.DynamicallyLinkedLibrary,
            optimizationLevel: OptimizationLevel.Release,
            allowUnsafe: true,
            warningLevel: 0,
            concurrentBuild: false,
            deterministic: true,
            assemblyIdentityComparer: AssemblyIdentityComparer.Default
        )
    );

    // Compilations derived from one another share their bound references, which cost more than a small source does.
    private static readonly List<(Reference[] References, CSharpCompilation Compilation)> EmptyCompilations = [];

    public static byte[] Compile(string source, IReadOnlyList<Assembly> references)
    {
        SourceText text = SourceText.From(source, Encoding.UTF8);
        SyntaxTree tree = UnrestrictedAccess.RestoreNames(CSharpSyntaxTree.ParseText(text, Language, FileName), source);
        Reference[] named =
        [
            .. references.Select(a => new Reference(a, source.Contains(AssemblyAliases.Declaration(a), StringComparison.Ordinal))),
        ];
        using var image = new MemoryStream();
        EmitResult result = Empty(named)
            .AddSyntaxTrees(tree)
            .Emit(image, options: Output, embeddedTexts: [EmbeddedText.FromSource(FileName, text)]);
        return result.Success ? UnrestrictedAccess.RestoreFileLocalNames(image.ToArray()) : throw Failure(result, text);
    }

    /// <summary>An assembly that has the anonymous type of these properties.</summary>
    public static byte[] CompileAnonymousType(string assemblyName, string[] properties)
    {
        if (Array.Find(properties, name => !SyntaxFacts.IsValidIdentifier(name)) is { } invalid)
        {
            throw new DryadPlanException($"The query's anonymous type has a property '{invalid}', which is not a name in C#. Rename it.");
        }

        string members = string.Join(", ", properties.Select(name => $"@{name} = 0"));
        SourceText text = SourceText.From($"class Holder {{ object Value = new {{ {members} }}; }}", Encoding.UTF8);
        using var image = new MemoryStream();
        EmitResult result = CSharpCompilation
            .Create(
                assemblyName,
                [CSharpSyntaxTree.ParseText(text, Language, FileName)],
                [MetadataReferences.Of(typeof(object).Assembly, opened: false)],
                Options
            )
            .Emit(image);
        return result.Success ? image.ToArray() : throw Failure(result, text);
    }

    private static CSharpCompilation Empty(Reference[] references)
    {
        lock (EmptyCompilations)
        {
            int index = EmptyCompilations.FindIndex(known => known.References.SequenceEqual(references));
            CSharpCompilation compilation = index >= 0 ? EmptyCompilations[index].Compilation : Create(references);
            if (index >= 0 || EmptyCompilations.Count == MaxEmptyCompilations)
            {
                EmptyCompilations.RemoveAt(Math.Max(index, 0));
            }

            EmptyCompilations.Add((references, compilation));
            return compilation;
        }
    }

    private static CSharpCompilation Create(Reference[] named)
    {
        List<Assembly> all = MetadataReferences.WithDependencies(named.Select(r => r.Assembly));
        IEnumerable<MetadataReference> references = all.Select(assembly =>
        {
            bool hasAlias = named.Contains(new Reference(assembly, HasAlias: true));
            bool isGlobal = AssemblyAliases.IsGlobal(assembly) || named.Contains(new Reference(assembly, HasAlias: false));
            bool opened = hasAlias || (isGlobal && !AssemblyAliases.IsGlobal(assembly));
            string alias = AssemblyAliases.Of(assembly);
            return MetadataReferences.Of(assembly, opened).WithAliases(isGlobal ? ["global", alias] : [alias]);
        });
        SyntaxTree attributes = CSharpSyntaxTree.ParseText(UnrestrictedAccess.Attributes(all), Language, "Attributes.cs", Encoding.UTF8);
        var compilation = CSharpCompilation.Create(TypeNames.AssemblyName, [attributes], references, Options);

        // Binds the references now, and keeps their symbols alive.
        _ = compilation.Assembly;
        return compilation;
    }

    private static DryadPlanException Failure(EmitResult result, SourceText text)
    {
        string Describe(Diagnostic error)
        {
            string description = CSharpDiagnosticFormatter.Instance.Format(error, CultureInfo.InvariantCulture);
            if (error.Location.SourceTree?.FilePath != FileName)
            {
                return description;
            }

            TextSpan line = text.Lines.GetLineFromPosition(error.Location.SourceSpan.Start).Span;
            int start = Math.Max(line.Start, error.Location.SourceSpan.Start - 200);
            return $"{description}\n    {text.ToString(TextSpan.FromBounds(start, Math.Min(line.End, start + 400))).Trim()}";
        }

        IEnumerable<string> errors = result
            .Diagnostics.Where(d => d.Severity == DiagnosticSeverity.Error)
            .Take(MaxErrorsShown)
            .Select(Describe);
        return new DryadPlanException(
            "The C# generated for this query does not compile. Explain(ExplainFormat.Code) shows it. Moving the expression "
                + $"named below into a method of your own avoids the error.\n{string.Join('\n', errors)}"
        );
    }

    /// <summary>An assembly that the source names, and whether it does so through the assembly's alias.</summary>
    private readonly record struct Reference(Assembly Assembly, bool HasAlias);
}
