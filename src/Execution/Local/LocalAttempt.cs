using System.Globalization;
using System.Reflection;
using DryadNet.Coordination;
using DryadNet.Jobs;
using DryadNet.Scheduling;
using DryadNet.Vertex;
using DryadNet.Watching;

namespace DryadNet.Execution;

/// <summary>What the attempts of one job in this process share.</summary>
/// <param name="Environment">What their code sees.</param>
/// <param name="Code">The vertex assembly.</param>
/// <param name="Culture">The client's own, which may have settings that its name does not tell.</param>
/// <param name="LogsConsole">Whether the job's log takes what they print.</param>
/// <param name="IsNested">Whether an attempt of another job waits for this one, and lends it its slot.</param>
/// <param name="Result">Set if the program reads the result's rows as they are made.</param>
internal sealed record LocalRun(
    JobEnvironment Environment,
    Assembly? Code,
    CultureInfo Culture,
    bool LogsConsole,
    bool IsNested,
    LiveResult? Result
)
{
    public Dictionary<int, LocalAttempt> Attempts { get; } = [];

    public JobHandle? Handle { get; set; }
}

/// <summary>One attempt on a thread of this process.</summary>
internal sealed class LocalAttempt(LocalWorker worker, LocalRun job, StartAttempt command) : SlotThreads.IWork, IDisposable
{
    private readonly AttemptSpec _spec = command.Spec;
    private readonly CancellationTokenSource _cancellation = new();
    private readonly List<OutputId> _pinned = [];

    // Made on the event loop, so that it is there for a consumer that starts before this attempt does.
    private readonly MemoryPipe? _pipe = command.Spec.WritesPipe
        ? worker.Outputs.AddPipe(new OutputLocation(command.Spec.Id.Output, LocalWorker.Id), command.Spec.PartitionCount)
        : null;
    private VertexContext? _context;
    private VertexOutput? _output;
    private AttemptReport? _report;

    public AttemptId Id => _spec.Id;

    public double Progress => _context?.Progress ?? 0;

    public void Cancel()
    {
        // Callbacks on the token are the user's code, which must not run on the event loop.
        _ = _cancellation.CancelAsync();
        job.Result?.Wake();
    }

    public void Run()
    {
        try
        {
            Execute();
        }
        catch (Exception exception)
        {
            Fail(exception);
        }
    }

    /// <summary>For a failure of the engine around the vertex's code. If that code has failed already, its error stands.</summary>
    public void Fail(Exception exception)
    {
        _output?.Dispose();
        _output = null;
        if (_report?.Failure is null)
        {
            _report = new AttemptReport(Id, AttemptOutcome.Failed) { Failure = Failure.From(exception) };
        }
    }

    public void Report()
    {
        EngineThread.Shield(HandOver, Fail);
        worker.Forget(job, this);
        Dispose();
        worker.Loop.Post(new AttemptEnded(_report!));
    }

    public void Dispose() => _cancellation.Dispose();

    private void Execute()
    {
        CultureInfo.CurrentCulture = job.Culture;
        using SlotTurns.Turn? turn = job.IsNested ? null : worker.Turns.Begin(Id.Job);
        _context = AttemptRunner.CreateContext(
            _spec,
            job.Environment,
            input => worker.Outputs.Open(input, _spec.FirstPartition, _pinned, _cancellation.Token),
            _cancellation.Token
        );
        if (turn is not null)
        {
            _context.MemoryBytes = turn.MemoryBytes;
            _context.BetweenBatches = turn.Offer;
        }

        ResultPipe? live =
            job.Result is { } result && command.ResultPiece is { } index
                ? new ResultPipe(result, index, _spec.PartitionCount, SetWaiting, _cancellation.Token)
                : null;
        _context.Pipe = (RowPipe?)live ?? _pipe;
        AttemptConsole? printed = job.LogsConsole ? AttemptConsole.Begin() : null;
        _report = AttemptRunner.Run(_spec, job.Code, _context, out _output);
        _report = _report with { Console = printed?.End() };
        live?.OnFailed(_report.Failure?.Original);

        void SetWaiting(bool isWaiting)
        {
            turn?.SetWaiting(isWaiting);
            worker.Loop.Post(new AttemptWaited(Id, isWaiting));
        }
    }

    private void HandOver()
    {
        _pipe?.Close(isComplete: _output is not null);
        _pinned.ForEach(worker.Outputs.Unpin);
        if (_pipe is null && _output is not null)
        {
            worker.Outputs.Add(Id.Output, _output);
        }
        else if (_pipe is not null && _output is null)
        {
            worker.Outputs.Unpin(Id.Output);
        }
    }
}
