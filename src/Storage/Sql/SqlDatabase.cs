using System.Data.Common;
using System.IO.Hashing;
using System.Text;

namespace DryadNet.Storage.Sql;

/// <summary>An open connection to one of a table's databases. Disposing it rolls back its transaction.</summary>
internal sealed class SqlDatabase : IDisposable
{
    private readonly SqlAddress _table;
    private readonly int _index;
    private readonly CancellationToken _cancellation;
    private readonly CancellationTokenRegistration _registration;
    private DbCommand? _latest;
    private DbTransaction? _transaction;

    /// <summary>The settings, if any, override those of the connection string.</summary>
    public SqlDatabase(SqlAddress table, int index, CancellationToken cancellation, string? settings = null)
    {
        (_table, _index, _cancellation, Dialect, Name) = (table, index, cancellation, table.Dialect, table.Describe(index));
        (Table, TimeoutSeconds) = (Dialect.QuoteTable(table.Name), Dialect.CommandTimeoutSeconds);
        Connection = table.Provider.CreateConnection() ?? throw new NotSupportedException($"{table.Provider} makes no connections.");
        try
        {
            Connection.ConnectionString = string.Join(
                ';',
                ((string?[])[table.ConnectionString(index), Dialect.Settings, settings]).OfType<string>()
            );
            Connection.Open();
            Dialect.Opened(this);
        }
        catch (Exception e)
        {
            Connection.Dispose();
            if (IsFailure(e) && table.Variable(index) is { } variable)
            {
                throw new InvalidOperationException(
                    $"{e.Message} A replay kit keeps no credentials. Set {variable} to the connection string.",
                    e
                );
            }

            throw;
        }

        _registration = cancellation.Register(Cancel);
    }

    /// <summary>The limit for each command, or 0 for none.</summary>
    public int TimeoutSeconds { get; init; }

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

    /// <summary>A number that stands for a name in a lock of the server's.</summary>
    public static long LockKey(string name) => (long)XxHash3.HashToUInt64(Encoding.UTF8.GetBytes(name));

    public static DryadException Failure(string verb, SqlAddress table, int index, Exception cause) =>
        new($"Cannot {verb} the table {table.Describe(index)}: {cause.Message}", cause);

    /// <summary>Runs a step, and gives a failure of the database a message that names the table.</summary>
    public static T Guard<T>(string verb, SqlAddress table, int index, Func<T> step)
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

    /// <summary>A second connection to the same database.</summary>
    public SqlDatabase Another(string settings) => new(_table, _index, _cancellation, settings);

    /// <summary>Another table in the schema of the user's, quoted.</summary>
    public string Sibling(string name) => Dialect.QuoteTable(_table.Name, name);

    /// <summary>Starts the transaction in which the next commands run.</summary>
    public void Begin() => _transaction = Connection.BeginTransaction();

    /// <summary>Commits the transaction, if there is one.</summary>
    public void Commit()
    {
        if (_transaction is not null)
        {
            Dialect.Commit(this, _transaction);
            Rollback();
        }
    }

    /// <summary>Undoes what has not been committed.</summary>
    public void Rollback()
    {
        try
        {
            _transaction?.Dispose();
        }
        catch (Exception e) when (IsFailure(e))
        {
            // The connection is broken, which rolls back too.
        }

        _transaction = null;
    }

    /// <summary>The parameters are called @p0, @p1 and so on.</summary>
    public DbCommand Command(string sql, IEnumerable<object>? parameters = null)
    {
        _cancellation.ThrowIfCancellationRequested();
        DbCommand command = Connection.CreateCommand();
        (command.CommandText, command.CommandTimeout, command.Transaction) = (sql, TimeoutSeconds, _transaction);
        foreach (object value in parameters ?? [])
        {
            DbParameter parameter = command.CreateParameter();
            (parameter.ParameterName, parameter.Value) = ($"@p{command.Parameters.Count}", value);
            command.Parameters.Add(parameter);
        }

        return _latest = command;
    }

    /// <summary>Returns how many rows it changed.</summary>
    public int Execute(string sql, IEnumerable<object>? parameters = null)
    {
        using DbCommand command = Command(sql, parameters);
        return command.ExecuteNonQuery();
    }

    /// <summary>The first column of a query's first rows.</summary>
    public List<object> Values(string sql, IEnumerable<object>? parameters = null, int most = int.MaxValue)
    {
        using DbCommand command = Command(sql, parameters);
        using DbDataReader reader = command.ExecuteReader();
        var values = new List<object>();
        while (values.Count < most && reader.Read())
        {
            values.Add(reader.GetValue(0));
        }

        return values;
    }

    public long Count(string from, IEnumerable<object>? parameters = null) =>
        Convert.ToInt64(Values($"SELECT COUNT(*) FROM {from}", parameters)[0], null);

    public SqlColumn[] Columns(string table) => Dialect.WithDeclaredTypes(this, table, ProvidersColumns(table));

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

    public SqlColumn[]? TargetColumns() => Dialect.TargetColumns(this, _table.Name);

    /// <summary>Creates a table unless it exists or somebody else creates it first.</summary>
    public void Ensure(string table, Action create)
    {
        try
        {
            if (TryColumns(table) is null)
            {
                create();
            }
        }
        catch (DbException)
        {
            Rollback();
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
        Rollback();
        Connection.Dispose();
    }

    private SqlColumn[] ProvidersColumns(string table)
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
}
