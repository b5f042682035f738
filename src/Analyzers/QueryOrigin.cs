using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp.Syntax;
using Microsoft.CodeAnalysis.Operations;

namespace DryadNet.Analyzers;

/// <summary>Follows a query back through its operators and local variables, to tell DryadNet's queries from other providers'.</summary>
internal static class QueryOrigin
{
    // In code that does not compile, a variable can be its own initializer.
    private const int MaxSteps = 1000;

    /// <summary>
    /// False for what is no query, or visibly another provider's. A query from elsewhere, such as a parameter, may be DryadNet's.
    /// </summary>
    public static bool MayBeDryad(IOperation query, CancellationToken cancellationToken)
    {
        for (int step = 0; step < MaxSteps; step++)
        {
            while (query is IConversionOperation { IsImplicit: true } conversion)
            {
                query = conversion.Operand;
            }

            if (query.Type is not { } type || !IsQuery(type))
            {
                return false;
            }

            if (type.TypeKind == TypeKind.Class)
            {
                return type.ContainingNamespace.ToDisplayString() == "DryadNet";
            }

            IOperation? source = query switch
            {
                IInvocationOperation { TargetMethod.IsExtensionMethod: true } call
                    when call.TargetMethod.Name == "AsQueryable" || IsQuery(call.TargetMethod.Parameters[0].Type) => call.Arguments[
                    0
                ].Value,
                ITranslatedQueryOperation translated => translated.Operation,
                ILocalReferenceOperation local => Initializer(local, cancellationToken),
                _ => null,
            };
            if (source is null)
            {
                break;
            }

            query = source;
        }

        return true;
    }

    private static bool IsQuery(ITypeSymbol type) =>
        type is ITypeParameterSymbol parameter
            ? parameter.ConstraintTypes.Any(IsQuery)
            : type.AllInterfaces.Any(face => face.Name == nameof(IQueryable));

    private static IOperation? Initializer(ILocalReferenceOperation reference, CancellationToken cancellationToken) =>
        reference.Local.DeclaringSyntaxReferences.FirstOrDefault()?.GetSyntax(cancellationToken)
            is VariableDeclaratorSyntax { Initializer.Value: { } value }
        && reference.SemanticModel!.GetOperation(value, cancellationToken) is { ConstantValue.HasValue: false } initial
            ? initial
            : null;
}
