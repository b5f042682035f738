namespace DryadNet.Planner.Translation;

internal sealed partial class Translator
{
    /// <summary>Values of <see cref="long"/> that ascend with a sort key and are equal when it is, or null if its type has none.</summary>
    private static Expression[]? AsPositions(SortKey key)
    {
        Type? plain = Nullable.GetUnderlyingType(key.Column.Type);
        Type type = plain ?? key.Column.Type;
        Expression value = plain is null ? key.Column : Expression.Coalesce(key.Column, Expression.Default(plain));
        Expression? number = Type.GetTypeCode(type) switch
        {
            _ when key.Comparer is not null => null,
            >= TypeCode.Char and <= TypeCode.Int64 => Expression.Convert(value, typeof(long)),
            TypeCode.Single or TypeCode.Double => Trees.Call(typeof(SortPrefix), nameof(SortPrefix.Signed), null, value.As(typeof(double))),
            _ when type == typeof(DateTime) || type == typeof(TimeSpan) || type == typeof(TimeOnly) => value.Member(nameof(DateTime.Ticks)),
            _ when type == typeof(DateTimeOffset) => value.Member(nameof(DateTimeOffset.UtcTicks)),
            _ when type == typeof(DateOnly) => Expression.Convert(value.Member(nameof(DateOnly.DayNumber)), typeof(long)),
            _ => null,
        };
        Expression[]? ascending =
            number is null ? null
            : plain is null ? [number]
            : [Expression.Condition(key.Column.IsNotNull(), Expression.Constant(1L), Expression.Constant(0L)), number];
        return key.Descending && ascending is not null ? [.. ascending.Select(Expression.OnesComplement)] : ascending;
    }

    /// <summary>
    /// The input of a grouping that follows a sort, with the sort's keys as positions in place of the sort. Null if the sort has to stay, or
    /// if it starts with the grouping's key and so lets the groups stream.
    /// <code>
    /// query:   sales.OrderByDescending(s => s.Time).DistinctBy(s => s.Shop)
    /// before:  sort all rows by [Time descending], aggregate by [Shop], sort the groups by their first positions
    /// after:   aggregate by [Shop], keeping the row with the least [~Time, position], sort the groups by those
    /// </code>
    /// </summary>
    private Relation? WithoutSort(OperatorCall call, Relation sorted)
    {
        if (!usesIntrinsics || call.Name is not ("GroupBy" or "DistinctBy") || sorted.Sort is not var (unsorted, keys))
        {
            return null;
        }

        Expression[]?[] leading = Array.ConvertAll(keys, AsPositions);
        if (leading.Contains(null) || call.Lambda!.Parameters[0].Type != unsorted.Shape.Type)
        {
            return null;
        }

        Relation probe = unsorted.Fork(call.Origin),
            rows = unsorted.Fork(call.Origin);
        if (KeyBinder.Equality(probe, ElementKey(call, probe), call.Comparer).Columns.Any(key => key.Column == keys[0].Column))
        {
            return null;
        }

        IReadOnlyList<Column> ties = rows.Place();
        rows.Order = new RowOrder(sorted.Order.Promise)
        {
            Positions = [.. leading.SelectMany(values => values!).Select(value => rows.ColumnOf(value, name: "rank")), .. ties],
            Displacement = Displacement.Keys,
        };
        return rows;
    }
}
