using System.Data.Common;
using System.Globalization;
using System.Reflection;
using System.Text;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Sql;

/// <summary>PostgreSQL through Npgsql, which the user's program brings. Rows are loaded with COPY.</summary>
internal sealed class PostgresDialect(DbProviderFactory provider) : SqlDialect(provider)
{
    private const int MostNameBytes = 63;

    public override bool CanUpsert => true;

    public override string Quote(string name) => QuoteAsStandard(name);

    public override string WithoutCredentials(string connectionString) =>
        ConnectionStrings.Only(
            connectionString,
            key =>
                key
                    is "HOST"
                        or "SERVER"
                        or "PORT"
                        or "DATABASE"
                        or "DB"
                        or "SEARCH PATH"
                        or "SEARCHPATH"
                        or "TIMEZONE"
                        or "SSL MODE"
                        or "SSLMODE"
        );

    public override string Cut(string name)
    {
        System.Text.Unicode.Utf8.FromUtf16(name, stackalloc byte[MostNameBytes], out int kept, out _);
        return name[..kept];
    }

    public override bool IsCutFrom(string column, string name) =>
        Cut(name) == column
        || (
            Encoding.UTF8.GetByteCount(column) == MostNameBytes
            && ColumnNames.Simplify(column) is { Length: > 0 } start
            && ColumnNames.Simplify(name).StartsWith(start, StringComparison.Ordinal)
        );

    // Npgsql reads a numeric as a decimal, which has only 28 digits and no NaN.
    public override string Selection(SqlColumn column) => IsNumeric(column) ? $"CAST({Quote(column.Name)} AS text)" : Quote(column.Name);

    public override string? Tolerance(object value, string parameter) => value is decimal ? $"(abs({parameter}) * 1e-27 + 1e-28)" : null;

    public override long? EnterSnapshot(SqlDatabase database, JobEnvironment job) => PostgresHold.EnterSnapshot(database, job);

    // DbTransaction.Commit has the connection string's time limit, and cannot be cancelled.
    public override void Commit(SqlDatabase database, DbTransaction transaction) => database.Execute("COMMIT");

    public override object? Comparand(SqlColumn column, object value) =>
        (value, column.TypeName) switch
        {
            (string text, "text") when IsStorable(text) => text,
            (string text, var type) when IsStorable(text) && type.StartsWith("character varying", StringComparison.Ordinal) => text,
            (bool, "boolean") or (Guid, "uuid") or (double and not double.NaN, "double precision") or (float and not float.NaN, "real") =>
                value,
            (decimal, _) when IsNumeric(column) => value,

            // The least and greatest values stand for infinities, and the server has no unit below the microsecond.
            (DateOnly { Year: > 1 and < 9999 }, "date") => value,
            (DateTime { Year: > 1 and < 9999, Nanosecond: 0 } time, _) when IsTimestamp(column) => DateTime.SpecifyKind(
                time,
                HasZone(column) ? DateTimeKind.Utc : DateTimeKind.Unspecified
            ),
            (DateTimeOffset { Year: > 1 and < 9999, Nanosecond: 0 } time, _) when IsTimestamp(column) && HasZone(column) =>
                time.UtcDateTime,
            _ => column.TypeName is "smallint" or "integer" or "bigint" ? base.Comparand(column, value) : null,
        };

    public override string TypeName(Type type) =>
        type == typeof(decimal) ? "NUMERIC"
        : type == typeof(byte[]) ? "BYTEA"
        : base.TypeName(type);

    // With the table's own types, the server parses the text for an enum or jsonb column, and refuses a bad value before the commit.
    public override void CreateStaging(SqlDatabase database, string staging, SqlField[] fields, bool targetExists)
    {
        PostgresStaging.Create(database, staging, StagingDefinition(fields, targetExists ? database.Table : null));
        PostgresStaging.RemoveAbandoned(database, staging);
    }

    public override void HoldStaging(SqlDatabase database, string name, JobEnvironment job) => PostgresHold.Lock(database, name, job);

    public override void PrepareOutcome(SqlDatabase database, string outcome) { }

    public override string RecordOutcome(string outcome, int committed) => PostgresStaging.Record(outcome, committed);

    public override string DropOutcome(string outcome) => $"DROP VIEW IF EXISTS {outcome}";

    // An advisory lock, so that the table's other writers go on.
    public override void BeginUpsert(SqlDatabase database, SqlField[] fields) =>
        database.Execute(
            "SELECT pg_advisory_xact_lock(@p0 + CAST(CAST(CAST(@p1 AS regclass) AS oid) AS bigint))",
            [SqlDatabase.LockKey("upsert") >> 1, database.Table]
        );

    // Without statistics the server would take the table to be tiny, and might scan the user's for each of its rows.
    public override void CreateChanges(SqlDatabase database, string changes, string query, SqlField[] fields)
    {
        base.CreateChanges(database, changes, query, fields);
        database.Execute($"CREATE INDEX ON {changes} (place); ANALYZE {changes}");
    }

    public override void Load(SqlDatabase database, string staging, List<object> values, int width)
    {
        MethodInfo begin = database.Connection.GetType().GetMethod("BeginTextImport", [typeof(string)])!;
        using var copy = (StreamWriter)
            begin.Invoke(database.Connection, BindingFlags.DoNotWrapExceptions, null, [$"COPY {staging} FROM STDIN"], null)!;
        copy.BaseStream.ReadTimeout = copy.BaseStream.WriteTimeout = Timeout.Infinite;
        for (int i = 0; i < values.Count; i++)
        {
            copy.Write(Spell(values[i]));
            copy.Write((i + 1) % width == 0 ? '\n' : '\t');
        }
    }

    private static bool IsNumeric(SqlColumn column) =>
        column.TypeName.StartsWith("numeric", StringComparison.Ordinal) && column.Type == typeof(decimal);

    private static bool IsTimestamp(SqlColumn column) =>
        column.TypeName.StartsWith("timestamp", StringComparison.Ordinal) && column.Type == typeof(DateTime);

    private static bool HasZone(SqlColumn column) => column.TypeName.Contains("with time zone", StringComparison.Ordinal);

    private static string? Spell(object value) =>
        value switch
        {
            DBNull => @"\N",
            string text => text.AsSpan().ContainsAny("\\\t\n\r") ? Escape(text) : text,
            bool flag => flag ? "1" : "0",
            byte[] bytes => @"\\x" + Convert.ToHexString(bytes),
            DateOnly date => date.ToString("O", CultureInfo.InvariantCulture),
            TimeOnly time => time.ToString("HH:mm:ss.FFFFFF", CultureInfo.InvariantCulture),
            TimeSpan span => string.Create(CultureInfo.InvariantCulture, $"{span.Ticks / TimeSpan.TicksPerMicrosecond} microseconds"),

            // A column without a zone ignores it, and one with a zone must not take the session's.
            DateTime time => time.ToString(
                time.Kind == DateTimeKind.Local ? "yyyy-MM-dd HH:mm:ss.FFFFFFzzz" : "yyyy-MM-dd HH:mm:ss.FFFFFF'Z'",
                CultureInfo.InvariantCulture
            ),
            DateTimeOffset time => Spell(time.UtcDateTime),
            _ => Convert.ToString(value, CultureInfo.InvariantCulture),
        };

    private static string Escape(string text) =>
        new StringBuilder(text).Replace(@"\", @"\\").Replace("\t", @"\t").Replace("\n", @"\n").Replace("\r", @"\r").ToString();
}
