using System.Data.Common;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Sql;

/// <summary>A column of a table, as the provider describes it.</summary>
internal sealed record SqlColumn(string Name, Type Type, string TypeName);

/// <summary>What differs between databases. This base is standard SQL, for any provider that is not known.</summary>
internal partial class SqlDialect(DbProviderFactory provider)
{
    private readonly DbCommandBuilder? _quoter = provider.CanCreateCommandBuilder ? provider.CreateCommandBuilder() : null;

    public virtual int CommandTimeoutSeconds => 0;

    /// <summary>What overrides the user's connection string, if anything.</summary>
    public virtual string? Settings => null;

    public static SqlDialect For(DbProviderFactory provider) =>
        provider.GetType().Namespace switch
        {
            "Npgsql" => new PostgresDialect(provider),
            "Microsoft.Data.Sqlite" => new SqliteDialect(provider),
            "MySqlConnector" or "MySql.Data.MySqlClient" => new MySqlDialect(provider),
            _ => new SqlDialect(provider),
        };

    /// <summary>Whether a database is a file that the connection string names, and has no server.</summary>
    protected virtual bool IsEmbedded => provider.GetType().Namespace is "System.Data.SQLite" or "DuckDB.NET.Data";

    public static IOException SnapshotEnded() =>
        new(
            "The snapshot that its ranges share has ended, so rows could be missed or doubled. Run the job again. If the connection "
                + "string leads to several servers, name one, or remove PartitionColumn."
        );

    /// <summary>Called on the client: a connection string that means the same in any working directory.</summary>
    public string Resolve(string connectionString) => IsEmbedded ? ConnectionStrings.WithAbsoluteFile(connectionString) : connectionString;

    public bool IsInMemory(string connectionString) => IsEmbedded && ConnectionStrings.IsInMemory(connectionString);

    /// <summary>What may be kept of a connection string. Any setting of an unknown provider may be a secret.</summary>
    public virtual string WithoutCredentials(string connectionString) => "";

    /// <summary>Sets up a new connection, which this instance serves from then on.</summary>
    public virtual void Opened(SqlDatabase database) { }

    /// <summary>Called on the connection that commits, before its transaction begins.</summary>
    public virtual void BeforeChangingTheTable(SqlDatabase database) { }

    /// <summary>Adds to the provider's description of a table's columns what it leaves out.</summary>
    public virtual SqlColumn[] WithDeclaredTypes(SqlDatabase database, string table, SqlColumn[] columns) => columns;

    /// <summary>What the database keeps of a name.</summary>
    public virtual string Cut(string name) => name;

    /// <summary>Whether a column's name is what the database left of a longer spelling of this name.</summary>
    public virtual bool IsCutFrom(string column, string name) => false;

    /// <summary>What to select in order to read a column.</summary>
    public virtual string Selection(SqlColumn column) => Quote(column.Name);

    /// <summary>A condition for the column's values that are stored as another type than it declares, or null if there are none.</summary>
    public virtual string? OtherKinds(SqlColumn column) => null;

    /// <summary>A condition for the column's values that are text, or null if it declares whether they are.</summary>
    public virtual string? Texts(SqlColumn column) => null;

    /// <summary>How far from a parameter a value may lie that is read as equal to it, or null if reading does not round.</summary>
    public virtual string? Tolerance(object value, string parameter) => null;

    /// <summary>
    /// Makes a connection see the table as all others of the job do, and returns what identifies that view: 0 where there is no such
    /// thing, and null if the table should then be read in one query.
    /// </summary>
    public virtual long? EnterSnapshot(SqlDatabase database, JobEnvironment job) => 0;

    public virtual void Commit(SqlDatabase database, DbTransaction transaction) => transaction.Commit();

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

    /// <summary>The columns of the table to be written, or null if there is none.</summary>
    public virtual SqlColumn[]? TargetColumns(SqlDatabase database, string table) => database.TryColumns(database.Table);

    /// <summary>The type of a new column.</summary>
    public virtual string TypeName(SqlField field) => field.Member.ColumnType ?? TypeName(field.Stored);

    /// <summary>
    /// Gives what to load for a stored value, and throws for one that the field's column would silently change. Null if all go as they are.
    /// </summary>
    public virtual Func<object, object>? ConverterFor(SqlField field) => null;

    /// <summary>Tells other jobs that a staging table is in use, for as long as this process takes part in the job.</summary>
    public virtual void HoldStaging(SqlDatabase database, string name, JobEnvironment job) { }

    /// <summary>Makes a staging table: its <see cref="SqlStaging.Counters"/>, then c0, c1 and so on with the types of the fields' columns.</summary>
    public virtual void CreateStaging(SqlDatabase database, string staging, SqlField[] fields, bool targetExists)
    {
        try
        {
            database.Execute($"CREATE TABLE {staging} {StagingDefinition(fields, targetExists ? database.Table : null)}");
        }
        catch (DbException standard) when (targetExists && !standard.IsTransient)
        {
            try
            {
                // SQL Server's spelling.
                database.Execute($"SELECT {StagingColumns(fields)} INTO {staging} FROM {database.Table} WHERE 1 = 0");
            }
            catch (DbException other)
            {
                throw new InvalidOperationException($"{standard.Message} With SELECT INTO: {other.Message}", other);
            }
        }
    }

    /// <summary>Makes what <see cref="RecordOutcome"/> needs. Some databases cannot do so inside a transaction.</summary>
    public virtual void PrepareOutcome(SqlDatabase database, string outcome) =>
        database.Ensure(outcome, () => database.Execute($"CREATE TABLE {outcome} (done INTEGER PRIMARY KEY, committed INTEGER)"));

    /// <summary>A statement that succeeds only once, after which the outcome has one row with a column "committed".</summary>
    public virtual string RecordOutcome(string outcome, int committed) => $"INSERT INTO {outcome} VALUES (1, {committed})";

    public virtual string DropOutcome(string outcome) => $"DROP TABLE IF EXISTS {outcome}";

    /// <summary>A file that holds the staging table in place of the database, or null.</summary>
    public virtual string? StagingFile(DbConnection connection, string stagingName) => null;

    /// <summary>Adds rows of values, in which null is DBNull, to a staging table.</summary>
    public virtual void Load(SqlDatabase database, string staging, List<object> values, int width)
    {
        database.Begin();
        using DbCommand insert = database.Command(
            $"INSERT INTO {staging} VALUES ({string.Join(", ", Enumerable.Range(0, width).Select(i => $"@p{i}"))})",
            values[..width]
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

        database.Commit();
    }

    protected static string QuoteAsStandard(string name) => $"\"{name.Replace("\"", "\"\"", StringComparison.Ordinal)}\"";

    /// <summary>Whether a database can hold the text, so that it can be a parameter.</summary>
    protected static bool IsStorable(string text) => !text.Contains('\0') && !text.AsSpan().ContainsAnyInRange('\uD800', '\uDFFF');

    protected virtual object ToParameter(object value) => value;

    /// <summary>What follows a staging table's name in CREATE TABLE. Its types are those of the table to be written, if that exists.</summary>
    protected string StagingDefinition(SqlField[] fields, string? existing) =>
        existing is not null
            ? $"AS SELECT {StagingColumns(fields)} FROM {existing} WHERE 1 = 0"
            : Declared(fields, field => SqlField.WithoutConstraints(TypeName(field)));

    /// <summary>The same with types that are given.</summary>
    protected static string Declared(SqlField[] fields, Func<SqlField, string> typeOf) =>
        $"({Listed(fields, counter => $"{counter} BIGINT", (field, name) => $"{name} {typeOf(field)}")})";

    private static string Listed(SqlField[] fields, Func<string, string> counter, Func<SqlField, string, string> field) =>
        string.Join(", ", SqlStaging.Counters(fields).Select(counter).Concat(fields.Select((each, i) => field(each, $"c{i}"))));

    // Databases spell a cast to 64 bits differently, but all give this number room for that many.
    private string StagingColumns(SqlField[] fields) =>
        Listed(fields, counter => $"{long.MaxValue} AS {counter}", (field, name) => $"{Quote(field.Column)} AS {name}");
}
