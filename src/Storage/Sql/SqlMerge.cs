using System.Data.Common;
using System.Globalization;

namespace DryadNet.Storage.Sql;

/// <summary>
/// Applies the staged elements of an upsert to one database, in its open transaction. The database compares the keys, so they mean what
/// they do to its own constraints. The statements are joins and not INSERT ON CONFLICT, so the table needs no unique index, and a row is
/// inserted only if no other database of the table has its key. In them, t is the table and c the element that counts for a key.
/// </summary>
internal sealed class SqlMerge(SqlDatabase database, SqlField[] fields, string changes)
{
    private const int PlacesInOneStatement = 5000;

    private SqlDialect Dialect => database.Dialect;

    private IEnumerable<(int Index, SqlField Field)> Keys => fields.Index().Where(each => each.Item.IsKey);

    private string SameKeys =>
        string.Join(" AND ", Keys.Select(key => Dialect.KeysMatch(key.Field, InTable(key.Field), $"c.c{key.Index}")));

    /// <summary>The condition under which an element changes a row. Null is below every version.</summary>
    private string Changes =>
        Array.FindIndex(fields, each => each.IsVersion) is >= 0 and int index && fields[index] is var version
            ? $"{SameKeys} AND ({InTable(version)} IS NULL "
                + $"OR {Dialect.Comparable(version, $"c.c{index}")} >= {Dialect.Comparable(version, InTable(version))})"
            : SameKeys;

    /// <summary>Keeps one element for each key in a temporary table, and notes which of them have a row here.</summary>
    /// <param name="staged">The staging table with the condition for the winners' rows.</param>
    public void Choose(string staged)
    {
        string columns = string.Join(", ", fields.Select((_, i) => $"c{i}"));
        string[] keys = [.. Keys.Select(key => Dialect.Comparable(key.Field, $"c{key.Index}"))];
        string newest = string.Concat(
            fields.Select((field, i) => field.IsVersion ? $"c{i} IS NULL, {Dialect.Comparable(field, $"c{i}")} DESC, " : "")
        );
        Dialect.BeginUpsert(database, fields);
        Dialect.CreateChanges(
            database,
            changes,
            $"SELECT place, home, deletes, 0 AS has_row, {columns} FROM (SELECT place, home, deletes, {columns}, "
                + $"ROW_NUMBER() OVER (PARTITION BY {string.Join(", ", keys)} ORDER BY {newest}place DESC) AS n "
                + $"FROM {Dialect.WithTheTablesCollations(database, staged, fields)}) AS ranked WHERE n = 1",
            fields
        );
        database.Execute(Dialect.UpdateJoined($"{changes} AS c", $"{database.Table} AS t", [("c", "has_row", "1")], SameKeys));
    }

    /// <summary>Keeps the other databases of the table from inserting the keys that this one has.</summary>
    public void TellOthers(IReadOnlyList<SqlMerge> all)
    {
        foreach ((int home, SqlMerge other) in all.Index().Where(each => each.Item != this))
        {
            using DbCommand command = database.Command($"SELECT place FROM {changes} WHERE has_row = 1 AND home = {home}");
            using DbDataReader reader = command.ExecuteReader();
            IEnumerable<string> places = reader.Cast<DbDataRecord>().Select(row => Convert.ToString(row[0], CultureInfo.InvariantCulture)!);
            foreach (string[] some in places.Chunk(PlacesInOneStatement))
            {
                other.NoteRowsElsewhere(some);
            }
        }
    }

    /// <param name="index">This database's place among those of the table.</param>
    public void Apply(int index)
    {
        // Deleting first frees the values that other unique indexes hold.
        if (database.Values($"SELECT 1 FROM {changes} WHERE deletes = 1 LIMIT 1").Count > 0)
        {
            database.Execute(Dialect.DeleteJoined(database.Table, changes, $"c.deletes = 1 AND {Changes}"));
        }

        (string, string, string)[] assignments =
        [
            .. fields.Index().Where(each => !each.Item.IsKey).Select(each => ("t", Dialect.Quote(each.Item.Column), $"c.c{each.Index}")),
        ];
        if (assignments.Length > 0)
        {
            database.Execute(
                Dialect.UpdateJoined($"{database.Table} AS t", $"{changes} AS c", assignments, $"c.deletes = 0 AND {Changes}")
            );
        }

        database.Execute(
            SqlStaging.Insert(database, fields, $"{changes} WHERE deletes = 0 AND has_row = 0 AND home = {index} ORDER BY place")
        );
    }

    /// <summary>The connection may go back to a pool.</summary>
    public void DropChanges() => database.Execute(Dialect.DropChanges(changes));

    private string InTable(SqlField field) => $"t.{Dialect.Quote(field.Column)}";

    private void NoteRowsElsewhere(string[] places) =>
        database.Execute($"UPDATE {changes} SET has_row = 1 WHERE place IN ({string.Join(", ", places)})");
}
