namespace DryadNet.Storage.Sql;

/// <summary>What differs between databases in a <see cref="SqlMerge"/>. These spellings are those that PostgreSQL and SQLite share.</summary>
internal partial class SqlDialect
{
    public virtual bool CanUpsert => false;

    /// <summary>Whether <see cref="Comparable"/> orders the column's values as C# orders the member's. A string is left to its collation.</summary>
    public virtual bool KeepsOrder(SqlField field) =>
        field.Member.Type == typeof(string) || (field.Stored != typeof(string) && field.Target?.Type != typeof(string));

    /// <summary>An expression by which the field's values are compared.</summary>
    public virtual string Comparable(SqlField field, string column) => column;

    public virtual string KeysMatch(SqlField key, string row, string element) => $"{Comparable(key, row)} = {Comparable(key, element)}";

    /// <summary>Waits until no other upsert is changing the table, since two could both find a key missing and insert it.</summary>
    public virtual void BeginUpsert(SqlDatabase database, SqlField[] fields) { }

    /// <summary>What to select the staged rows from, so that their keys are compared as the table's are.</summary>
    public virtual string WithTheTablesCollations(SqlDatabase database, string staged, SqlField[] fields) => staged;

    /// <summary>Makes a temporary table without ending the transaction. It is searched by its keys and by its column "place".</summary>
    public virtual void CreateChanges(SqlDatabase database, string changes, string query, SqlField[] fields) =>
        database.Execute($"CREATE TEMPORARY TABLE {changes} AS {query}");

    public virtual string DropChanges(string changes) => $"DROP TABLE {changes}";

    /// <summary>The tables come with their aliases.</summary>
    public virtual string UpdateJoined(string table, string other, (string Alias, string Column, string Value)[] set, string where) =>
        $"UPDATE {table} SET {string.Join(", ", set.Select(each => $"{each.Column} = {each.Value}"))} FROM {other} WHERE {where}";

    /// <summary>In the condition, the table is t and the changes are c.</summary>
    public virtual string DeleteJoined(string table, string changes, string where) =>
        $"DELETE FROM {table} AS t WHERE EXISTS (SELECT 1 FROM {changes} AS c WHERE {where})";
}
