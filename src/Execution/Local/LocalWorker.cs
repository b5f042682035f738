using System.Diagnostics;
using System.Globalization;
using DryadNet.Coordination;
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
    private readonly Dictionary<int, LocalRun> _jobs = [];
    private readonly SlotThreads _threads = new();

    public LocalWorker(int slots, long slotMemoryBytes, MemoryAccount channelMemory)
    {
        Turns = new SlotTurns(slots, slotMemoryBytes, channelMemory);
        Loop = new EventLoop(this, isCluster: false);
        Loop.Post(new WorkerJoined(new WorkerInfo(Id, "local", "", slots) { SlotMemoryBytes = slotMemoryBytes }));
    }

    public static WorkerId Id => new(1);

    public EventLoop Loop { get; }

    public LocalOutputs Outputs { get; } = new();

    public SlotTurns Turns { get; }

    public JobHandle Submit(JobSubmission submission, JobEnvironment environment, LiveResult? result, LogWriter? log, bool holdsFailed)
    {
        int number = Loop.NewJobNumber();
        var job = new LocalRun(
            environment,
            submission.Code?.Loaded,
            CultureInfo.CurrentCulture,
            LogsConsole: log is not null && submission.UsesConsole,
            IsNested: _threads.IsCaller,
            result
        );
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
            new JobSubmitted(number, submission.Id, submission.Plan, job.IsNested) { Record = record },
            holdsFailed
        );
    }

    /// <summary>Tells the loop how far the job's attempts are. Only the job's status depends on that, so it is done on demand.</summary>
    public void PostProgress(int job)
    {
        LocalAttempt[] attempts;
        lock (_gate)
        {
            attempts = _jobs.TryGetValue(job, out LocalRun? found) ? [.. found.Attempts.Values] : [];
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
            LocalRun job = _jobs[command.Spec.Id.Job];
            job.Attempts.Add(command.Spec.Id.Serial, attempt = new LocalAttempt(this, job, command));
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

    public void Forget(LocalRun job, LocalAttempt attempt)
    {
        lock (_gate)
        {
            job.Attempts.Remove(attempt.Id.Serial);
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
        LocalRun? job;
        lock (_gate)
        {
            _jobs.Remove(command.Job, out job);
        }

        job!.Result?.Dispose();
        job.Environment.Dispose();
    }

    /// <summary>Cancels the jobs and waits for them, unless it is one of their attempts that calls.</summary>
    public void Dispose()
    {
        LocalRun[] jobs;
        lock (_gate)
        {
            jobs = [.. _jobs.Values];
        }

        foreach (LocalRun job in jobs)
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
}
