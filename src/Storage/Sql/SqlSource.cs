using System.Data.Common;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Sql;

/// <summary>The rows of a table: a split for each database, or several by ranges of the partition column.</summary>
internal sealed record SqlSource<T>(SqlTable Table) : DataSource
{
    private const int MostRanges = 64;
    private const int AssumedValueBytes = 16;

    private static RecordMap Map => RecordMap.Of(typeof(T));

    public override SourceSchema Schema()
    {
        RecordMap.RequireScalars(typeof(T), Map.Members, "A SQL table");
        return new SourceSchema(Map.Shape());
    }

    public override IReadOnlyList<Split> List(ScanRequest request, VertexContext context)
    {
        var splits = new List<SqlSplit>();
        string[] names = [];
        for (int index = 0; index < Table.ConnectionStrings.Length; index++)
        {
            splits.AddRange(
                SqlDatabase.Guard(
                    "read",
                    Table,
                    index,
                    () =>
                    {
                        using var database = new SqlDatabase(Table, index, context.Cancellation);
                        SqlColumn[] columns = database.Columns(database.Table);
                        names = Array.ConvertAll(columns, column => column.Name);
                        return SplitsOf(database, index, columns, names, request, context);
                    }
                )
            );
        }

        return Map.Members.Where((_, member) => splits.All(split => split.Columns[member] is null)).FirstOrDefault() is { } missing
            ? throw ColumnNames.NoColumn(missing, names, $"The table '{Table.Name}'")
            : splits;
    }

    public override SplitReader Open(Split split, ScanRequest request, VertexContext context) =>
        new SqlReader(Table, (SqlSplit)split, Map, request, context);

    public override string ToString() => $"ReadSql({Table.Name})";

    /// <summary>Values of the column that cut the wanted rows into about equal ranges.</summary>
    private static object[] Bounds(SqlDatabase database, string column, SqlFilter filter, long step)
    {
        string name = database.Dialect.Quote(column);
        using DbCommand command = database.Command(
            $"SELECT v FROM (SELECT {name} AS v, ROW_NUMBER() OVER (ORDER BY {name}) AS n "
                + $"FROM {database.Table}{filter.Where($"{name} IS NOT NULL")}) numbered "
                + $"WHERE n > 1 AND (n - 1) % @p{filter.Parameters.Count} = 0 ORDER BY n",
            [.. filter.Parameters, step]
        );
        using DbDataReader reader = command.ExecuteReader();
        var bounds = new List<object>();
        while (bounds.Count < MostRanges - 1 && reader.Read())
        {
            bounds.Add(reader.GetValue(0));
        }

        return [.. bounds.Distinct()];
    }

    private List<SqlSplit> SplitsOf(
        SqlDatabase database,
        int index,
        SqlColumn[] all,
        string[] names,
        ScanRequest request,
        VertexContext context
    )
    {
        SqlColumn?[] columns = Array.ConvertAll(
            ColumnNames.Bind(Map, names, $"The table {database.Name}"),
            place => place < 0 ? null : all[place]
        );
        string? cutBy =
            Table.PartitionColumn is not { } wanted ? null
            : ColumnNames.Find([wanted], names) is [>= 0 and int place] ? names[place]
            : throw new DryadException(
                $"The table {database.Name} has no column '{wanted}' to be its PartitionColumn; "
                    + $"its columns are {ColumnNames.List(names)}."
            );
        var filter = new SqlFilter(database.Dialect, columns);
        filter.Add(request.Conditions);
        long rows = database.Count(database.Table + filter.Where(), filter.Parameters);
        long bytes = rows * AssumedValueBytes * Math.Max(request.Fields.Length, 1);
        long ranges = Math.Min((bytes / FileSource.SplitBytes(bytes * Table.ConnectionStrings.Length, context)) + 1, MostRanges);
        object[] bounds = cutBy is not null && ranges > 1 ? Bounds(database, cutBy, filter, (rows + ranges - 1) / ranges) : [];
        int count = bounds.Length + 1;
        return
        [
            .. Enumerable.Range(0, count).Select(range => new SqlSplit(bytes / count, rows / count, index, columns, cutBy, bounds, range)),
        ];
    }
}

/// <summary>One range of one database. Columns has an entry for each member, which is null if the table lacks it.</summary>
internal sealed record SqlSplit(long Bytes, long Rows, int Database, SqlColumn?[] Columns, string? CutBy, object[] Bounds, int Range)
    : Split(Bytes)
{
    public override string ToString() =>
        FormattableString.Invariant($"database {Database + 1}{(CutBy is null ? "" : $", range {Range + 1} of {CutBy}")}");
}
