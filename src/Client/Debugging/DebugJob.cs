using System.Diagnostics;
using System.Linq.Expressions;
using DryadNet.Jobs;
using DryadNet.Operators;
using DryadNet.Planner.Analysis;
using DryadNet.Planner.Translation;
using DryadNet.Storage;
using DryadNet.Vertex;

namespace DryadNet.Debugging;

/// <summary>One job of the debug context: what sources and sinks need, and its status. Disposing it before its end cancels it.</summary>
internal sealed class DebugJob : IDisposable
{
    private readonly long _started = Stopwatch.GetTimestamp();
    private readonly IProgress<JobStatus>? _progress;
    private readonly CancellationToken _callersToken;
    private readonly CancellationTokenSource _cancellation;
    private readonly CounterTally? _tally;

    public DebugJob(
        IDryadProvider owner,
        DryadOptions options,
        IReadOnlyList<Expression> queries,
        JobAnalysis analysis,
        CancellationToken token,
        CancellationToken closed
    )
    {
        _progress = options.Progress;
        _callersToken = token;
        Analysis = analysis;
        _tally = analysis.Counters.Count > 0 ? new CounterTally(analysis.Surroundings.Counters) : null;
        _cancellation = CancellationTokenSource.CreateLinkedTokenSource([token, closed, .. analysis.Tokens]);
        Status = new JobStatus { Id = $"debug-{Guid.NewGuid():N}", State = JobState.Running };
        Context = LoneContext.Create(Status.Id, options, _cancellation.Token);
        Interpreter = new QueryInterpreter(owner, Context, queries);
        _progress?.Report(Status);
    }

    public JobAnalysis Analysis { get; }

    public VertexContext Context { get; }

    public QueryInterpreter Interpreter { get; }

    public JobStatus Status { get; private set; }

    /// <summary>Does a part of the job. An exception ends the job on its way to the caller.</summary>
    public T Run<T>(Func<T> step)
    {
        // The user's exception is never caught, so a debugger stops where it is thrown.
        JobState? end = JobState.Failed;
        CounterTally? outer = CounterTally.Current;
        try
        {
            CounterTally.Current = _tally ?? outer;
            Context.Cancellation.ThrowIfCancellationRequested();
            using var stores = StoreScope.Enter(Context);
            T result = step();
            end = null;
            return result;
        }
        catch (OperationCanceledException) when (_callersToken.IsCancellationRequested)
        {
            throw new OperationCanceledException(_callersToken);
        }
        finally
        {
            CounterTally.Current = outer;
            if (end is { } state)
            {
                End(_cancellation.IsCancellationRequested ? JobState.Canceled : state);
            }
        }
    }

    public T RunToEnd<T>(Func<T> work)
    {
        T result = Run(work);
        End(JobState.Succeeded);
        return result;
    }

    public void End(JobState state)
    {
        if (Status.State != JobState.Running)
        {
            return;
        }

        Status = Status with
        {
            State = state,
            Progress = state == JobState.Succeeded ? 1 : 0,
            Elapsed = Stopwatch.GetElapsedTime(_started),
            BytesRead = Context.BytesRead,
            RowsSkipped = Context.RowsSkipped,
            Counters = _tally?.Totals ?? Status.Counters,
        };
        JobStatus ended = Status;
        foreach (DryadCounter counter in Analysis.Counters)
        {
            counter.Follow(() => ended);
        }

        _progress?.Report(Status);
    }

    public void Dispose()
    {
        Interpreter.Dispose();
        Context.Job.Dispose();
        _cancellation.Dispose();
        End(JobState.Canceled);
    }
}
