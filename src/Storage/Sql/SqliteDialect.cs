using System.Data.Common;
using System.Globalization;

namespace DryadNet.Storage.Sql;

/// <summary>SQLite through Microsoft.Data.Sqlite, where a column's declared type only gives it an affinity.</summary>
internal sealed class SqliteDialect(DbProviderFactory provider) : SqlDialect(provider)
{
    /// <summary>Here it limits only the wait for another connection's lock.</summary>
    public override int CommandTimeoutSeconds => 120;

    public override string Quote(string name) => QuoteAsStandard(name);

    public override string QuoteTable(string name, string? sibling = null) => Quote(sibling ?? name);

    // Decimals and dates are text here, in spellings that do not sort or match as their values do.
    public override object? Comparand(SqlColumn column, object value) =>
        Declares(column, "INT")
            ? value is sbyte or byte or short or ushort or int or uint or long
                ? Convert.ToInt64(value, null)
                : null
            : Declares(column, "CHAR", "CLOB", "TEXT")
                ? value is string text && IsStorable(text)
                    ? text
                    : null
                : Declares(column, "REAL", "FLOA", "DOUB") && value is double and not double.NaN
                    ? value
                    : null;

    public override string TypeName(Type type) =>
        Type.GetTypeCode(type) switch
        {
            TypeCode.Boolean or TypeCode.Int16 or TypeCode.Int32 or TypeCode.Int64 => "INTEGER",
            TypeCode.Single or TypeCode.Double => "REAL",
            _ => type == typeof(byte[]) ? "BLOB" : "TEXT",
        };

    // A reader locks the whole file against writers, and a job often reads the database that it writes to.
    public override string? StagingFile(DbConnection connection, string stagingName) =>
        Path.IsPathRooted(connection.DataSource) ? $"{connection.DataSource}-{stagingName}" : null;

    protected override object ToParameter(object value) =>
        value switch
        {
            decimal number => number.ToString(CultureInfo.InvariantCulture),
            DateTime time => time.ToString("yyyy-MM-dd HH:mm:ss.FFFFFFFK", CultureInfo.InvariantCulture),
            TimeSpan span => span.ToString("c", CultureInfo.InvariantCulture),
            _ => value,
        };

    private static bool Declares(SqlColumn column, params string[] words) =>
        words.Any(word => column.TypeName.Contains(word, StringComparison.OrdinalIgnoreCase));
}
