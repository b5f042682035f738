using System.Data.Common;

namespace DryadNet.Storage.Sql;

/// <summary>
/// Staging in PostgreSQL. The table is unlogged, so that no replica gets it, and only its owner has rights to it. The outcome of the
/// commit is a view, which survives a crash as an unlogged row would not, and is not published as a logged row would be.
/// </summary>
internal static class PostgresStaging
{
    private const string Comment = "Staging of a DryadNet job";

    // A job whose workers all died may yet go on, and must then know whether it has committed.
    private static readonly TimeSpan OutcomeLife = TimeSpan.FromDays(1);

    /// <param name="database">Where.</param>
    /// <param name="staging">The table, quoted.</param>
    /// <param name="definition">What follows its name in CREATE TABLE.</param>
    public static void Create(SqlDatabase database, string staging, string definition)
    {
        database.Begin();
        database.Execute($"CREATE UNLOGGED TABLE {staging} {definition}; COMMENT ON TABLE {staging} IS '{Comment}'");
        List<object> granted = database.Values(
            "SELECT DISTINCT CASE WHEN grantee = 0 THEN 'PUBLIC' ELSE quote_ident(pg_get_userbyid(grantee)) END "
                + "FROM pg_class, aclexplode(relacl) WHERE oid = CAST(@p0 AS regclass) AND grantee <> relowner",
            [staging]
        );
        if (granted.Count > 0)
        {
            database.Execute($"REVOKE ALL ON {staging} FROM {string.Join(", ", granted)}");
        }

        database.Commit();
    }

    public static string Record(string outcome, int committed) =>
        FormattableString.Invariant(
            $"CREATE VIEW {outcome} AS SELECT {committed} AS committed, {DateTimeOffset.UtcNow.ToUnixTimeSeconds()} AS at; "
        ) + $"COMMENT ON VIEW {outcome} IS '{Comment}'";

    /// <summary>Drops what this role's dead jobs left in the schema of a staging table.</summary>
    public static void RemoveAbandoned(SqlDatabase database, string staging)
    {
        List<object> names = database.Values(
            "SELECT CAST(relname AS text) FROM pg_class "
                + "WHERE relnamespace = (SELECT relnamespace FROM pg_class WHERE oid = CAST(@p0 AS regclass)) "
                + "AND relname LIKE 'dryad%' AND pg_get_userbyid(relowner) = current_user AND obj_description(oid, 'pg_class') = @p1",
            [staging, Comment]
        );
        foreach (string name in names.Cast<string>())
        {
            try
            {
                database.Begin();
                database.Execute("SET LOCAL lock_timeout = '1s'");
                if (!name.EndsWith(SqlStaging.OutcomeSuffix, StringComparison.Ordinal))
                {
                    DropIf("SELECT pg_try_advisory_xact_lock(@p0)", SqlDatabase.LockKey(name), $"TABLE {database.Sibling(name)}");
                }
                else
                {
                    long oldest = (DateTimeOffset.UtcNow - OutcomeLife).ToUnixTimeSeconds();
                    DropIf($"SELECT at < @p0 FROM {database.Sibling(name)}", oldest, $"VIEW {database.Sibling(name)}");
                }

                database.Commit();
            }
            catch (DbException e) when (e.SqlState is not null)
            {
                // Somebody else has removed it, or is using it.
                database.Rollback();
            }
        }

        void DropIf(string query, long parameter, string relation)
        {
            if (database.Values(query, [parameter]) is [true])
            {
                database.Execute($"DROP {relation}");
            }
        }
    }
}
