using System.Data.Common;
using System.Globalization;
using DryadNet.Vertex;

namespace DryadNet.Storage.Sql;

/// <summary>
/// A job's rows on their way into one database. Every attempt adds to one staging table under a number of its own. The commit applies
/// the winners' rows, and in the same transaction records its outcome, which can be recorded only once. So a repeated commit changes
/// nothing, and nor does one that comes after the job has recorded that it gave up.
/// </summary>
internal sealed class SqlStaging : IDisposable
{
    public const string OutcomeSuffix = "_done";

    private const int AttemptsInOneStatement = 5000;

    private readonly SqlDatabase _database;
    private readonly string _name;
    private readonly string _rows;
    private readonly string _outcome;
    private readonly string? _file;
    private readonly SqlLayout _layout;
    private SqlDatabase? _fileDatabase;
    private SqlField[] _fields = [];
    private bool _attached;
    private bool _isCommitting;

    /// <summary>It takes over the connection.</summary>
    public SqlStaging(SqlDatabase database, string name, SqlLayout layout)
    {
        _layout = layout;
        (_database, _name, _rows, _outcome) = (database, name, database.Sibling(name), database.Sibling(name + OutcomeSuffix));
        _file = Dialect.StagingFile(database.Connection, name);
    }

    public SqlDialect Dialect => _database.Dialect;

    /// <summary>Set by <see cref="BeginCommit"/> for an upsert.</summary>
    public SqlMerge? Merge { get; private set; }

    // Of two settings with one name, the later counts.
    private SqlDatabase Stage =>
        _file is null
            ? _database
            : _fileDatabase ??= _database.Another(
                $"{new DbConnectionStringBuilder { ["Data Source"] = _file }};Mode=ReadWriteCreate;Cache=Private;Pooling=False"
            );

    /// <summary>
    /// The staging table's columns before c0, c1 and so on, which hold the fields. An upsert also has each element's place in the query's
    /// order, the database that gets it if its key is new, and whether it deletes.
    /// </summary>
    public static string[] Counters(SqlField[] fields) =>
        Array.Exists(fields, field => field.IsKey) ? ["attempt", "place", "home", "deletes"] : ["attempt"];

    /// <summary>A statement that copies the fields of some staged rows into the table.</summary>
    public static string Insert(SqlDatabase database, SqlField[] fields, string from) =>
        $"INSERT INTO {database.Table} ({string.Join(", ", fields.Select(field => database.Dialect.Quote(field.Column)))}) "
        + $"SELECT {string.Join(", ", fields.Select((_, i) => $"c{i}"))} FROM {from}";

    /// <summary>Matches the members with the table's columns, and makes sure that the staging table exists.</summary>
    public SqlField[] Begin(JobEnvironment job)
    {
        SqlColumn[]? columns = _database.TargetColumns();
        SqlField[] fields = _layout.Fields(columns, _database);
        Dialect.HoldStaging(_database, _name, job);
        Stage.Ensure(_rows, () => Dialect.CreateStaging(Stage, _rows, fields, targetExists: columns is not null));
        return fields;
    }

    public void Load(List<object> values, int width) => Dialect.Load(Stage, _rows, values, width);

    /// <summary>Throws unless all the winners' rows are there, or have been committed.</summary>
    public void Verify(SqlPart[] parts, JobEnvironment job)
    {
        Begin(job);
        Dialect.PrepareOutcome(_database, _outcome);
        if (!HasCommitted())
        {
            RequireAll(Stage, parts);
        }
    }

    /// <summary>Creates the table if need be, and opens the transaction that lasts until <see cref="Commit"/>.</summary>
    public void BeginCommit(SqlPart[] parts)
    {
        bool wasCommitted = HasCommitted();
        _database.Ensure(_database.Table, () => _database.Execute($"CREATE TABLE {_database.Table} ({Definition()})"));
        _fields = _layout.Fields(_database.TargetColumns(), _database);
        if (_file is not null)
        {
            _database.Execute("ATTACH DATABASE @p0 AS dryad_staging", [_file]);
            _attached = true;
        }

        Dialect.BeforeChangingTheTable(_database);
        _isCommitting = !wasCommitted && (TryRecord(committed: true) || !HasCommitted());

        // Even a database that has committed tells the others which keys it has.
        if (_layout.Upsert is not null)
        {
            Merge = new SqlMerge(_database, _fields, Dialect.Quote(_name + "_last"));
            Merge.Choose(_rows + (Winners(parts, inOneStatement: int.MaxValue).SingleOrDefault() ?? " WHERE 1 = 0"));
        }
    }

    /// <param name="index">This database's place among those of the table.</param>
    /// <param name="parts">The winners.</param>
    public void ChangeTheTable(int index, SqlPart[] parts)
    {
        if (_isCommitting && Merge is not null)
        {
            RequireAll(_database, parts);
            Merge.Apply(index);
        }
        else if (_isCommitting)
        {
            long copied = Winners(parts).Sum(where => (long)_database.Execute(Insert(_database, _fields, _rows + where)));

            // A trigger may change the count, but so does a crash of the server, which empties an unlogged table.
            if (copied != parts.Sum(part => part.Rows))
            {
                RequireAll(_database, parts);
            }
        }

        Merge?.DropChanges();
    }

    public void Commit() => _database.Commit();

    /// <summary>Whether the rows were committed. If not, they never will be.</summary>
    public bool Settle()
    {
        if (Outcome() is null && Stage.TryColumns(_rows) is not null)
        {
            Dialect.PrepareOutcome(_database, _outcome);
            TryRecord(committed: false);
            _database.Commit();
        }

        return Outcome() == true;
    }

    public void RemoveRows()
    {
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

    /// <summary>Only once the rows are gone, since without the outcome they could be committed again.</summary>
    public void RemoveOutcome() => _database.Execute(Dialect.DropOutcome(_outcome));

    public void Dispose()
    {
        using (_database)
        using (_fileDatabase)
        {
            if (_attached)
            {
                // The connection goes back to a pool, also after a cancellation.
                _database.Rollback();
                using DbCommand detach = _database.Connection.CreateCommand();
                detach.CommandText = "DETACH DATABASE dryad_staging";
                detach.ExecuteNonQuery();
            }
        }
    }

    private static IEnumerable<string> Winners(SqlPart[] parts, int inOneStatement = AttemptsInOneStatement) =>
        parts
            .Where(part => part.Rows > 0)
            .Chunk(inOneStatement)
            .Select(chunk =>
                $" WHERE attempt IN ({string.Join(", ", chunk.Select(part => part.Attempt.ToString(CultureInfo.InvariantCulture)))})"
            );

    /// <summary>The columns of a new table. The keys of an upsert are its primary key, unless a member's type declares one.</summary>
    private string Definition()
    {
        SqlField[] fields = _layout.Fields(null, _database);
        string[] keys = [.. fields.Where(field => field.IsKey).Select(field => Dialect.Quote(field.Column))];
        bool hasOwnKey = fields.Any(field => field.Member.ColumnType?.Contains("primary", StringComparison.OrdinalIgnoreCase) == true);
        return string.Join(", ", fields.Select(field => field.Definition(Dialect)))
            + (keys.Length == 0 || hasOwnKey ? "" : $", PRIMARY KEY ({string.Join(", ", keys)})");
    }

    private bool? Outcome() =>
        _database.TryColumns(_outcome) is not null && _database.Values($"SELECT committed FROM {_outcome}") is [var committed]
            ? Convert.ToInt64(committed, null) == 1
            : null;

    private bool HasCommitted() =>
        Outcome() switch
        {
            false => throw new DryadException($"The job has ended, so nothing was written to the table {_database.Name}."),
            var outcome => outcome == true,
        };

    /// <summary>Begins a transaction that records the outcome, unless another has done so. It waits for one that is doing so.</summary>
    private bool TryRecord(bool committed)
    {
        try
        {
            _database.Begin();
            _database.Execute(Dialect.RecordOutcome(_outcome, committed ? 1 : 0));
            return true;
        }
        catch (DbException)
        {
            _database.Rollback();
            if (Outcome() is null)
            {
                throw;
            }

            return false;
        }
    }

    private void RequireAll(SqlDatabase holder, SqlPart[] parts)
    {
        if (Winners(parts).Sum(where => holder.Count(_rows + where)) != parts.Sum(part => part.Rows))
        {
            throw new DryadException(
                $"Rows that were staged for the table {_database.Name} have gone from {_rows}. Nothing was written; run the job again."
            );
        }
    }
}
