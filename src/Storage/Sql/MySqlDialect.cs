using System.Data.Common;
using System.Globalization;
using System.Text;
using System.Text.RegularExpressions;

namespace DryadNet.Storage.Sql;

/// <summary>MySQL and MariaDB, through MySqlConnector or Oracle's MySql.Data, which the user's program brings.</summary>
internal sealed partial class MySqlDialect(DbProviderFactory provider) : SqlDialect(provider)
{
    private const int ValuesInOneInsert = 10_000;
    private const int SecondsInADay = 86_400;

    // The type of a new column for decimals, which has room for every one.
    private const string AnyDecimal = "DECIMAL(57,28)";

    private readonly bool _isOracles = provider.GetType().Namespace != "MySqlConnector";
    private bool _isMariaDb;

    // A session with our settings and locks must not go on to serve the program. The rest fixes how values are spelled.
    public override string Settings => "Pooling=False" + (_isOracles ? "" : ";NoBackslashEscapes=False;DateTimeKind=Unspecified");

    /// <summary>Strict mode refuses a value that would be cut to fit. The time limits would end a scan that is read slowly, or a commit that waits.</summary>
    public override void Opened(SqlDatabase database)
    {
        _isMariaDb = database.Connection.ServerVersion.Contains("MariaDB", StringComparison.OrdinalIgnoreCase);
        database.Execute(
            "SET SESSION sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION', time_zone = '+00:00', "
                + "default_storage_engine = InnoDB, sql_select_limit = 18446744073709551615, sql_safe_updates = 0, "
                + $"net_write_timeout = {SecondsInADay}, wait_timeout = {SecondsInADay}, innodb_lock_wait_timeout = {SecondsInADay}"
        );
    }

    // Defaults and triggers that take the time get the server's own zone, as in the program's other connections.
    public override void BeforeChangingTheTable(SqlDatabase database) => database.Execute("SET SESSION time_zone = DEFAULT");

    public override void Commit(SqlDatabase database, DbTransaction transaction) => database.Execute("COMMIT");

    public override string WithoutCredentials(string connectionString) =>
        ConnectionStrings.Only(connectionString, key => key is "HOST" or "SERVER" or "PORT" or "DATABASE" or "SSL MODE" or "SSLMODE");

    public override string Quote(string name) => $"`{name.Replace("`", "``", StringComparison.Ordinal)}`";

    // The providers tell neither a column's length, nor TEXT from VARCHAR.
    public override SqlColumn[] WithDeclaredTypes(SqlDatabase database, string table, SqlColumn[] columns)
    {
        using DbCommand command = database.Command($"SHOW COLUMNS FROM {table}");
        using DbDataReader reader = command.ExecuteReader();
        var declared = reader
            .Cast<DbDataRecord>()
            .ToDictionary(row => (string)row[0], row => row[1] as string ?? Encoding.UTF8.GetString((byte[])row[1]));
        return Array.ConvertAll(columns, column => column with { TypeName = declared[column.Name] });
    }

    /// <summary>
    /// Left to themselves, the server sends six digits of a FLOAT, and the providers read TINYINT(1) as bool, CHAR(36) as Guid, and no
    /// DECIMAL with more than 28 digits.
    /// </summary>
    public override string Selection(SqlColumn column) =>
        (BaseType(column), Quote(column.Name)) switch
        {
            ("float", var name) => $"{name} * 1e0",
            ("tinyint", var name) => $"{name} + 0",
            ("decimal", var name) when column.TypeName.Equals(AnyDecimal, StringComparison.OrdinalIgnoreCase) =>
                $"TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM CAST({name} AS CHAR)))",
            ("decimal" or "char", var name) => $"CAST({name} AS CHAR)",
            (_, var name) => name,
        };

    public override string? Tolerance(object value, string parameter) =>
        value is decimal ? $"(ABS({parameter}) * 0.000000000000000000000000001 + 0.0000000000000000000000000001)" : null;

    public override object? Comparand(SqlColumn column, object value) =>
        (value, BaseType(column)) switch
        {
            // Other characters are an error to compare with a column whose character set lacks them.
            (string text, "varchar" or "tinytext" or "text" or "mediumtext" or "longtext") when Ascii.IsValid(text) && IsStorable(text) =>
                text,
            (double number, _) when double.IsFinite(number) && column.TypeName == "double" => number,
            (decimal, "decimal") => value,
            (DateOnly { Year: >= 1000 } date, "date") => date.ToDateTime(default),
            (DateTime { Year: >= 1000, Nanosecond: 0 } time, "datetime") => DateTime.SpecifyKind(time, DateTimeKind.Unspecified),
            (DateTimeOffset { Year: > 1000, Nanosecond: 0 } time, "datetime") => time.UtcDateTime,
            (_, "tinyint" or "smallint" or "mediumint" or "int" or "bigint") => base.Comparand(column, value),
            _ => null,
        };

    // New text is compared exactly, since by default 'a', 'A' and 'a ' would be one key. TIME holds only 34 days.
    public override string TypeName(Type type) =>
        type == typeof(float) ? "FLOAT"
        : type == typeof(decimal) ? AnyDecimal
        : type == typeof(DateTime) || type == typeof(DateTimeOffset) ? "DATETIME(6)"
        : type == typeof(TimeOnly) ? "TIME(6)"
        : type == typeof(TimeSpan) ? "VARCHAR(32)"
        : type == typeof(Guid) ? "CHAR(36)"
        : type == typeof(string) ? ExactText("LONGTEXT")
        : type == typeof(byte[]) ? "LONGBLOB"
        : base.TypeName(type);

    // A primary key needs a length.
    public override string TypeName(SqlField field) =>
        field switch
        {
            { IsKey: true, Member.ColumnType: null } when field.Stored == typeof(string) => ExactText("VARCHAR(255)"),
            { IsKey: true, Member.ColumnType: null } when field.Stored == typeof(byte[]) => "VARBINARY(255)",
            _ => base.TypeName(field),
        };

    public override SqlColumn[]? TargetColumns(SqlDatabase database, string table)
    {
        string[] name = table.Split('.', 2);
        List<object> engines = database.Values(
            "SELECT t.engine FROM information_schema.tables t JOIN information_schema.engines e ON e.engine = t.engine "
                + "WHERE t.table_schema = COALESCE(@p0, DATABASE()) AND t.table_name = @p1 AND e.transactions <> 'YES'",
            [name.Length > 1 ? name[0] : DBNull.Value, name[^1]]
        );
        return engines is [var engine, ..]
            ? throw new DryadException(
                $"The table {database.Name} uses the engine {engine}, which has no transactions, so a job that fails could leave some of "
                    + "its rows there. Convert it with ALTER TABLE … ENGINE = InnoDB."
            )
            : base.TargetColumns(database, table);
    }

    public override Func<object, object>? ConverterFor(SqlField field)
    {
        string type = BaseType(field.Target?.TypeName ?? TypeName(field));
        return value =>
            value switch
            {
                // The shortest digits of a large float can be above what the column holds.
                float number => Finite(type == "float" ? number : double.Parse(Invariant(number), CultureInfo.InvariantCulture), field),
                double number => Finite(number, field),
                DateTime { Kind: DateTimeKind.Local } time when type == "timestamp" => time.ToUniversalTime(),
                DateTimeOffset time => time.UtcDateTime,
                DateOnly date => date.ToDateTime(default),
                TimeOnly time => time.ToTimeSpan(),
                TimeSpan span when type != "time" => span.ToString("c", CultureInfo.InvariantCulture),
                Guid guid when type != "binary" => guid.ToString(),
                string { Length: > MostKeyLength } or byte[] { Length: > MostKeyLength } when field.IsKey => throw LongKey(field),
                _ => value,
            };

        static string Invariant(float number) => number.ToString(CultureInfo.InvariantCulture);
    }

    // The outer join drops NOT NULL from the columns, which an element that deletes leaves empty.
    public override void CreateStaging(SqlDatabase database, string staging, SqlField[] fields, bool targetExists) =>
        database.Execute(
            $"CREATE TABLE {staging} {StagingDefinition(fields, targetExists ? $"(SELECT 1) AS one LEFT JOIN {database.Table} ON 1 = 0" : null)}"
        );

    // The providers spell parameters into the statement, so one of many rows saves the round trips. LOAD DATA is usually turned off.
    public override void Load(SqlDatabase database, string staging, List<object> values, int width)
    {
        foreach (object[] some in values.Chunk(Math.Max(ValuesInOneInsert / width, 1) * width))
        {
            IEnumerable<string> rows = some.Select((_, i) => $"@p{i}").Chunk(width).Select(row => $"({string.Join(',', row)})");
            database.Execute($"INSERT INTO {staging} VALUES {string.Join(',', rows)}", some);
        }
    }

    private static string BaseType(SqlColumn column) => BaseType(column.TypeName);

    private static string BaseType(string declared) => FirstWord().Match(declared).Value.ToLowerInvariant();

    private static double Finite(double number, SqlField field) =>
        double.IsFinite(number)
            ? number
            : throw new DryadException(
                FormattableString.Invariant($"Cannot write {number} in {field.Member}: MySQL and MariaDB have no such number. ")
                    + "Make the member nullable, and write null instead."
            );

    [GeneratedRegex(@"^\w*")]
    private static partial Regex FirstWord();

    private string ExactText(string type) =>
        $"{type} CHARACTER SET utf8mb4 COLLATE {(_isMariaDb ? "utf8mb4_nopad_bin" : "utf8mb4_0900_bin")}";
}
