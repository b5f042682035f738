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

/// <summary>A field equals one of some values, which are of the kind that a <see cref="FieldComparison"/> has, ascending and never null.</summary>
internal sealed record OneOf(int Field, Array Values) : ScanCondition
{
    public static AllOf Between(int field, object least, object greatest) =>
        new(
            new FieldComparison(field, ExpressionType.GreaterThanOrEqual, least),
            new FieldComparison(field, ExpressionType.LessThanOrEqual, greatest)
        );

    /// <summary>An equality for each value, or if there are too many, their range.</summary>
    public ScanCondition AsComparisons(int most) =>
        Values.Length > most
            ? Between(Field, Values.GetValue(0)!, Values.GetValue(Values.Length - 1)!)
            : Values
                .Cast<object>()
                .Select(ScanCondition (value) => new FieldComparison(Field, ExpressionType.Equal, value))
                .Aggregate((left, right) => new AnyOf(left, right));
}
