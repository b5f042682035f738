using System.Linq.Expressions;
using DryadNet.Planner;
using DryadNet.Planner.Analysis;
using DryadNet.Queries;
using DryadNet.Storage;
using DryadNet.Storage.Untyped;
using DryadNet.Vertex;

namespace DryadNet.Debugging;

/// <summary>Runs queries by LINQ to Objects on the calling thread, and lets exceptions pass as they are.</summary>
internal sealed class DebugProvider(DryadOptions options) : QueryProvider
{
    private readonly CancellationTokenSource _closed = new();
    private readonly WorkerLocalScope _workerLocals = new();

    protected override DryadOptions Options => options;

    public override TResult Execute<TResult>(NamedQuery named, CancellationToken cancellationToken)
    {
        Expression scalar = named.Expression;
        using DebugJob job = Start([scalar], planner => planner.ForClient(scalar, isScalar: true), cancellationToken);
        return job.RunToEnd(() => (TResult)job.Interpreter.Scalar(scalar)!);
    }

    public override IEnumerator<T> Enumerate<T>(NamedQuery named, CancellationToken cancellationToken)
    {
        Expression query = named.Expression;
        using DebugJob job = Start([query], planner => planner.ForClient(query, isScalar: false), cancellationToken);
        using IEnumerator<T> elements = job.Run(() => job.Interpreter.Sequence<T>(query).GetEnumerator());
        LoopGuard guard = job.Analysis.GuardFor(query);
        Func<bool> moveNext = elements.MoveNext;
        while (job.Run(moveNext))
        {
            yield return elements.Current;
            guard.Check();
        }

        job.End(JobState.Succeeded);
    }

    public override DryadTable<T> Materialize<T>(NamedQuery named, CancellationToken cancellationToken)
    {
        Expression query = named.Expression;
        using DebugJob job = Start([query], planner => planner.ForTable(query).Job, cancellationToken);
        return job.RunToEnd(() => new DebugTable<T>(this, job.Interpreter.Partitions<T>(query)));
    }

    public override DryadJob Submit(IReadOnlyList<DryadOutput> outputs, string? name, CancellationToken cancellationToken)
    {
        DataSink[] sinks = [.. outputs.Select(output => DataSinks.For(output.Target, output.Source.ElementType))];
        Expression[] queries = [.. outputs.Select(output => output.Source.Expression)];
        PlannedJob? plan = null;
        using DebugJob job = Start(queries, planner => plan = planner.ForOutputs(outputs), cancellationToken);
        Task<JobStatus> completion;
        try
        {
            job.RunToEnd(() => DebugWriter.Write(job, outputs, sinks, plan!.UnorderedOutputs));
            completion = Task.FromResult(job.Status);
        }
        catch (Exception error)
        {
            completion = Task.FromException<JobStatus>(error);
        }

        JobStatus status = job.Status;
        return new DryadJob(() => status, () => { }, completion);
    }

    public override string Explain(NamedQuery query, ExplainFormat format)
    {
        ThrowIfDisposed();
        return Planner(null, CancellationToken.None).ForClient(query.Expression, isScalar: false).Explain(format);
    }

    protected override void Close()
    {
        _closed.Cancel();
        _workerLocals.Dispose();
    }

    /// <summary>Plans the job as the engine does, and so refuses what every other context refuses.</summary>
    private DebugJob Start(IReadOnlyList<Expression> queries, Func<QueryPlanner, PlannedJob> plan, CancellationToken cancellationToken)
    {
        ThrowIfDisposed();
        PlannedJob planned = plan(Planner(null, cancellationToken));
        foreach (object? captured in planned.Captures)
        {
            _workerLocals.Track(UserValues.In(captured));
        }

        cancellationToken.ThrowIfCancellationRequested();
        return new DebugJob(this, options, queries, planned.Analysis, cancellationToken, _closed.Token);
    }

    private SourceColumns Survey(RowSource source, CancellationToken cancellationToken)
    {
        VertexContext context = LoneContext.Create("survey", options, cancellationToken);
        using (context.Job)
        using (StoreScope.Enter(context))
        {
            return source.Survey(context);
        }
    }

    protected override QueryPlanner Planner(string? name, CancellationToken cancellationToken) =>
        new(
            new PlannerContext(
                this,
                options,
                Environment.ProcessorCount,
                long.MaxValue,
                IsDistributed: false,
                Measure: _ => null,
                source => Survey(source, cancellationToken)
            )
        );
}
