using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Sql;

/// <summary>The rows of a table: a split for each database, or several by ranges of the partition column.</summary>
internal sealed record SqlSource<T>(SqlAddress Table) : DataSource, IHoldsCredentials
{
    private const int MostRanges = 64;
    private const int AssumedValueBytes = 16;

    /// <summary>Called on the client.</summary>
    public SqlSource(SqlTable table)
        : this(new SqlAddress(table)) { }

    private static RecordMap Map => RecordMap.Of(typeof(T));

    public override bool HasOrder => false;

    public override SourceSchema Schema()
    {
        RecordMap.RequireScalars(typeof(T), Map.Members, "A SQL table");
        return new SourceSchema(Map.Shape());
    }

    public override IReadOnlyList<Split> List(ScanRequest request, VertexContext context) =>
        [
            .. Enumerable
                .Range(0, Table.Databases)
                .SelectMany(index => SqlDatabase.Guard("read", Table, index, () => SplitsOf(index, request, context))),
        ];

    public override SplitReader Open(Split split, ScanRequest request, VertexContext context) =>
        new SqlReader(Table, (SqlSplit)split, Map, request, context);

    public object WithoutCredentials(Func<string, string> variableFor) => new SqlSource<T>(Table.WithoutCredentials(variableFor));

    public override string ToString() => $"ReadSql({Table.Name})";

    /// <summary>Values of the column that cut the wanted rows into about equal ranges.</summary>
    private static object[] Bounds(SqlDatabase database, string column, SqlFilter filter, long step)
    {
        string name = database.Dialect.Quote(column);
        List<object> bounds = database.Values(
            $"SELECT v FROM (SELECT {name} AS v, ROW_NUMBER() OVER (ORDER BY {name}) AS n "
                + $"FROM {database.Table}{filter.Where($"{name} IS NOT NULL")}) numbered "
                + $"WHERE n > 1 AND (n - 1) % @p{filter.Parameters.Count} = 0 ORDER BY n",
            [.. filter.Parameters, step],
            MostRanges - 1
        );
        return [.. bounds.Distinct()];
    }

    private string? CutBy(SqlDatabase database, SqlColumn[] all) =>
        Table.PartitionColumn is not { } wanted ? null
        : ColumnNames.Find([wanted], SqlNames.Uncut([wanted], all, database)) is [>= 0 and int place] ? all[place].Name
        : throw new DryadException(
            $"The table {database.Name} has no column '{wanted}' to be its PartitionColumn; "
                + $"its columns are {ColumnNames.List(Array.ConvertAll(all, column => column.Name))}."
        );

    private List<SqlSplit> SplitsOf(int index, ScanRequest request, VertexContext context)
    {
        Table.RequireReachable(index, context.Job);
        using var database = new SqlDatabase(Table, index, context.Cancellation);
        SqlColumn[] all = database.Columns(database.Table);
        SqlColumn?[] columns = SqlNames.Bind(Map, all, database);
        string? cutBy = CutBy(database, all);
        long? snapshot = cutBy is null ? null : database.Dialect.EnterSnapshot(database, context.Job);
        var filter = new SqlFilter(database.Dialect, columns, Map.Members);
        filter.Add(request.Conditions);
        long rows = database.Count(database.Table + filter.Where(), filter.Parameters);
        long bytes = rows * AssumedValueBytes * Math.Max(request.Fields.Length, 1);
        long ranges = Math.Min((bytes / FileSource.SplitBytes(bytes * Table.Databases, context)) + 1, MostRanges);
        object[] bounds = snapshot is not null && ranges > 1 ? Bounds(database, cutBy!, filter, (rows + ranges - 1) / ranges) : [];
        int count = bounds.Length + 1;
        return
        [
            .. Enumerable
                .Range(0, count)
                .Select(range => new SqlSplit(bytes / count, rows / count, index, columns, cutBy, bounds, range) { Snapshot = snapshot }),
        ];
    }
}

/// <summary>One range of one database. Columns has an entry for each member, which is null if the table lacks it.</summary>
internal sealed record SqlSplit(long Bytes, long Rows, int Database, SqlColumn?[] Columns, string? CutBy, object[] Bounds, int Range)
    : Split(Bytes)
{
    /// <summary>What identifies the view of the table in which the ranges were cut.</summary>
    public long? Snapshot { get; init; }

    public override string ToString() =>
        FormattableString.Invariant($"database {Database + 1}{(CutBy is null ? "" : $", range {Range + 1} of {CutBy}")}");
}
