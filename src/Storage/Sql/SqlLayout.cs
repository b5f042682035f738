using DryadNet.Outputs;
using DryadNet.Storage.Mapping;

namespace DryadNet.Storage.Sql;

/// <summary>What a sink writes, as plain data: the type of its elements, and for an upsert the parts that their members play.</summary>
internal sealed record SqlLayout(Type Element, SqlUpsert? Upsert)
{
    /// <summary>Called on the client. It throws <see cref="DryadPlanException"/> for what cannot be written.</summary>
    public static SqlLayout Of(Type rows, SqlUpsert? upsert, SqlAddress table)
    {
        Type element = upsert?.Flags is null ? rows : rows.GenericTypeArguments[0];
        SqlField.Validate(element);
        if (upsert is null)
        {
            return new SqlLayout(element, null);
        }

        if (!table.Dialect.CanUpsert)
        {
            throw new DryadPlanException(
                $"UpsertSql works with PostgreSQL, SQLite, MySQL and MariaDB, and not with {table.Provider.GetType().Name}. "
                    + "Use WriteSql into a new table, and merge that with a statement of your own."
            );
        }

        Member[] members = RecordMap.Readable(element);
        string[] keys = Array.ConvertAll(upsert.Keys, NameOf);
        return new SqlLayout(element, upsert with { Keys = keys, NewerBy = upsert.NewerBy is null ? null : NameOf(upsert.NewerBy) });

        string NameOf(string given) => UpsertMembers.Find(members, given, table.Name).Name;
    }

    /// <summary>The fields for a table that has these columns, or for a new one.</summary>
    public SqlField[] Fields(SqlColumn[]? columns, SqlDatabase database)
    {
        Member[] members = Array.FindAll(RecordMap.Readable(Element), member => columns is null || !OnlyMarksDeletions(member, columns));
        SqlField[] fields = Array.ConvertAll(
            SqlField.Of(Element, members, columns, database),
            field => field with { IsKey = IsKey(field.Member), IsVersion = field.Member.Name == Upsert?.NewerBy }
        );
        return Array.Find(fields, field => field.IsVersion && !database.Dialect.KeepsOrder(field)) is { } version
            ? throw new DryadException(
                $"NewerBy names {version.Member}, but the table {database.Name} holds that as text, which has another order. "
                    + "Use a column of numbers, dates or times."
            )
            : fields;
    }

    private bool IsKey(Member member) => Upsert?.Keys.Contains(member.Name) == true;

    private bool OnlyMarksDeletions(Member member, SqlColumn[] columns) =>
        Upsert?.Flags?.Contains(member.Name) == true
        && !IsKey(member)
        && member.Name != Upsert.NewerBy
        && ColumnNames.Find([member.Column], Array.ConvertAll(columns, column => column.Name)) is [ColumnNames.Missing];
}
