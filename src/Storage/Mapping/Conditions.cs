using System.Linq.Expressions;

namespace DryadNet.Storage.Mapping;

/// <summary>Judges a scan's conditions from what is known of a set of rows. An answer of false is certain, and true is not.</summary>
internal static class Conditions
{
    public static bool MayHold(ScanCondition[] conditions, Func<FieldComparison, bool> mayHold) =>
        conditions.All(condition => MayHold(condition, mayHold));

    /// <summary>For a field that has this value, as its member's type, in every row.</summary>
    public static bool MayHoldFor(FieldComparison comparison, object? value)
    {
        if (value is null || comparison.Value is null)
        {
            bool equal = value == comparison.Value;
            return comparison.Operator == ExpressionType.Equal ? equal : comparison.Operator == ExpressionType.NotEqual && !equal;
        }

        // A type of the user's may define its operators otherwise than its CompareTo.
        Type type = value.GetType();
        if (
            type != comparison.Value.GetType()
            || value is not IComparable comparable
            || IsNaN(value)
            || IsNaN(comparison.Value)
            || !(type.IsEnum || type.Assembly == typeof(int).Assembly)
        )
        {
            return true;
        }

        int order = value is string text ? string.CompareOrdinal(text, (string)comparison.Value) : comparable.CompareTo(comparison.Value);
        return MayHoldBetween(comparison.Operator, order, order);
    }

    /// <summary>For values that are not null, given how their lower and upper bounds compare with the condition's value.</summary>
    public static bool MayHoldBetween(ExpressionType comparison, int lower, int upper) =>
        comparison switch
        {
            ExpressionType.Equal => lower <= 0 && upper >= 0,
            ExpressionType.NotEqual => lower != 0 || upper != 0,
            ExpressionType.LessThan => lower < 0,
            ExpressionType.LessThanOrEqual => lower <= 0,
            ExpressionType.GreaterThan => upper > 0,
            ExpressionType.GreaterThanOrEqual => upper >= 0,
            _ => true,
        };

    public static bool IsNaN(object? value) => value is double.NaN or float.NaN || (value is Half half && Half.IsNaN(half));

    private static bool MayHold(ScanCondition condition, Func<FieldComparison, bool> mayHold) =>
        condition switch
        {
            FieldComparison comparison => mayHold(comparison),
            AllOf all => MayHold(all.Left, mayHold) && MayHold(all.Right, mayHold),
            AnyOf any => MayHold(any.Left, mayHold) || MayHold(any.Right, mayHold),
            OneOf set => MayHoldForSome(set, 0, set.Values.Length - 1, mayHold),
            _ => true,
        };

    /// <summary>Bisects the values, and leaves out each half whose range no row is in.</summary>
    private static bool MayHoldForSome(OneOf set, int first, int last, Func<FieldComparison, bool> mayHold) =>
        first == last
            ? mayHold(new FieldComparison(set.Field, ExpressionType.Equal, set.Values.GetValue(first)))
            : MayHold(OneOf.Between(set.Field, set.Values.GetValue(first)!, set.Values.GetValue(last)!), mayHold)
                && (
                    MayHoldForSome(set, first, (first + last) / 2, mayHold) || MayHoldForSome(set, ((first + last) / 2) + 1, last, mayHold)
                );
}
