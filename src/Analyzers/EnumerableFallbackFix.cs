using System.Collections.Immutable;
using System.Composition;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CodeActions;
using Microsoft.CodeAnalysis.CodeFixes;
using Microsoft.CodeAnalysis.CSharp.Syntax;
using Microsoft.CodeAnalysis.Formatting;
using Microsoft.CodeAnalysis.Operations;
using static Microsoft.CodeAnalysis.CSharp.SyntaxFactory;

namespace DryadNet.Analyzers;

/// <summary>Keeps a query in DryadNet: by Map or FlatMap, which take delegates, or by calling the function from a lambda.</summary>
[ExportCodeFixProvider(LanguageNames.CSharp)]
[Shared]
public sealed class EnumerableFallbackFix : CodeFixProvider
{
    /// <inheritdoc/>
    public override ImmutableArray<string> FixableDiagnosticIds => ImmutableArray.Create(EnumerableFallbackAnalyzer.Id);

    /// <inheritdoc/>
    public override FixAllProvider GetFixAllProvider() => WellKnownFixAllProviders.BatchFixer;

    /// <inheritdoc/>
    public override async Task RegisterCodeFixesAsync(CodeFixContext context)
    {
        SemanticModel model = (await context.Document.GetSemanticModelAsync(context.CancellationToken).ConfigureAwait(false))!;
        var root = (CompilationUnitSyntax)await model.SyntaxTree.GetRootAsync(context.CancellationToken).ConfigureAwait(false);
        SyntaxToken name = root.FindNode(context.Span).DescendantTokens().First(token => token.Parent is SimpleNameSyntax);
        if (
            name.Parent!.FirstAncestorOrSelf<InvocationExpressionSyntax>() is not { } syntax
            || model.GetOperation(syntax, context.CancellationToken) is not IInvocationOperation call
        )
        {
            return;
        }

        if (EnumerableFallbackAnalyzer.Replacement(call.TargetMethod) is { } replacement)
        {
            bool isImported = model.LookupNamespacesAndTypes(name.SpanStart, name: "DryadQueryable").Any();
            Offer(
                $"Use {replacement}",
                "Map",
                () =>
                {
                    CompilationUnitSyntax renamed = root.ReplaceToken(name, Identifier(replacement).WithTriviaFrom(name));
                    return isImported
                        ? renamed
                        : renamed.AddUsings(UsingDirective(IdentifierName("DryadNet")).WithAdditionalAnnotations(Formatter.Annotation));
                }
            );
        }

        IArgumentOperation[] culprits = [.. EnumerableFallbackAnalyzer.Culprits(call)];
        if (culprits.All(culprit => CanBeCalledFromLambda(culprit.Value)))
        {
            var lambdas = culprits.ToDictionary(culprit => ((ArgumentSyntax)culprit.Syntax).Expression, culprit => Lambda(culprit, model));
            Offer("Use a lambda", "Lambda", () => root.ReplaceNodes(lambdas.Keys, (function, _) => lambdas[function]));
        }

        void Offer(string title, string kind, Func<SyntaxNode> rewrite) =>
            context.RegisterCodeFix(
                CodeAction.Create(title, _ => Task.FromResult(context.Document.WithSyntaxRoot(rewrite())), kind),
                context.Diagnostics
            );
    }

    // An expression tree cannot call a local function, and whatever computes the function would run again for each element.
    private static bool CanBeCalledFromLambda(IOperation? function) =>
        function switch
        {
            null or ILocalReferenceOperation or IParameterReferenceOperation => true,
            IInstanceReferenceOperation instance => instance.Syntax is not BaseExpressionSyntax && instance.Type is { IsValueType: false },
            IConversionOperation { IsImplicit: true } conversion => CanBeCalledFromLambda(conversion.Operand),
            IDelegateCreationOperation { IsImplicit: true } creation => CanBeCalledFromLambda(creation.Target),
            IMethodReferenceOperation { Method.MethodKind: MethodKind.LocalFunction } => false,
            IPropertyReferenceOperation { Arguments.Length: > 0 } => false,
            IMemberReferenceOperation member => CanBeCalledFromLambda(member.Instance),
            _ => false,
        };

    private static ExpressionSyntax Lambda(IArgumentOperation argument, SemanticModel model)
    {
        ExpressionSyntax function = ((ArgumentSyntax)argument.Syntax).Expression;
        int count = ((INamedTypeSymbol)argument.Parameter!.Type).DelegateInvokeMethod!.Parameters.Length;
        IEnumerable<string> candidates = Enumerable.Range(0, int.MaxValue).Select(number => number < 3 ? $"{"xyz"[number]}" : $"x{number}");
        string names = string.Join(", ", candidates.Where(name => model.LookupSymbols(function.SpanStart, name: name).IsEmpty).Take(count));
        return ParseExpression($"{(count == 1 ? names : $"({names})")} => {function}({names})").WithTriviaFrom(function);
    }
}
