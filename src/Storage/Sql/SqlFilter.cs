using System.Diagnostics;
using System.Linq.Expressions;
using DryadNet.Storage.Mapping;

namespace DryadNet.Storage.Sql;

/// <summary>A WHERE clause that keeps at least the rows that the conditions keep in C#. Every value is a parameter.</summary>
internal sealed class SqlFilter(SqlDialect dialect, SqlColumn?[] columns, Member[] members)
{
    // Databases limit the depth of an expression and the number of parameters.
    private const int MostComparisons = 200;

    private readonly List<string> _clauses = [];
    private int _comparisons;

    public List<object> Parameters { get; } = [];

    public void Add(IEnumerable<ScanCondition> conditions)
    {
        foreach (ScanCondition condition in conditions)
        {
            if (Translate(condition) is { } clause)
            {
                _clauses.Add(clause);
            }
        }
    }

    /// <summary>
    /// Keeps the rows for which the bound before this range is the last that they reach, and nulls in the first range. Each row then is
    /// in one range, even if the database compares with parameters otherwise than it sorted the bounds.
    /// </summary>
    public void AddRange(string column, object[] bounds, int range)
    {
        string name = dialect.Quote(column);
        IEnumerable<string> above = range > 0 ? [$"{name} >= {Parameter(bounds[range - 1])}"] : [];
        string within = string.Join(" AND ", above.Concat(bounds[range..].Select(bound => $"{name} < {Parameter(bound)}")));
        _clauses.Add(range == 0 ? $"({name} IS NULL OR {within})" : within);
    }

    /// <summary>The clause with a space before it, or nothing.</summary>
    public string Where(params string[] more) =>
        _clauses.Count + more.Length == 0 ? "" : " WHERE " + string.Join(" AND ", _clauses.Concat(more));

    private string Parameter(object value)
    {
        Parameters.Add(value);
        return $"@p{Parameters.Count - 1}";
    }

    private string? Translate(ScanCondition condition)
    {
        switch (condition)
        {
            case FieldComparison comparison when columns[comparison.Field] is { } column && _comparisons++ < MostComparisons:
                return Translate(comparison, column);
            case OneOf set:
                return Translate(set.AsComparisons(MostComparisons - _comparisons));
            case AllOf all:
                (string? left, string? right) = (Translate(all.Left), Translate(all.Right));
                return left is null || right is null ? left ?? right : $"({left} AND {right})";
            case AnyOf any:
                int used = Parameters.Count;
                if (Translate(any.Left) is { } first && Translate(any.Right) is { } second)
                {
                    return $"({first} OR {second})";
                }

                Parameters.RemoveRange(used, Parameters.Count - used);
                return null;
            default:
                return null;
        }
    }

    private string? Translate(FieldComparison comparison, SqlColumn column)
    {
        string name = dialect.Quote(column.Name);
        if (comparison.Value is null)
        {
            // Text such as NA is null for a member that is not text.
            return comparison.Operator switch
            {
                ExpressionType.Equal when members[comparison.Field].Type == typeof(string) => $"{name} IS NULL",
                ExpressionType.Equal when dialect.Texts(column) is { } texts => $"({name} IS NULL OR {texts})",
                ExpressionType.Equal when column.Type != typeof(string) => $"{name} IS NULL",
                ExpressionType.NotEqual => $"{name} IS NOT NULL",
                _ => null,
            };
        }

        object sought =
            comparison.Value is Enum number && Types.IsInteger(column.Type)
                ? Convert.ChangeType(number, number.GetTypeCode(), null)
                : comparison.Value;
        if (dialect.Comparand(column, sought) is not { } value || (value is string or Guid && comparison.Operator != ExpressionType.Equal))
        {
            return null;
        }

        string parameter = Parameter(value);
        (string least, string most) = dialect.Tolerance(value, parameter) is { } tolerance
            ? ($"{parameter} - {tolerance}", $"{parameter} + {tolerance}")
            : (parameter, parameter);
        string clause = comparison.Operator switch
        {
            ExpressionType.Equal => least == most ? $"{name} = {parameter}" : $"{name} BETWEEN {least} AND {most}",
            ExpressionType.NotEqual => $"{name} <> {parameter} OR {name} IS NULL",
            ExpressionType.LessThan => $"{name} < {parameter}",
            ExpressionType.LessThanOrEqual => $"{name} <= {most}",
            ExpressionType.GreaterThan => $"{name} > {parameter}",
            ExpressionType.GreaterThanOrEqual => $"{name} >= {least}",
            _ => throw new UnreachableException($"{comparison.Operator} is no comparison."),
        };
        return dialect.OtherKinds(column) is { } others ? $"({clause} OR {others})" : $"({clause})";
    }
}
