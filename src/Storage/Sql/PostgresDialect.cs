using System.Data.Common;
using System.Globalization;
using System.Reflection;

namespace DryadNet.Storage.Sql;

/// <summary>PostgreSQL through Npgsql, which the user's program brings. Rows are loaded with COPY.</summary>
internal sealed class PostgresDialect(DbProviderFactory provider) : SqlDialect(provider)
{
    public override string Quote(string name) => QuoteAsStandard(name);

    public override object? Comparand(SqlColumn column, object value) =>
        (value, column.TypeName) switch
        {
            (string text, "text") when IsStorable(text) => text,
            (string text, var type) when IsStorable(text) && type.StartsWith("character varying", StringComparison.Ordinal) => text,
            (bool, "boolean") or (Guid, "uuid") or (double and not double.NaN, "double precision") or (float and not float.NaN, "real") =>
                value,
            (decimal, var type) when type.StartsWith("numeric", StringComparison.Ordinal) => value,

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
    public override string CreateStaging(string staging, SqlField[] fields, string? existingTable) =>
        existingTable is null
            ? base.CreateStaging(staging, fields, null)
            : $"CREATE TABLE {staging} AS SELECT 0::BIGINT AS "
                + $"attempt, {string.Join(", ", fields.Select((field, i) => $"{Quote(field.Column)} AS c{i}"))} "
                + $"FROM {existingTable} WITH NO DATA";

    public override void Load(SqlDatabase database, string staging, List<object> values, int width)
    {
        MethodInfo begin = database.Connection.GetType().GetMethod("BeginTextImport", [typeof(string)])!;
        using var copy = (TextWriter)
            begin.Invoke(database.Connection, BindingFlags.DoNotWrapExceptions, null, [$"COPY {staging} FROM STDIN"], null)!;
        for (int i = 0; i < values.Count; i++)
        {
            copy.Write(Spell(values[i]));
            copy.Write((i + 1) % width == 0 ? '\n' : '\t');
        }
    }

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
        new System.Text.StringBuilder(text).Replace(@"\", @"\\").Replace("\t", @"\t").Replace("\n", @"\n").Replace("\r", @"\r").ToString();
}
