using System.Linq.Expressions;

namespace DryadNet.Storage;

/// <summary>What a query needs of a source.</summary>
/// <param name="Fields">Indexes of the shape's parameters. Column i of a batch is field <c>Fields[i]</c>.</param>
/// <param name="Conditions">What every wanted row satisfies. The query tests them again, so a source uses those that it can.</param>
internal sealed record ScanRequest(int[] Fields, ScanCondition[] Conditions)
{
    /// <summary>Whether a split must be exactly one whole file.</summary>
    public bool WholeFiles { get; init; }
}

/// <summary>A condition on fields, with C#'s meaning: null equals null, and no ordering holds for null or NaN.</summary>
internal abstract record ScanCondition;

/// <summary>A field against a value of the field's type without Nullable (a string for text, compared ordinally), or null.</summary>
internal sealed record FieldComparison(int Field, ExpressionType Operator, object? Value) : ScanCondition;

internal sealed record AllOf(ScanCondition Left, ScanCondition Right) : ScanCondition;

internal sealed record AnyOf(ScanCondition Left, ScanCondition Right) : ScanCondition;
