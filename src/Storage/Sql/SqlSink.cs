using System.IO.Hashing;
using System.Text;
using DryadNet.Outputs;
using DryadNet.Vertex;

namespace DryadNet.Storage.Sql;

/// <summary>Appends or upserts to a table, creating it if there is none. Partitions go to its databases in turn.</summary>
internal sealed record SqlSink : DataSink, IHoldsCredentials
{
    // A worker that was given up in the middle of a commit may hold its locks for good.
    private const int SecondsToEnd = 120;

    private readonly Guid _id = Guid.NewGuid();
    private readonly SqlLayout _layout;
    private SqlAddress _table;

    public SqlSink(SqlTable table, Type elementType, SqlUpsert? upsert = null)
    {
        _table = new SqlAddress(table, distinct: true);
        _layout = SqlLayout.Of(elementType, upsert, _table);
    }

    public int Databases => _table.Databases;

    public bool IsUpsert => _layout.Upsert is not null;

    // Of several elements with one key the last counts.
    public override bool NeedsOrder => IsUpsert;

    public override PartWriter<T> Open<T>(int partition, VertexContext context) =>
        _layout.Upsert?.Flags is null
            ? new SqlWriter<T>(this, partition, context)
            : Generics.New<PartWriter<T>>(typeof(SqlWriter<>.OfChanges), [_layout.Element], this, partition, context);

    public override PreparedOutput Prepare(IReadOnlyList<StagedPart> parts, VertexContext context)
    {
        SqlPart[][] byDatabase =
        [
            .. Enumerable
                .Range(0, Databases)
                .Select(index => parts.Cast<SqlPart>().Where(part => IsUpsert || part.Database == index).ToArray()),
        ];
        InEachDatabase(index =>
        {
            using SqlStaging staging = Staging(index, context);
            staging.Verify(byDatabase[index], context.Job);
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

    public override string ToString() => $"{(IsUpsert ? "Upsert" : "Write")}Sql({_table.Name})";

    public object WithoutCredentials(Func<string, string> variableFor) => this with { _table = _table.WithoutCredentials(variableFor) };

    public SqlStaging Staging(int index, VertexContext context)
    {
        _table.RequireReachable(index, context.Job);
        return new(new SqlDatabase(_table, index, context.Cancellation), StagingName(index, context), _layout);
    }

    public string StagingName(int index, VertexContext context) =>
        $"dryad_{Convert.ToHexStringLower(XxHash3.Hash(Encoding.UTF8.GetBytes($"{_id} {context.Job.JobId} {index}")))}";

    public void Guard(int index, Action step) =>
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

    /// <summary>For what has to be done although the job was cancelled.</summary>
    private SqlStaging StagingAtTheEnd(int index, VertexContext context) =>
        new(new SqlDatabase(_table, index, CancellationToken.None) { TimeoutSeconds = SecondsToEnd }, StagingName(index, context), _layout);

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
                    open[index].BeginCommit(parts[index]);
                });
                SqlMerge[] merges = [.. open.Select(staging => staging.Merge).OfType<SqlMerge>()];
                sink.InEachDatabase(index => open[index].Merge?.TellOthers(merges));
                sink.InEachDatabase(index => open[index].ChangeTheTable(index, parts[index]));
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
}
