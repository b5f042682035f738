using DryadNet.Storage.Mapping;

namespace DryadNet.Storage.Sql;

/// <summary>Matches members with the columns of a database that may have cut their names short.</summary>
internal static class SqlNames
{
    /// <summary>For each member, its column or null, by the rules of <see cref="ColumnNames.Bind"/>.</summary>
    public static SqlColumn?[] Bind(RecordMap map, SqlColumn[] columns, SqlDatabase database) =>
        Array.ConvertAll(
            ColumnNames.Bind(map, Uncut([.. map.Members.Select(member => member.Column)], columns, database), $"The table {database.Name}"),
            place => place < 0 ? null : columns[place]
        );

    /// <summary>The columns' names, with the wanted name in place of one that is what the database left of it.</summary>
    public static string[] Uncut(string[] wanted, SqlColumn[] columns, SqlDatabase database) =>
        Array.ConvertAll(
            columns,
            column =>
                Array.FindAll(wanted, name => database.Dialect.IsCutFrom(column.Name, name)) switch
                {
                    [] => column.Name,
                    [string only] => only,
                    var several => throw Alike(several, database),
                }
        );

    /// <summary>Throws if a new table could not tell these columns apart.</summary>
    public static void RequireDistinct(string[] names, SqlDatabase database)
    {
        if (names.GroupBy(database.Dialect.Cut).FirstOrDefault(alike => alike.Distinct().Count() > 1) is { } several)
        {
            throw Alike([.. several], database);
        }
    }

    private static DryadException Alike(string[] names, SqlDatabase database) =>
        new(
            $"The database of the table {database.Name} cuts long names short, and so cannot tell {ColumnNames.List(names)} apart. "
                + "Give the members shorter names with [Column(\"name\")]."
        );
}
