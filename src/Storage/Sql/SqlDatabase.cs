using System.Data.Common;

namespace DryadNet.Storage.Sql;

/// <summary>
/// An open connection to one of a table's databases. Messages name it by its number, since a connection string holds secrets.
/// </summary>
internal sealed class SqlDatabase : IDisposable
{
    private readonly CancellationToken _cancellation;
    private readonly CancellationTokenRegistration _registration;
    private DbCommand? _latest;

    /// <summary>With a file, it opens that in place of the database.</summary>
    public SqlDatabase(SqlTable table, int index, CancellationToken cancellation, string? file = null)
    {
        (Dialect, _cancellation, Name) = (SqlDialect.For(table.Provider), cancellation, NameOf(table, index));
        Table = Dialect.QuoteTable(table.Name);
        Connection = table.Provider.CreateConnection() ?? throw new NotSupportedException($"{table.Provider} makes no connections.");
        try
        {
            Connection.ConnectionString = table.ConnectionStrings[index] + (file is null ? "" : Redirection(file));
            Connection.Open();
        }
        catch
        {
            Connection.Dispose();
            throw;
        }

        _registration = cancellation.Register(Cancel);
    }

    public DbConnection Connection { get; }

    public SqlDialect Dialect { get; }

    /// <summary>For messages.</summary>
    public string Name { get; }

    /// <summary>The user's table, quoted.</summary>
    public string Table { get; }

    public static bool IsFailure(Exception exception) =>
        exception
            is DbException
                or InvalidOperationException
                or ArgumentException
                or NotSupportedException
                or TimeoutException
                or IOException;

    public static DryadException Failure(string verb, SqlTable table, int index, Exception cause) =>
        new($"Cannot {verb} the table {NameOf(table, index)}: {cause.Message}", cause);

    /// <summary>Runs a step, and gives a failure of the database a message that names the table.</summary>
    public static T Guard<T>(string verb, SqlTable table, int index, Func<T> step)
    {
        try
        {
            return step();
        }
        catch (Exception e) when (IsFailure(e))
        {
            throw Failure(verb, table, index, e);
        }
    }

    /// <summary>The parameters are called @p0, @p1 and so on.</summary>
    public DbCommand Command(string sql, IEnumerable<object>? parameters = null, DbTransaction? transaction = null)
    {
        _cancellation.ThrowIfCancellationRequested();
        DbCommand command = Connection.CreateCommand();
        (command.CommandText, command.CommandTimeout, command.Transaction) = (sql, Dialect.CommandTimeoutSeconds, transaction);
        foreach (object value in parameters ?? [])
        {
            DbParameter parameter = command.CreateParameter();
            (parameter.ParameterName, parameter.Value) = ($"@p{command.Parameters.Count}", value);
            command.Parameters.Add(parameter);
        }

        return _latest = command;
    }

    public void Execute(string sql, IEnumerable<object>? parameters = null, DbTransaction? transaction = null)
    {
        using DbCommand command = Command(sql, parameters, transaction);
        command.ExecuteNonQuery();
    }

    public long Count(string from, IEnumerable<object>? parameters = null)
    {
        using DbCommand command = Command($"SELECT COUNT(*) FROM {from}", parameters);
        return Convert.ToInt64(command.ExecuteScalar(), null);
    }

    public SqlColumn[] Columns(string table)
    {
        using DbCommand command = Command($"SELECT * FROM {table} WHERE 1 = 0");
        using DbDataReader reader = command.ExecuteReader();
        return
        [
            .. Enumerable
                .Range(0, reader.FieldCount)
                .Select(i => new SqlColumn(reader.GetName(i), TypeOf(reader, i), reader.GetDataTypeName(i))),
        ];
    }

    /// <summary>Null if the table cannot be read. Should it exist all the same, creating it fails with the reason.</summary>
    public SqlColumn[]? TryColumns(string table)
    {
        try
        {
            return Columns(table);
        }
        catch (DbException e) when (!e.IsTransient)
        {
            return null;
        }
    }

    /// <summary>Creates a table unless it exists or somebody else creates it first.</summary>
    public void Ensure(string table, string create)
    {
        try
        {
            if (TryColumns(table) is null)
            {
                Execute(create);
            }
        }
        catch (DbException)
        {
            if (TryColumns(table) is null)
            {
                throw;
            }
        }
    }

    /// <summary>Stops the command that is running, if any. Any thread may call it.</summary>
    public void Cancel()
    {
        try
        {
            _latest?.Cancel();
        }
        catch (Exception e) when (IsFailure(e))
        {
            // The command has ended already.
        }
    }

    public void Dispose()
    {
        _registration.Dispose();
        Connection.Dispose();
    }

    private static Type TypeOf(DbDataReader reader, int column)
    {
        try
        {
            return reader.GetFieldType(column);
        }
        catch (InvalidCastException)
        {
            // A column of a type that the provider cannot read is no obstacle to using the others.
            return typeof(object);
        }
    }

    private static string NameOf(SqlTable table, int index) =>
        $"'{table.Name}'{(table.ConnectionStrings.Length > 1 ? $" in database {index + 1} of {table.ConnectionStrings.Length}" : "")}";

    // Of two settings with one name, the later counts.
    private static string Redirection(string file) =>
        $";{new DbConnectionStringBuilder { ["Data Source"] = file }};Mode=ReadWriteCreate;Cache=Private;Pooling=False";
}
