using System.Data.Common;
using DryadNet.Storage.Mapping;

namespace DryadNet.Storage.Sql;

/// <summary>A column of a table, as the provider describes it.</summary>
internal sealed record SqlColumn(string Name, Type Type, string TypeName);

/// <summary>What differs between databases. This base is standard SQL, for any provider that is not known.</summary>
internal class SqlDialect(DbProviderFactory provider)
{
    private readonly DbCommandBuilder? _quoter = provider.CanCreateCommandBuilder ? provider.CreateCommandBuilder() : null;

    public virtual int CommandTimeoutSeconds => 0;

    public static SqlDialect For(DbProviderFactory provider) =>
        provider.GetType().Namespace switch
        {
            "Npgsql" => new PostgresDialect(provider),
            "Microsoft.Data.Sqlite" => new SqliteDialect(provider),
            _ => new SqlDialect(provider),
        };

    public virtual string Quote(string name) => _quoter?.QuoteIdentifier(name) ?? QuoteAsStandard(name);

    /// <summary>The user's table, or another one in its schema.</summary>
    public virtual string QuoteTable(string name, string? sibling = null) =>
        name.Split('.', 2) is [var schema, var table] ? $"{Quote(schema)}.{Quote(sibling ?? table)}" : Quote(sibling ?? name);

    /// <summary>
    /// The parameter to compare a column with, or null unless the database then keeps every row that C# would. Text and Guids are
    /// only ever tested for equality, which a collation can widen but not narrow.
    /// </summary>
    public virtual object? Comparand(SqlColumn column, object value) =>
        Types.IsInteger(column.Type) && value is sbyte or byte or short or ushort or int or uint or long
            ? Convert.ToInt64(value, null)
            : null;

    /// <summary>The type of a new column for values of a type that <see cref="SqlField"/> stores.</summary>
    public virtual string TypeName(Type type) =>
        Type.GetTypeCode(type) switch
        {
            TypeCode.Boolean => "BOOLEAN",
            TypeCode.Int16 => "SMALLINT",
            TypeCode.Int32 => "INTEGER",
            TypeCode.Int64 => "BIGINT",
            TypeCode.Single => "REAL",
            TypeCode.Double => "DOUBLE PRECISION",
            TypeCode.Decimal => "DECIMAL(38,18)",
            TypeCode.DateTime => "TIMESTAMP",
            TypeCode.String => "TEXT",
            _ when type == typeof(DateTimeOffset) => "TIMESTAMP WITH TIME ZONE",
            _ when type == typeof(DateOnly) => "DATE",
            _ when type == typeof(TimeOnly) => "TIME",
            _ when type == typeof(TimeSpan) => "INTERVAL",
            _ when type == typeof(Guid) => "UUID",
            _ => "BLOB",
        };

    /// <summary>The statement that makes a staging table: a column "attempt", then c0, c1 and so on for the fields.</summary>
    public virtual string CreateStaging(string staging, SqlField[] fields, string? existingTable) =>
        $"CREATE TABLE {staging} (attempt BIGINT, {string.Join(", ", fields.Select((field, i) => $"c{i} {TypeName(field.Stored)}"))})";

    /// <summary>A file that holds the staging table in place of the database, or null.</summary>
    public virtual string? StagingFile(DbConnection connection, string stagingName) => null;

    /// <summary>Adds rows of values, in which null is DBNull, to a staging table.</summary>
    public virtual void Load(SqlDatabase database, string staging, List<object> values, int width)
    {
        using DbTransaction transaction = database.Connection.BeginTransaction();
        using DbCommand insert = database.Command(
            $"INSERT INTO {staging} VALUES ({string.Join(", ", Enumerable.Range(0, width).Select(i => $"@p{i}"))})",
            values[..width],
            transaction
        );
        DbParameter[] parameters = [.. insert.Parameters.Cast<DbParameter>()];
        for (int row = 0; row < values.Count; row += width)
        {
            for (int i = 0; i < width; i++)
            {
                parameters[i].Value = ToParameter(values[row + i]);
            }

            insert.ExecuteNonQuery();
        }

        transaction.Commit();
    }

    protected static string QuoteAsStandard(string name) => $"\"{name.Replace("\"", "\"\"", StringComparison.Ordinal)}\"";

    /// <summary>Whether a database can hold the text, so that it can be a parameter.</summary>
    protected static bool IsStorable(string text) => !text.Contains('\0') && !text.AsSpan().ContainsAnyInRange('\uD800', '\uDFFF');

    protected virtual object ToParameter(object value) => value;
}
