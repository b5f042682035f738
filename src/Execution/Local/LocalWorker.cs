using System.Diagnostics;
using System.Globalization;
using System.Reflection;
using DryadNet.Jobs;
using DryadNet.Recording;
using DryadNet.Scheduling;
using DryadNet.Vertex;
using DryadNet.Watching;

namespace DryadNet.Execution;

/// <summary>Carries out the scheduler's commands in this process.</summary>
internal sealed class LocalWorker : IWorkerPool, IDisposable
{
    private readonly Lock _gate = new();
    private readonly Dictionary<int, Job> _jobs = [];
    private readonly SlotThreads _threads = new();

    public LocalWorker(int slots, long slotMemoryBytes)
    {
        Loop = new EventLoop(this, isCluster: false);
        Loop.Post(new WorkerJoined(new WorkerInfo(Id, "local", "", slots) { SlotMemoryBytes = slotMemoryBytes }));
    }

    public static WorkerId Id => new(1);

    public EventLoop Loop { get; }

    public LocalOutputs Outputs { get; } = new();

    public JobHandle Submit(JobSubmission submission, JobEnvironment environment, LogWriter? log, bool holdsFailed)
    {
        int number = Loop.NewJobNumber();
        var job = new Job(environment, submission.Code?.Loaded, CultureInfo.CurrentCulture, IsRecorded: log is not null);
        lock (_gate)
        {
            _jobs.Add(number, job);
        }

        Action<LogRecord>? record = log is null ? null : log.Add;
        if (submission.Observer is { } observer)
        {
            record += new AttemptFeed(observer.Add).Add;
        }

        return job.Handle = Loop.Submit(
            new JobSubmitted(number, submission.Id, submission.Plan, IsNested: _threads.IsCaller) { Record = record },
            holdsFailed
        );
    }

    /// <summary>Tells the loop how far the job's attempts are. Only the job's status depends on that, so it is done on demand.</summary>
    public void PostProgress(int job)
    {
        LocalAttempt[] attempts;
        lock (_gate)
        {
            attempts = _jobs.TryGetValue(job, out Job? found) ? [.. found.Attempts.Values] : [];
        }

        foreach (LocalAttempt attempt in attempts)
        {
            Loop.Post(new AttemptProgressed(attempt.Id, attempt.Progress));
        }
    }

    public void Start(StartAttempt command)
    {
        LocalAttempt attempt;
        lock (_gate)
        {
            Job job = _jobs[command.Spec.Id.Job];
            job.Attempts.Add(command.Spec.Id.Serial, attempt = new LocalAttempt(this, job, command.Spec));
        }

        try
        {
            _threads.Add(attempt);
        }
        catch (Exception exception)
        {
            attempt.Fail(EngineThread.NotStarted(exception));
            attempt.Report();
        }
    }

    public void Cancel(CancelAttempt command)
    {
        lock (_gate)
        {
            _jobs[command.Attempt.Job].Attempts.GetValueOrDefault(command.Attempt.Serial)?.Cancel();
        }
    }

    public void Free(FreeOutput command) => Outputs.Unpin(command.Location.Output);

    public void Copy(CopyOutput command) => throw new UnreachableException("There is no other worker to copy from.");

    public void Release(ReleaseWorker command) => throw new UnreachableException("The local worker never drains.");

    public void Finish(FinishJob command)
    {
        Job? job;
        lock (_gate)
        {
            _jobs.Remove(command.Job, out job);
        }

        job!.Environment.Dispose();
    }

    /// <summary>Cancels the jobs and waits for them, unless it is one of their attempts that calls.</summary>
    public void Dispose()
    {
        Job[] jobs;
        lock (_gate)
        {
            jobs = [.. _jobs.Values];
        }

        foreach (Job job in jobs)
        {
            job.Handle!.Abort();
        }

        for (int i = 0; i < jobs.Length && !_threads.IsCaller; i++)
        {
            jobs[i].Handle!.Completion.Wait();
        }

        _threads.Dispose();
        Loop.Dispose();
    }

    /// <param name="Environment">What its attempts share.</param>
    /// <param name="Code">Its vertex assembly.</param>
    /// <param name="Culture">The client's own, which may have settings that its name does not tell.</param>
    /// <param name="IsRecorded">Whether it has a log, which takes what its attempts print.</param>
    private sealed record Job(JobEnvironment Environment, Assembly? Code, CultureInfo Culture, bool IsRecorded)
    {
        public Dictionary<int, LocalAttempt> Attempts { get; } = [];

        public JobHandle? Handle { get; set; }
    }

    private sealed class LocalAttempt(LocalWorker worker, Job job, AttemptSpec spec) : SlotThreads.IWork, IDisposable
    {
        private readonly CancellationTokenSource _cancellation = new();
        private readonly List<OutputId> _pinned = [];

        // Made on the event loop, so that it is there for a consumer that starts before this attempt does.
        private readonly MemoryPipe? _pipe = spec.WritesPipe
            ? worker.Outputs.AddPipe(new OutputLocation(spec.Id.Output, LocalWorker.Id), spec.PartitionCount)
            : null;
        private VertexContext? _context;
        private VertexOutput? _output;
        private AttemptReport? _report;

        public AttemptId Id => spec.Id;

        public double Progress => _context?.Progress ?? 0;

        // Callbacks on the token are the user's code, which must not run on the event loop.
        public void Cancel() => _ = _cancellation.CancelAsync();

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
                _report = new AttemptReport(spec.Id, AttemptOutcome.Failed) { Failure = Failure.From(exception) };
            }
        }

        public void Report()
        {
            EngineThread.Shield(HandOver, Fail);
            lock (worker._gate)
            {
                job.Attempts.Remove(spec.Id.Serial);
            }

            Dispose();
            worker.Loop.Post(new AttemptEnded(_report!));
        }

        public void Dispose() => _cancellation.Dispose();

        private void Execute()
        {
            CultureInfo.CurrentCulture = job.Culture;
            _context = AttemptRunner.CreateContext(
                spec,
                job.Environment,
                input => worker.Outputs.Open(input, spec.FirstPartition, _pinned, _cancellation.Token),
                _cancellation.Token
            );
            _context.Pipe = _pipe;
            PrintedText? printed = job.IsRecorded ? PrintedText.Begin() : null;
            _report = AttemptRunner.Run(spec, job.Code, _context, out _output);
            _report = _report with { Console = printed?.End() };
        }

        private void HandOver()
        {
            _pipe?.Close(isComplete: _output is not null);
            _pinned.ForEach(worker.Outputs.Unpin);
            if (_pipe is null && _output is not null)
            {
                worker.Outputs.Add(spec.Id.Output, _output);
            }
            else if (_pipe is not null && _output is null)
            {
                worker.Outputs.Unpin(spec.Id.Output);
            }
        }
    }
}
