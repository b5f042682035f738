using System.Collections.Immutable;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.CodeAnalysis.CSharp.Syntax;
using Microsoft.CodeAnalysis.Diagnostics;
using Microsoft.CodeAnalysis.Operations;

namespace DryadNet.Analyzers;

/// <summary>
/// Warns where a method group or delegate binds an operator to Enumerable, so that the rest of a query runs on the client.
/// </summary>
[DiagnosticAnalyzer(LanguageNames.CSharp)]
public sealed class EnumerableFallbackAnalyzer : DiagnosticAnalyzer
{
    internal const string Id = "DRYAD001";

    private static readonly DiagnosticDescriptor Rule = new(
        Id,
        "The query leaves DryadNet here",
        "'{0}' is not a lambda, so this is {1}: every element goes to the client, which runs the rest of the query on one "
            + "thread. Use {2}, or call AsEnumerable() first if that is what you want.",
        "Performance",
        DiagnosticSeverity.Warning,
        isEnabledByDefault: true,
        "Queryable's operators take expression trees, which only lambdas become. For anything else, the compiler picks Enumerable's."
    );

    /// <inheritdoc/>
    public override ImmutableArray<DiagnosticDescriptor> SupportedDiagnostics => ImmutableArray.Create(Rule);

    /// <inheritdoc/>
    public override void Initialize(AnalysisContext context)
    {
        context.ConfigureGeneratedCodeAnalysis(GeneratedCodeAnalysisFlags.None);
        context.EnableConcurrentExecution();
        context.RegisterCompilationStartAction(start =>
        {
            if (
                start.Compilation.GetTypeByMetadataName("DryadNet.DryadQueryable") != null
                && start.Compilation.GetTypeByMetadataName("System.Linq.Queryable") is { } queryable
            )
            {
                start.RegisterOperationAction(operation => Analyze(operation, queryable), OperationKind.Invocation);
            }
        });
    }

    /// <summary>The arguments that are functions, but not lambdas.</summary>
    internal static IEnumerable<IArgumentOperation> Culprits(IInvocationOperation call) =>
        call.Arguments.Where(argument =>
            argument.Parameter?.OriginalDefinition.Type.TypeKind == TypeKind.Delegate
            && argument.Syntax is ArgumentSyntax
            && argument.Value is not IDelegateCreationOperation { IsImplicit: true, Target.Syntax: LambdaExpressionSyntax }
        );

    /// <summary>The DryadNet operator that takes the same delegate, if there is one.</summary>
    internal static string? Replacement(IMethodSymbol method) =>
        method.Parameters.Length != 2 || method.Parameters[1].Type is not INamedTypeSymbol { Arity: 2 }
            ? null
            : method.Name switch
            {
                "Select" => "Map",
                "SelectMany" => "FlatMap",
                _ => null,
            };

    private static void Analyze(OperationAnalysisContext context, INamedTypeSymbol queryable)
    {
        var call = (IInvocationOperation)context.Operation;
        IMethodSymbol method = call.TargetMethod;

        bool isStatistic = method.ContainingType is { Name: "DryadStatistics", ContainingNamespace.Name: "DryadNet" };
        bool isLinq =
            method.ContainingType.Name == nameof(Enumerable)
            && method.ContainingNamespace.ToDisplayString() == "System.Linq"
            && queryable.GetMembers(method.Name).OfType<IMethodSymbol>().Any(twin => twin.Parameters.Length == method.Parameters.Length);

        // Whoever writes Enumerable.Select(query, f) means it; then the source is an explicit argument.
        if (
            !(isLinq || isStatistic)
            || call.Arguments.FirstOrDefault() is not { IsImplicit: true } source
            || Culprits(call).FirstOrDefault() is not { } culprit
            || !QueryOrigin.MayBeDryad(source.Value, context.CancellationToken)
        )
        {
            return;
        }

        var syntax = (InvocationExpressionSyntax)call.Syntax;
        SyntaxNode name = (syntax.Expression as MemberAccessExpressionSyntax)?.Name ?? syntax.Expression;
        ExpressionSyntax function = ((ArgumentSyntax)culprit.Syntax).Expression;
        context.ReportDiagnostic(
            Diagnostic.Create(
                Rule,
                name.GetLocation(),
                function.IsKind(SyntaxKind.AnonymousMethodExpression) ? "delegate { }" : function.NormalizeWhitespace(eol: " ").ToString(),
                isLinq ? $"Enumerable.{method.Name}" : $"the {method.Name} of a sequence",
                Replacement(method) is { } replacement ? $"{replacement} or a lambda" : "a lambda"
            )
        );
    }
}
