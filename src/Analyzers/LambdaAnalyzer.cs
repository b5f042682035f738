using System.Collections.Immutable;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.Diagnostics;
using Microsoft.CodeAnalysis.Operations;

namespace DryadNet.Analyzers;

/// <summary>
/// Warns of a query's lambda that changes what it captures, or computes a hash of one process. It sees only the lambda itself. The planner,
/// which refuses both, also follows the methods that the lambda calls.
/// </summary>
[DiagnosticAnalyzer(LanguageNames.CSharp)]
public sealed class LambdaAnalyzer : DiagnosticAnalyzer
{
    private static readonly DiagnosticDescriptor ChangedCapture = new(
        "DRYAD002",
        "A query's lambda changes what it captures",
        "This lambda changes '{0}', but it runs on many threads and machines, so DryadNet refuses the query. To count, use a DryadCounter; "
            + "to collect elements, return them from a query.",
        "Reliability",
        DiagnosticSeverity.Warning,
        isEnabledByDefault: true
    );

    private static readonly DiagnosticDescriptor ProcessHash = new(
        "DRYAD003",
        "A query's lambda computes a hash that differs between processes",
        "'{0}' differs from one process to the next, so DryadNet refuses a row or key that depends on it. Use DryadHash.Of.",
        "Reliability",
        DiagnosticSeverity.Warning,
        isEnabledByDefault: true
    );

    private static readonly ImmutableHashSet<string> Mutators = ImmutableHashSet.Create(
        "Add AddRange AddOrUpdate Insert Remove RemoveAt Clear Push Pop Enqueue Dequeue UnionWith Append AppendLine AppendFormat".Split(' ')
    );

    /// <inheritdoc/>
    public override ImmutableArray<DiagnosticDescriptor> SupportedDiagnostics => ImmutableArray.Create(ChangedCapture, ProcessHash);

    /// <inheritdoc/>
    public override void Initialize(AnalysisContext context)
    {
        context.ConfigureGeneratedCodeAnalysis(GeneratedCodeAnalysisFlags.None);
        context.EnableConcurrentExecution();
        context.RegisterCompilationStartAction(start =>
        {
            if (start.Compilation.GetTypeByMetadataName("DryadNet.DryadQueryable") != null)
            {
                start.RegisterOperationAction(Analyze, OperationKind.AnonymousFunction);
            }
        });
    }

    private static void Analyze(OperationAnalysisContext context)
    {
        var lambda = (IAnonymousFunctionOperation)context.Operation;
        if (
            !RunsInJob(lambda, context.CancellationToken)
            || Ancestors(lambda).OfType<IAnonymousFunctionOperation>().Any(outer => RunsInJob(outer, context.CancellationToken))
        )
        {
            return;
        }

        foreach (IOperation operation in lambda.Descendants())
        {
            if (Changed(operation) is { } target && IsCaptured(target, lambda))
            {
                context.ReportDiagnostic(Diagnostic.Create(ChangedCapture, operation.Syntax.GetLocation(), target.Syntax));
            }
            else if (IsProcessHash(operation) && !(operation.Parent is IBinaryOperation test && test.ChildOperations.All(IsProcessHash)))
            {
                context.ReportDiagnostic(Diagnostic.Create(ProcessHash, operation.Syntax.GetLocation(), operation.Syntax));
            }
        }
    }

    private static IEnumerable<IOperation> Ancestors(IOperation operation)
    {
        for (IOperation? outer = operation.Parent; outer != null; outer = outer.Parent)
        {
            yield return outer;
        }
    }

    /// <summary>The functions of DoWhile and EvaluateAsync are given a query, and run on the client. That of ForEach may do anything.</summary>
    private static bool RunsInJob(IAnonymousFunctionOperation lambda, CancellationToken cancellationToken) =>
        Ancestors(lambda).FirstOrDefault(outer => outer is not (IConversionOperation or IDelegateCreationOperation or IArgumentOperation))
            is IInvocationOperation { TargetMethod: var method } call
        && method.ContainingType.ToDisplayString() is "System.Linq.Queryable" or "DryadNet.DryadQueryable"
        && method.Name is not ("DoWhile" or "DoWhileAsync" or "EvaluateAsync" or "ForEach")
        && QueryOrigin.MayBeDryad(call.Arguments[0].Value, cancellationToken);

    /// <summary>What the operation changes, unless it may be filling a cache, which takes the planner to tell.</summary>
    private static IOperation? Changed(IOperation operation) =>
        operation switch
        {
            IIncrementOrDecrementOperation step => step.Target,
            ICompoundAssignmentOperation assignment => assignment.Target,
            ISimpleAssignmentOperation { Target: ILocalReferenceOperation or IFieldReferenceOperation } assignment
                when assignment.Parent is not IObjectOrCollectionInitializerOperation
                    && !Ancestors(assignment).Any(outer => outer is IConditionalOperation) => assignment.Target,
            IInvocationOperation
            {
                TargetMethod: { Name: "Increment" or "Decrement" or "Add", ContainingType.Name: nameof(Interlocked) }
            } call => call.Arguments[0].Value,
            IInvocationOperation { Instance: { } receiver, TargetMethod: var method }
                when Mutators.Contains(method.Name)
                    && method.ContainingNamespace.ToDisplayString()
                        is "System.Collections.Generic"
                            or "System.Collections.Concurrent"
                            or "System.Text"
                    && (method.Name == "AddOrUpdate" || !method.ContainingType.Name.EndsWith("Dictionary", StringComparison.Ordinal)) =>
                receiver,
            _ => null,
        };

    private static bool IsCaptured(IOperation target, IAnonymousFunctionOperation lambda) =>
        target switch
        {
            ILocalReferenceOperation variable => IsOutside(variable.Local, lambda),
            IParameterReferenceOperation parameter => IsOutside(parameter.Parameter, lambda),
            IInstanceReferenceOperation instance => instance.ReferenceKind == InstanceReferenceKind.ContainingTypeInstance,
            IArrayElementReferenceOperation item => IsCaptured(item.ArrayReference, lambda),
            IMemberReferenceOperation { Member.ContainingType.Name: "ThreadLocal" or "WorkerLocal" } => false,
            IMemberReferenceOperation { Instance: { } owner } => IsCaptured(owner, lambda),
            IFieldReferenceOperation { Field: var field } => !field
                .GetAttributes()
                .Any(mark => mark.AttributeClass?.Name == nameof(ThreadStaticAttribute)),
            _ => false,
        };

    private static bool IsOutside(ISymbol variable, IAnonymousFunctionOperation lambda)
    {
        ISymbol? owner = variable.ContainingSymbol;
        while (owner != null && !SymbolEqualityComparer.Default.Equals(owner, lambda.Symbol))
        {
            owner = owner.ContainingSymbol;
        }

        return owner == null;
    }

    private static bool IsProcessHash(IOperation operation) =>
        operation is IInvocationOperation { TargetMethod: var method } call
        && (
            method.ContainingType.ToDisplayString() == "System.HashCode"
                ? method.Name is "Combine" or "ToHashCode"
                : method.Name == nameof(GetHashCode)
                    && call.Instance?.Type is { SpecialType: SpecialType.System_String } or { IsTupleType: true }
        );
}
