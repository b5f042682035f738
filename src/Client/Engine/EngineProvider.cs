using System.Runtime.ExceptionServices;
using DryadNet.Execution;
using DryadNet.Planner;
using DryadNet.Planner.Analysis;
using DryadNet.Planner.Compilation;
using DryadNet.Queries;
using DryadNet.Vertex;

namespace DryadNet.Engine;

/// <summary>Runs queries as compiled jobs, in this process or on a cluster.</summary>
internal sealed partial class EngineProvider : QueryProvider
{
    private readonly IJobBackend _backend;
    private readonly JobLauncher _launcher;
    private readonly OpenResults _results = new();

    public EngineProvider(DryadOptions options, IJobBackend backend)
    {
        WarmUp.Compiler();
        Options = options;
        _backend = backend;
        _launcher = new JobLauncher(options, backend);
    }

    public bool RunsOnSeveralCores => WarmUp.Helps(_backend);

    protected override DryadOptions Options { get; }

    public override TResult Execute<TResult>(NamedQuery scalar, CancellationToken cancellationToken)
    {
        ThrowIfDisposed();
        var run = new QueryRun(scalar.Name, Options);
        PlannedJob planned = Planner(run, cancellationToken).ForClient(scalar.Expression, isScalar: true);
        (IRunningJob job, CompiledCode code) = _launcher.Start(planned, run, cancellationToken);
        ResultReader<TResult> reader = ReaderOf<TResult>(planned, code);
        TResult value = default!;
        ExceptionDispatchInfo? thrown = null;
        try
        {
            foreach (RowSegment segment in job.Results(cancellationToken))
            {
                try
                {
                    value = reader.Read([segment], planned.Captures).SelectMany(batch => batch).FirstOrDefault(value);
                }
                catch (Exception error)
                {
                    // What the closing operator throws is its answer: the job itself succeeds.
                    thrown = ExceptionDispatchInfo.Capture(error);
                }
            }
        }
        finally
        {
            JobLauncher.WaitFor(job);
        }

        JobLauncher.Conclude(job, cancellationToken);
        thrown?.Throw();
        return value;
    }

    public override IEnumerator<T> Enumerate<T>(NamedQuery query, CancellationToken cancellationToken)
    {
        ThrowIfDisposed();
        var run = new QueryRun(query.Name, Options);
        PlannedJob planned = Planner(run, cancellationToken).ForClient(query.Expression, isScalar: false);
        LoopGuard guard = planned.Analysis.GuardFor(query.Expression);
        (IRunningJob job, CompiledCode code) = _launcher.Start(planned, run, cancellationToken, streams: true);
        ResultReader<T> reader = ReaderOf<T>(planned, code);
        try
        {
            using OpenResults.Result<T> result = _results.Open(reader.Read(job.Results(cancellationToken), planned.Captures));
            while (result.Next() is { } batch)
            {
                foreach (T element in batch)
                {
                    cancellationToken.ThrowIfCancellationRequested();
                    yield return element;
                    guard.NextTurn();
                }

                guard.Check();
            }
        }
        finally
        {
            JobLauncher.WaitFor(job);
        }

        JobLauncher.Conclude(job, cancellationToken);
    }

    public override DryadJob Submit(IReadOnlyList<DryadOutput> outputs, string? name, CancellationToken cancellationToken)
    {
        ThrowIfDisposed();
        var run = new QueryRun(name, Options);
        return new DryadJob(_launcher.Start(Planner(run, cancellationToken).ForOutputs(outputs), run, cancellationToken).Job);
    }

    public override string Explain(NamedQuery query, ExplainFormat format)
    {
        ThrowIfDisposed();
        return Planner(query.Name, CancellationToken.None).ForClient(query.Expression, isScalar: false).Explain(format);
    }

    public override int CheckSlots()
    {
        ThrowIfDisposed();
        return _backend.CheckSlots();
    }

    protected override void Close()
    {
        _results.Dispose();
        _backend.Dispose();
        _launcher.Dispose();
    }

    private static ResultReader<T> ReaderOf<T>(PlannedJob planned, CompiledCode code) =>
        (ResultReader<T>)Activator.CreateInstance(code.Assembly.GetType(planned.ResultReader!, throwOnError: true)!)!;

    protected override QueryPlanner Planner(string? name, CancellationToken cancellationToken) =>
        Planner(new QueryRun(name, Options), cancellationToken);

    private QueryPlanner Planner(QueryRun run, CancellationToken cancellationToken) =>
        new(
            new PlannerContext(
                this,
                Options,
                _backend.Slots,
                _backend.SlotMemoryBytes,
                _backend.IsDistributed,
                scans => _launcher.Measure(scans, run, cancellationToken),
                source => _launcher.Survey(source, run, cancellationToken)
            )
        );
}
