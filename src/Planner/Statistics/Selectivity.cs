using DryadNet.Storage;

namespace DryadNet.Planner.Statistics;

/// <summary>The share of rows that pass a condition or find a partner, taking values to be evenly spread and columns independent.</summary>
internal static class Selectivity
{
    private const double OfEquality = 0.05;
    private const double OfComparison = 1.0 / 3;
    private const double OfAnythingElse = 0.1;

    /// <summary>The rows that pass a condition.</summary>
    public static Estimate Filter(Estimate rows, Expression condition)
    {
        foreach (Expression part in Equalities.Conjuncts(KnownValues.Decide(condition)))
        {
            Expression test = Predicates.IsPassingOnFailure(part) ? ((TryExpression)part).Body : part;
            rows = Apply(rows, test) with { Passed = rows.Passed.Add(CodeOf(rows, test)) };
        }

        return rows;
    }

    /// <summary>The share of all pairs of rows whose keys are equal.</summary>
    public static double OfKeys(IEnumerable<(ColumnEstimate Left, ColumnEstimate Right)> keys)
    {
        double share = 1;

        // The parts of a composite key are not independent: together they have no more values than the smaller table has rows.
        foreach (var parts in keys.GroupBy(key => (key.Left.BaseRows, key.Right.BaseRows), key => Domain(key.Left, key.Right)))
        {
            double rows = Math.Min(parts.Key.Item1, parts.Key.Item2);
            share /= Math.Max(parts.Max(), Math.Min(rows, parts.Aggregate((product, next) => product * next)));
        }

        return share;
    }

    /// <summary>The share of one side's rows whose key is among those of so many rows of the other side.</summary>
    public static double OfMembership(ColumnEstimate key, ColumnEstimate otherKey, double otherRows) =>
        Math.Min(1, otherKey.DistinctIn(otherRows) / Domain(key, otherKey));

    /// <summary>How many values two keys are drawn from. Without statistics, the smaller table's key is taken to be its primary key.</summary>
    private static double Domain(ColumnEstimate left, ColumnEstimate right) =>
        left.Values.Distinct is null && right.Values.Distinct is null
            ? Math.Min(left.Domain, right.Domain)
            : Math.Max(1, Math.Max(left.Values.Distinct ?? 0, right.Values.Distinct ?? 0));

    private static TreeKey CodeOf(Estimate rows, Expression test) =>
        new(test.Replace(node => node is Column column ? rows[column].Origin : null));

    private static Estimate Apply(Estimate rows, Expression test)
    {
        System.Runtime.CompilerServices.RuntimeHelpers.EnsureSufficientExecutionStack();
        List<Column> columns = test.FreeColumns();
        double Share(Expression part) => Apply(rows with { Rows = 1 }, part).Rows;
        Estimate Keep(double share) => rows with { Rows = rows.Rows * share };
        return test switch
        {
            _ when rows.Passed.Contains(CodeOf(rows, test)) => rows,
            BinaryExpression { NodeType: ExpressionType.Equal, Left: Column a, Right: Column b }
                when rows.Paired.Contains((rows[a].Origin, rows[b].Origin)) || rows.Paired.Contains((rows[b].Origin, rows[a].Origin)) =>
                rows,
            ConstantExpression { Value: bool holds } => Keep(holds ? 1 : 0),
            BinaryExpression { NodeType: ExpressionType.AndAlso } both => Apply(Apply(rows, both.Left), both.Right),
            _ when columns is [var only] && ScanConditions.Of(test, columns) is [var list] && Listing(list) is var (_, values) => Among(
                rows,
                only,
                values
            ),
            BinaryExpression { NodeType: ExpressionType.OrElse } either => Keep(1 - ((1 - Share(either.Left)) * (1 - Share(either.Right)))),
            UnaryExpression { NodeType: ExpressionType.Not } not => Keep(1 - Share(not.Operand)),
            _ when ScanConditions.Of(test, columns) is [var condition] => Apply(rows, condition, columns),
            MemberExpression { Expression: Column text, Member.Name: nameof(Utf8Text.IsNull) } => Keep(
                rows[text].Values.NullShare ?? OfEquality
            ),
            BinaryExpression { NodeType: ExpressionType.Equal } => Keep(OfEquality),
            BinaryExpression { NodeType: ExpressionType.NotEqual } => Keep(1 - OfEquality),
            MethodCallExpression => Keep(OfAnythingElse),
            _ => Keep(OfComparison),
        };
    }

    private static Estimate Apply(Estimate rows, ScanCondition condition, List<Column> columns)
    {
        double Share(ScanCondition part) => Apply(rows with { Rows = 1 }, part, columns).Rows;
        Estimate Keep(double share) => rows with { Rows = rows.Rows * Math.Clamp(share, 0, 1) };
        return condition switch
        {
            _ when Listing(condition) is var (field, values) => Among(rows, columns[field], values),
            AllOf both => Apply(Apply(rows, both.Left, columns), both.Right, columns),
            AnyOf either => Keep(Share(either.Left) + Share(either.Right)),
            FieldComparison { Operator: ExpressionType.NotEqual } test => Keep(1 - Share(test with { Operator = ExpressionType.Equal })),
            FieldComparison { Value: null } test => Keep(rows[columns[test.Field]].Values.NullShare ?? OfEquality),
            FieldComparison test => Narrow(rows, columns[test.Field], test) ?? Keep(OfComparison),
            _ => Keep(OfAnythingElse),
        };
    }

    /// <summary>The field and the number of values, if a condition lists those that a field may have.</summary>
    private static (int Field, int Values)? Listing(ScanCondition condition) =>
        condition switch
        {
            FieldComparison { Operator: ExpressionType.Equal, Value: not null } test => (test.Field, 1),
            OneOf set => (set.Field, set.Values.Length),
            AnyOf either when (Listing(either.Left), Listing(either.Right)) is ({ } left, { } right) && left.Field == right.Field => (
                left.Field,
                left.Values + right.Values
            ),
            _ => null,
        };

    private static Estimate Among(Estimate rows, Column column, int values)
    {
        ColumnEstimate known = rows[column];
        double before = known.Listed ?? known.Values.Distinct ?? 1 / OfEquality;
        return rows.With(column, known with { Listed = Math.Clamp(values, 1, before), Values = known.Values with { NullShare = 0 } }) with
        {
            Rows = rows.Rows * Math.Min(1, values / before) * (1 - (known.Values.NullShare ?? 0)),
        };
    }

    /// <summary>Cuts a column's range, so that a lower and an upper limit together keep what lies between them.</summary>
    private static Estimate? Narrow(Estimate rows, Column column, FieldComparison test)
    {
        ColumnEstimate known = rows[column];
        if (known.Values.Bounds is not var (least, greatest) || FieldStatistics.AsNumber(test.Value) is not double limit)
        {
            return null;
        }

        double step = FieldStatistics.IsDiscrete(column.Type) ? 1 : Math.Max((greatest - least) / known.Domain, double.Epsilon);
        (double low, double high) = test.Operator switch
        {
            ExpressionType.LessThan => (least, Math.Min(greatest, limit - step)),
            ExpressionType.LessThanOrEqual => (least, Math.Min(greatest, limit)),
            ExpressionType.GreaterThan => (Math.Max(least, limit + step), greatest),
            _ => (Math.Max(least, limit), greatest),
        };

        // Bounds from a sample are too narrow, so a range beyond them is taken to hold one value and not none.
        high = Math.Max(high, low);
        double share = (high - low + step) / (greatest - least + step) * (1 - (known.Values.NullShare ?? 0));
        return rows.With(column, known with { Values = known.Values with { Bounds = (low, high), NullShare = 0 } }) with
        {
            Rows = rows.Rows * (double.IsFinite(share) ? share : OfComparison),
        };
    }
}
