using System.Data.Common;
using System.Text.RegularExpressions;
using DryadNet.Vertex;

namespace DryadNet.Storage.Sql;

/// <summary>
/// A transaction that a process keeps open until its part in a job ends, for a snapshot or a lock that has to last as long. It touches
/// no table.
/// </summary>
internal sealed partial class PostgresHold : IDisposable
{
    private const string BeginSnapshot = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY";

    private readonly SqlDatabase _database;
    private string? _snapshot;
    private long _identity;

    private PostgresHold(SqlDatabase like, Action<PostgresHold> begin)
    {
        _database = like.Another("Pooling=False;Multiplexing=False");
        try
        {
            begin(this);
            _database.Execute(
                "SELECT set_config(name, '0', true) FROM pg_settings "
                    + "WHERE name IN ('idle_in_transaction_session_timeout', 'transaction_timeout')"
            );
        }
        catch
        {
            Dispose();
            throw;
        }
    }

    /// <summary>Shows that a staging table is in use: its advisory lock cannot be taken exclusively.</summary>
    public static void Lock(SqlDatabase database, string staging, JobEnvironment job) =>
        job.Share(
            $"lock {staging}",
            () =>
                new PostgresHold(
                    database,
                    hold =>
                    {
                        hold._database.Begin();
                        hold._database.Execute("SELECT pg_advisory_xact_lock_shared(@p0)", [SqlDatabase.LockKey(staging)]);
                    }
                )
        );

    /// <summary>
    /// Starts a transaction that sees the table as the whole job does, and returns what identifies that view. Every process exports
    /// the snapshot again and advertises it in its application_name, so that it outlives the worker that took it. Null if the server
    /// exports none.
    /// </summary>
    public static long? EnterSnapshot(SqlDatabase database, JobEnvironment job)
    {
        object table = database.Values("SELECT current_database() || ' ' || CAST(CAST(@p0 AS regclass) AS oid)", [database.Table])[0];
        string label = FormattableString.Invariant($"dryad {SqlDatabase.LockKey($"{job.JobId} {table}"):x16} ");
        PostgresHold hold = job.Share($"{label}{database.Name}", () => new PostgresHold(database, hold => hold.Export(label)));
        return hold._snapshot is null ? null
            : TryImport(database, hold._snapshot) ? hold._identity
            : throw SqlDialect.SnapshotEnded();
    }

    public void Dispose() => _database.Dispose();

    private static bool TryImport(SqlDatabase database, string snapshot)
    {
        try
        {
            database.Begin();
            database.Execute($"{BeginSnapshot}; SET TRANSACTION SNAPSHOT '{snapshot}'");
            return true;
        }
        catch (DbException e) when (!e.IsTransient || e.SqlState == "55000")
        {
            // Its holder has ended.
            database.Rollback();
            return false;
        }
    }

    [GeneratedRegex(@"^[0-9A-F-]+\z")]
    private static partial Regex SnapshotId();

    private void Export(string label)
    {
        try
        {
            IEnumerable<string> advertised = _database
                .Values(
                    "SELECT application_name FROM pg_stat_activity WHERE usename = session_user AND application_name LIKE @p0",
                    [label + "%"]
                )
                .Select(name => ((string)name)[label.Length..]);
            if (!advertised.Any(id => SnapshotId().IsMatch(id) && TryImport(_database, id)))
            {
                _database.Begin();
                _database.Execute(BeginSnapshot);
            }

            _identity = SqlDatabase.LockKey((string)_database.Values("SELECT CAST(txid_current_snapshot() AS text)")[0]);
            _snapshot = (string)_database.Values("SELECT pg_export_snapshot()")[0];
            _database.Execute("SELECT set_config('application_name', @p0, true)", [label + _snapshot]);
        }
        catch (DbException e) when (e.SqlState is "42883" or "42501" or "0A000")
        {
            // The function is missing, forbidden or not supported, as on servers that only speak PostgreSQL's protocol.
            _database.Rollback();
        }
    }
}
