using System.Data.Common;
using System.Globalization;

namespace DryadNet.Storage.Sql;

/// <summary>
/// A job's rows on their way into one database. Every attempt adds to one staging table under a number of its own. The commit copies
/// the winners' rows, and in the same transaction adds the only row of a second table, so that a repeated commit copies nothing.
/// </summary>
internal sealed class SqlStaging : IDisposable
{
    private const int AttemptsInOneStatement = 5000;

    private readonly SqlTable _table;
    private readonly int _index;
    private readonly CancellationToken _cancellation;
    private readonly SqlDatabase _database;
    private readonly string _rows;
    private readonly string _done;
    private readonly string? _file;
    private SqlDatabase? _fileDatabase;
    private DbTransaction? _transaction;
    private bool _attached;

    public SqlStaging(SqlTable table, int index, string name, CancellationToken cancellation)
    {
        (_table, _index, _cancellation) = (table, index, cancellation);
        _database = new SqlDatabase(table, index, cancellation);
        (_rows, _done) = (_database.Dialect.QuoteTable(table.Name, name), _database.Dialect.QuoteTable(table.Name, name + "_done"));
        _file = _database.Dialect.StagingFile(_database.Connection, name);
    }

    private SqlDatabase Stage => _file is null ? _database : _fileDatabase ??= new SqlDatabase(_table, _index, _cancellation, _file);

    /// <summary>Matches the members with the table's columns, and makes sure that the staging table exists.</summary>
    public SqlField[] Begin(Type element)
    {
        SqlColumn[]? columns = _database.TryColumns(_database.Table);
        SqlField[] fields = SqlField.Of(element, columns, _database.Name);
        Stage.Ensure(_rows, _database.Dialect.CreateStaging(_rows, fields, columns is null ? null : _database.Table));
        return fields;
    }

    public void Load(List<object> values, int width) => _database.Dialect.Load(Stage, _rows, values, width);

    /// <summary>Throws unless all the winners' rows are there, or have been committed.</summary>
    public void Verify(Type element, SqlPart[] parts)
    {
        Begin(element);
        _database.Ensure(_done, $"CREATE TABLE {_done} (done INTEGER PRIMARY KEY)");
        if (_database.Count(_done) == 0 && Winners(parts).Sum(where => Stage.Count(_rows + where)) != parts.Sum(part => part.Rows))
        {
            throw new DryadException(
                $"Rows that were staged for the table {_database.Name} have gone from {_rows}. Nothing was appended; run the job again."
            );
        }
    }

    /// <summary>Copies the rows in a transaction that stays open until <see cref="Commit"/>.</summary>
    public void Append(Type element, SqlPart[] parts)
    {
        if (_database.Count(_done) > 0)
        {
            return;
        }

        SqlDialect dialect = _database.Dialect;
        SqlField[] fields = SqlField.Of(element, _database.TryColumns(_database.Table), _database.Name);
        _database.Ensure(
            _database.Table,
            $"CREATE TABLE {_database.Table} ({string.Join(", ", fields.Select(field => field.Definition(dialect)))})"
        );
        if (_file is not null)
        {
            _database.Execute("ATTACH DATABASE @p0 AS dryad_staging", [_file]);
            _attached = true;
        }

        _transaction = _database.Connection.BeginTransaction();
        _database.Execute($"INSERT INTO {_done} VALUES (1)", null, _transaction);
        foreach (string where in Winners(parts))
        {
            _database.Execute(
                $"INSERT INTO {_database.Table} ({string.Join(", ", fields.Select(field => dialect.Quote(field.Column)))}) "
                    + $"SELECT {string.Join(", ", fields.Select((_, i) => $"c{i}"))} FROM {_rows}{where}",
                null,
                _transaction
            );
        }
    }

    public void Commit() => _transaction?.Commit();

    public void Remove()
    {
        _database.Execute($"DROP TABLE IF EXISTS {_done}");
        if (_file is null)
        {
            _database.Execute($"DROP TABLE IF EXISTS {_rows}");
        }
        else
        {
            File.Delete(_file);
            File.Delete(_file + "-journal");
        }
    }

    public void Dispose()
    {
        using (_database)
        using (_fileDatabase)
        {
            _transaction?.Dispose();
            if (_attached)
            {
                // The connection goes back to a pool, also after a cancellation.
                using DbCommand detach = _database.Connection.CreateCommand();
                detach.CommandText = "DETACH DATABASE dryad_staging";
                detach.ExecuteNonQuery();
            }
        }
    }

    private static IEnumerable<string> Winners(SqlPart[] parts) =>
        parts
            .Where(part => part.Rows > 0)
            .Chunk(AttemptsInOneStatement)
            .Select(chunk =>
                $" WHERE attempt IN ({string.Join(", ", chunk.Select(part => part.Attempt.ToString(CultureInfo.InvariantCulture)))})"
            );
}
