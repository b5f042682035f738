using System.IO.Hashing;
using System.Text;
using DryadNet.Vertex;

namespace DryadNet.Storage.Sql;

/// <summary>Appends to a table, creating it if there is none. Partitions go to its databases in turn.</summary>
internal sealed record SqlSink : DataSink, IHoldsCredentials
{
    // A worker that was given up in the middle of a commit may hold its locks for good.
    private const int SecondsToEnd = 120;

    private readonly Guid _id = Guid.NewGuid();
    private readonly Type _elementType;
    private SqlAddress _table;

    public SqlSink(SqlTable table, Type elementType)
    {
        SqlField.Validate(elementType);
        (_table, _elementType) = (new SqlAddress(table, distinct: true), elementType);
    }

    private int Databases => _table.Databases;

    public override PartWriter<T> Open<T>(int partition, VertexContext context) => new Writer<T>(this, partition % Databases, context);

    public override PreparedOutput Prepare(IReadOnlyList<StagedPart> parts, VertexContext context)
    {
        SqlPart[][] byDatabase =
        [
            .. Enumerable.Range(0, Databases).Select(index => parts.Cast<SqlPart>().Where(part => part.Database == index).ToArray()),
        ];
        InEachDatabase(index =>
        {
            using SqlStaging staging = Staging(index, context);
            staging.Verify(_elementType, byDatabase[index], context.Job);
        });
        return new Prepared(this, byDatabase, context);
    }

    public override CommitState Settle(VertexContext context)
    {
        CommitState[] states = [.. Enumerable.Range(0, Databases).Select(index => Settle(index, context)).Distinct()];
        return states is [var all] ? all
            : states.Contains(CommitState.Unknown) ? CommitState.Unknown
            : CommitState.PartlyCommitted;
    }

    // If a database is down, the others keep their outcomes for the attempt that settles the job again.
    public override void Cleanup(VertexContext context)
    {
        InAllThatAreUp(staging => staging.RemoveRows(), context);
        InAllThatAreUp(staging => staging.RemoveOutcome(), context);
    }

    public override string ToString() => $"WriteSql({_table.Name})";

    public object WithoutCredentials(Func<string, string> variableFor) => this with { _table = _table.WithoutCredentials(variableFor) };

    private CommitState Settle(int index, VertexContext context)
    {
        try
        {
            using SqlStaging staging = StagingAtTheEnd(index, context);
            return staging.Settle() ? CommitState.Committed : CommitState.NotCommitted;
        }
        catch (Exception e) when (SqlDatabase.IsFailure(e))
        {
            return CommitState.Unknown;
        }
    }

    private SqlStaging Staging(int index, VertexContext context)
    {
        _table.RequireReachable(index, context.Job);
        return new(new SqlDatabase(_table, index, context.Cancellation), StagingName(index, context));
    }

    /// <summary>For what has to be done although the job was cancelled.</summary>
    private SqlStaging StagingAtTheEnd(int index, VertexContext context) =>
        new(new SqlDatabase(_table, index, CancellationToken.None) { TimeoutSeconds = SecondsToEnd }, StagingName(index, context));

    private string StagingName(int index, VertexContext context) =>
        $"dryad_{Convert.ToHexStringLower(XxHash3.Hash(Encoding.UTF8.GetBytes($"{_id} {context.Job.JobId} {index}")))}";

    private void InEachDatabase(Action<int> step)
    {
        for (int index = 0; index < Databases; index++)
        {
            Guard(index, () => step(index));
        }
    }

    /// <summary>Throws the first failure, after it has tried every database.</summary>
    private void InAllThatAreUp(Action<SqlStaging> step, VertexContext context)
    {
        DryadException? first = null;
        InEachDatabase(index =>
        {
            try
            {
                using SqlStaging staging = StagingAtTheEnd(index, context);
                step(staging);
            }
            catch (Exception e) when (SqlDatabase.IsFailure(e))
            {
                first ??= SqlDatabase.Failure("write", _table, index, e);
            }
        });
        if (first is not null)
        {
            throw first;
        }
    }

    private void Guard(int index, Action step) =>
        SqlDatabase.Guard(
            "write",
            _table,
            index,
            () =>
            {
                step();
                return true;
            }
        );

    private sealed class Prepared(SqlSink sink, SqlPart[][] parts, VertexContext context) : PreparedOutput
    {
        // No database commits before all have taken their rows, so a broken constraint in one leaves all as they were.
        public override void Commit()
        {
            var open = new List<SqlStaging>();
            try
            {
                sink.InEachDatabase(index =>
                {
                    open.Add(sink.Staging(index, context));
                    open[index].Append(sink._elementType, parts[index]);
                });
                sink.InEachDatabase(index => Commit(open[index], index));
            }
            finally
            {
                open.ForEach(staging => staging.Dispose());
            }
        }

        private static void Commit(SqlStaging staging, int index)
        {
            try
            {
                staging.Commit();
            }
            catch (Exception e) when (index > 0 && SqlDatabase.IsFailure(e))
            {
                throw new InvalidOperationException($"{e.Message} The {index} before it have their new rows.", e);
            }
        }
    }

    private sealed class Writer<T>(SqlSink sink, int database, VertexContext context) : PartWriter<T>
    {
        private const int BatchBytes = 4 << 20;
        private const int BoxBytes = 32;

        private readonly object _attempt = Random.Shared.NextInt64();
        private readonly List<object> _values = [];
        private readonly Action<T>? _check = Mapping.ReadBack.RowCheck<T>();
        private (SqlField Field, Func<T, object?> Get, Action<object>? Check)[] _fields = [];
        private SqlStaging? _staging;
        private long _bytes;
        private long _rows;

        public override void Write(ReadOnlySpan<T> elements)
        {
            foreach (T element in elements)
            {
                if (_staging is null)
                {
                    Begin();
                }

                _check?.Invoke(element);
                _values.Add(_attempt);
                foreach ((SqlField field, Func<T, object?> get, Action<object>? check) in _fields)
                {
                    _values.Add(field.ToStored(get(element)));
                    check?.Invoke(_values[^1]);
                    _bytes +=
                        BoxBytes
                        + _values[^1] switch
                        {
                            string text => 2L * text.Length,
                            byte[] bytes => bytes.Length,
                            _ => 0,
                        };
                }

                _rows++;
                if (_bytes >= BatchBytes)
                {
                    Flush();
                }
            }
        }

        public override StagedPart Finish()
        {
            if (_values.Count > 0)
            {
                Flush();
            }

            return new SqlPart(database, (long)_attempt, _rows);
        }

        public override void Dispose() => _staging?.Dispose();

        private void Begin() =>
            sink.Guard(
                database,
                () =>
                {
                    _staging = sink.Staging(database, context);
                    SqlField[] fields = context.Job.Share(
                        sink.StagingName(database, context),
                        () => _staging.Begin(typeof(T), context.Job)
                    );
                    _fields = Array.ConvertAll(
                        fields,
                        field => (field, field.Member.Getter<T, object?>(), _staging.Dialect.CheckFor(field))
                    );
                }
            );

        private void Flush()
        {
            sink.Guard(database, () => _staging!.Load(_values, _fields.Length + 1));
            _values.Clear();
            _bytes = 0;
        }
    }
}

/// <summary>The rows in a database's staging table that carry an attempt's number.</summary>
internal sealed record SqlPart(int Database, long Attempt, long Rows) : StagedPart;
