using System.Globalization;

namespace DryadNet.Storage.Sql;

/// <summary>MySQL's own spellings of what a <see cref="SqlMerge"/> does.</summary>
internal sealed partial class MySqlDialect
{
    // The server sorts by the start of a long value alone, and would then not see that two keys are equal.
    private const int MostKeyLength = 2000;
    private const int SortedBytes = 8 * MostKeyLength;

    // An index holds 3,072 bytes, and a character may take four.
    private const int IndexedCharacters = 600;
    private const int MostIndexedColumns = 16;

    public override bool CanUpsert => true;

    public override bool KeepsOrder(SqlField field) =>
        base.KeepsOrder(field) && (field.Stored != typeof(TimeSpan) || BaseType(field.Target?.TypeName ?? TypeName(field)) == "time");

    // The lock ends with the connection, which is in no pool.
    public override void BeginUpsert(SqlDatabase database, SqlField[] fields)
    {
        database.Execute($"SET SESSION max_sort_length = {SortedBytes}, sort_buffer_size = {1024 * SortedBytes}");
        string name = FormattableString.Invariant($"dryad {SqlDatabase.LockKey($"{database.Connection.Database} {database.Table}"):x16}");
        if (Convert.ToString(database.Values($"SELECT GET_LOCK(@p0, {SecondsInADay})", [name])[0], CultureInfo.InvariantCulture) != "1")
        {
            throw new TimeoutException("The wait for another upsert into it was broken off.");
        }
    }

    // CREATE INDEX would commit the transaction.
    public override void CreateChanges(SqlDatabase database, string changes, string query, SqlField[] fields)
    {
        (int Index, SqlField Field)[] indexed = [.. fields.Index().Where(each => each.Item.IsKey).Take(MostIndexedColumns)];
        int prefix = IndexedCharacters / indexed.Length;
        IEnumerable<string> keys = indexed.Select(key =>
            LengthOf(key.Field.Target!) > prefix ? $"c{key.Index}({prefix})" : $"c{key.Index}"
        );
        database.Execute($"CREATE TEMPORARY TABLE {changes} (INDEX ({string.Join(", ", keys)}), INDEX (place)) {query}");
    }

    public override string DropChanges(string changes) => $"DROP TEMPORARY TABLE {changes}";

    public override string UpdateJoined(string table, string other, (string Alias, string Column, string Value)[] set, string where) =>
        $"UPDATE {table}, {other} SET {string.Join(", ", set.Select(each => $"{each.Alias}.{each.Column} = {each.Value}"))} WHERE {where}";

    public override string DeleteJoined(string table, string changes, string where) =>
        $"DELETE t FROM {table} AS t, {changes} AS c WHERE {where}";

    /// <summary>How many characters or bytes a column holds, or 0 for a type that has no length.</summary>
    private static int LengthOf(SqlColumn column) =>
        BaseType(column) switch
        {
            "varchar" or "char" or "varbinary" or "binary" => int.Parse(column.TypeName.Split('(', ')')[1], CultureInfo.InvariantCulture),
            var type when type.EndsWith("text", StringComparison.Ordinal) || type.EndsWith("blob", StringComparison.Ordinal) =>
                int.MaxValue,
            _ => 0,
        };

    private static DryadException LongKey(SqlField key) =>
        new(
            $"An element's key {key.Member} is longer than {MostKeyLength}, which is the limit on MySQL and MariaDB. Use a hash of it as the key."
        );
}
