using System.Globalization;
using System.Reflection;
using System.Text;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.CodeAnalysis.Emit;
using Microsoft.CodeAnalysis.Text;

namespace DryadNet.Roslyn;

/// <summary>
/// Calls Roslyn from inside its load context. The signatures have only the framework's types, which both sides of that boundary
/// share. <c>DryadNet.Compiler.PrivateRoslyn</c> is the other side, and documents them.
/// </summary>
internal static class Driver
{
    private const int MaxErrorsShown = 10;
    private static readonly CSharpParseOptions Language = new(LanguageVersion.CSharp14, DocumentationMode.None);
    private static readonly EmitOptions Output = new(debugInformationFormat: DebugInformationFormat.Embedded);
    private static readonly CSharpCompilationOptions Options = IgnoreAccessibility(
        new CSharpCompilationOptions(
            OutputKind.DynamicallyLinkedLibrary,
            optimizationLevel: OptimizationLevel.Release,
            allowUnsafe: true,
            warningLevel: 0,
            concurrentBuild: false,
            deterministic: true,
            assemblyIdentityComparer: AssemblyIdentityComparer.Default,
            metadataImportOptions: MetadataImportOptions.All
        )
    );

    public static bool IsIdentifier(string name) => SyntaxFacts.IsValidIdentifier(name);

    public static object Import(string name, nint metadata, int length, object? owner) =>
        AssemblyMetadata
            .Create(ModuleMetadata.CreateFromMetadata(metadata, length, onDispose: () => GC.KeepAlive(owner)))
            .GetReference(display: name);

    public static object Bind(string assemblyName, string attributes, object[] references, string[][] aliases)
    {
        var compilation = CSharpCompilation.Create(
            assemblyName,
            [CSharpSyntaxTree.ParseText(attributes, Language, "Attributes.cs", Encoding.UTF8)],
            references.Select((reference, i) => ((PortableExecutableReference)reference).WithAliases(aliases[i])),
            Options
        );

        // Binds the references now, and keeps their symbols alive.
        _ = compilation.Assembly;
        return compilation;
    }

    public static byte[]? Emit(object bound, string source, char escapeMark, Func<string, string> unescape, List<string> errors)
    {
        var compilation = (CSharpCompilation)bound;
        string path = compilation.AssemblyName + ".cs";
        SourceText text = SourceText.From(source, Encoding.UTF8);
        SyntaxTree tree = RestoreNames(CSharpSyntaxTree.ParseText(text, Language, path), source, escapeMark, unescape);
        using var image = new MemoryStream();
        EmitResult result = compilation
            .AddSyntaxTrees(tree)
            .Emit(image, options: Output, embeddedTexts: [EmbeddedText.FromSource(path, text)]);
        if (result.Success)
        {
            return image.ToArray();
        }

        errors.AddRange(
            result
                .Diagnostics.Where(d => d.Severity == DiagnosticSeverity.Error)
                .Take(MaxErrorsShown)
                .Select(error => Describe(error, tree, text))
        );
        return null;
    }

    // The one use of Roslyn's internals, and the reason why its version is pinned.
    private static CSharpCompilationOptions IgnoreAccessibility(CSharpCompilationOptions options)
    {
        PropertyInfo flags = typeof(CSharpCompilationOptions).GetProperty(
            "TopLevelBinderFlags",
            BindingFlags.Instance | BindingFlags.NonPublic
        )!;
        flags.SetValue(options, Enum.Parse(flags.PropertyType, "IgnoreAccessibility"));
        return options;
    }

    /// <summary>The compiler looks up a token's value, which need not be its text, so a token can stand for any name.</summary>
    private static SyntaxTree RestoreNames(SyntaxTree tree, string source, char escapeMark, Func<string, string> unescape)
    {
        SyntaxNode root = tree.GetRoot();
        HashSet<SyntaxToken> escaped = [];
        for (int at = source.IndexOf(escapeMark); at >= 0; at = source.IndexOf(escapeMark, at + 1))
        {
            if (root.FindToken(at) is var token && token.IsKind(SyntaxKind.IdentifierToken) && token.Span.Contains(at))
            {
                escaped.Add(token);
            }
        }

        if (escaped.Count == 0)
        {
            return tree;
        }

        root = root.ReplaceTokens(
            escaped,
            (token, _) =>
                SyntaxFactory.Identifier(
                    token.LeadingTrivia,
                    SyntaxKind.IdentifierToken,
                    token.Text,
                    unescape(token.ValueText),
                    token.TrailingTrivia
                )
        );
        return CSharpSyntaxTree.Create((CSharpSyntaxNode)root, Language, tree.FilePath, Encoding.UTF8);
    }

    private static string Describe(Diagnostic error, SyntaxTree tree, SourceText text)
    {
        string description = CSharpDiagnosticFormatter.Instance.Format(error, CultureInfo.InvariantCulture);
        if (error.Location.SourceTree != tree)
        {
            return description;
        }

        TextSpan line = text.Lines.GetLineFromPosition(error.Location.SourceSpan.Start).Span;
        int start = Math.Max(line.Start, error.Location.SourceSpan.Start - 200);
        return $"{description}\n    {text.ToString(TextSpan.FromBounds(start, Math.Min(line.End, start + 400))).Trim()}";
    }
}
