using DryadNet.Execution;
using DryadNet.Jobs;
using DryadNet.Operators;
using DryadNet.Planner;
using DryadNet.Planner.Translation;
using DryadNet.Queries;

namespace DryadNet.Engine;

internal sealed partial class EngineProvider
{
    public override DryadTable<T> Materialize<T>(NamedQuery query, CancellationToken cancellationToken)
    {
        (IRunningJob job, MaterializedTable table) = StartTable(query, isScalar: false, cancellationToken);
        using CancellationTokenRegistration registration = cancellationToken.Register(job.Cancel);
        return Conclude<T>(job, table, cancellationToken);
    }

    public override Task<DryadTable<T>> StartMaterialize<T>(NamedQuery query, CancellationToken cancellationToken) =>
        KeepAsync<T>(query, isScalar: false, cancellationToken);

    /// <summary>A result is read by a thread that waits for it. So the value is kept as a table, and a second job only fetches that.</summary>
    public override async Task<TResult> StartExecute<TResult>(NamedQuery scalar, CancellationToken cancellationToken)
    {
        using DryadTable<TResult> value = await KeepAsync<TResult>(scalar, isScalar: true, cancellationToken).ConfigureAwait(false);
        QueryScope scope = QueryScope.Current;
        using QueryScope.Exit helper = (scope with { Name = scalar.Name ?? scope.Name, Purpose = JobPurpose.Fetch }).Enter();
        return await value.StreamAsync(cancellationToken).SingleAsync(cancellationToken).ConfigureAwait(false);
    }

    private async Task<DryadTable<T>> KeepAsync<T>(NamedQuery query, bool isScalar, CancellationToken cancellationToken)
    {
        (IRunningJob job, MaterializedTable table) = StartTable(query, isScalar, cancellationToken);
        using CancellationTokenRegistration registration = cancellationToken.Register(job.Cancel);
        await job.Completion.ConfigureAwait(false);
        return Conclude<T>(job, table, cancellationToken);
    }

    private (IRunningJob Job, MaterializedTable Table) StartTable(NamedQuery query, bool isScalar, CancellationToken cancellationToken)
    {
        ThrowIfDisposed();
        var run = new QueryRun(query.Name, Options) { IsFetched = isScalar };
        (PlannedJob planned, MaterializedTable table) = Planner(run, cancellationToken).ForTable(query.Expression, isScalar);
        return (_launcher.Start(planned, run, cancellationToken).Job, table);
    }

    private EngineTable<T> Conclude<T>(IRunningJob job, MaterializedTable table, CancellationToken cancellationToken)
    {
        PartitionSize[] partitions = JobLauncher.Conclude(job, cancellationToken).Dataset!;
        table.Written(partitions);
        return new EngineTable<T>(Root<T>(table), table, partitions, _backend);
    }
}
