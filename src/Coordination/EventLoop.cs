using System.Diagnostics;
using DryadNet.Jobs;
using DryadNet.Replaying;
using DryadNet.Scheduling;

namespace DryadNet.Coordination;

/// <summary>
/// Gives a <see cref="Scheduler"/> its events, one at a time and with the time, and has its commands carried out. Thread-safe. The
/// loop has no thread: whoever posts an event runs it, so a slot that ends one attempt gets the next without a switch of threads.
/// </summary>
internal sealed class EventLoop : IDisposable
{
    private static readonly TimeSpan TickInterval = TimeSpan.FromMilliseconds(50);

    private readonly Lock _gate = new();
    private readonly Queue<SchedulerEvent> _events = new();
    private readonly Dictionary<int, JobHandle> _jobs = [];
    private readonly long _started = Stopwatch.GetTimestamp();
    private readonly IWorkerPool _pool;
    private readonly IJournal? _journal;
    private readonly SyncBarrier _barrier;
    private readonly InputHolds _holds;
    private readonly Scheduler _scheduler;
    private readonly Timer? _timer;
    private readonly TaskCompletionSource<JobError> _defect = new(TaskCreationOptions.RunContinuationsAsynchronously);
    private bool _handling;
    private int _lastJob;
    private int _lastUpload;

    /// <param name="pool">Carries out the commands.</param>
    /// <param name="isCluster">Whether workers can be slow or lost, so that the loop ticks and outputs are kept for recovery.</param>
    /// <param name="journal">Where to keep what <see cref="Recover"/> needs after a restart.</param>
    public EventLoop(IWorkerPool pool, bool isCluster, IJournal? journal = null)
    {
        (_pool, _journal) = (pool, journal);
        _barrier = new SyncBarrier(() => Post(new Ticked()));
        _holds = new InputHolds(_gate, free => _barrier.Run(() => pool.Free(free)));
        _scheduler = new Scheduler(new SchedulerOptions(isCluster) { HasSpareSlots = !isCluster, IsJournaled = journal is not null });
        _timer = isCluster ? new Timer(_ => Post(new Ticked()), null, TickInterval, TickInterval) : null;
    }

    /// <summary>Ends if the scheduler throws or the journal cannot be synced, after which every job fails with this error.</summary>
    public Task<JobError> Defect => _defect.Task;

    private TimeSpan Now => Stopwatch.GetElapsedTime(_started);

    /// <summary>A number for a job, under which the pool must know the job before it is submitted.</summary>
    public int NewJobNumber() => Interlocked.Increment(ref _lastJob);

    /// <summary>A name for partitions that a client uploads; see <see cref="DatasetUploaded"/>.</summary>
    public OutputId NewUpload() => new(0, Interlocked.Increment(ref _lastUpload));

    /// <param name="job">The job.</param>
    /// <param name="holdsFailed">Whether to set <see cref="JobHandle.Failed"/>, which the caller must then release.</param>
    public JobHandle Submit(JobSubmitted job, bool holdsFailed = false)
    {
        lock (_gate)
        {
            JobHandle handle = Add(job, holdsFailed);
            Post(job);
            return handle;
        }
    }

    /// <summary>
    /// Takes over the datasets and jobs of an earlier head, before any other event. Nothing runs until <see cref="RecoveryEnded"/> is
    /// posted. The handles are in the order of the jobs.
    /// </summary>
    public JobHandle[] Recover(
        IReadOnlyList<StoredDataset> datasets,
        IReadOnlyList<JournaledJob> jobs,
        Func<JobSubmitted, bool> holdsFailed
    )
    {
        lock (_gate)
        {
            JobHandle[] handles = [.. jobs.Select(job => Add(job.Submission, holdsFailed(job.Submission)))];
            Post(new HeadRestarted(datasets, jobs));
            return handles;
        }
    }

    /// <summary>Handles the event before it returns, unless the pool posts it in the middle of a command.</summary>
    public void Post(SchedulerEvent happened)
    {
        lock (_gate)
        {
            _events.Enqueue(happened);
            if (_handling)
            {
                return;
            }

            _handling = true;
            try
            {
                while (!Defect.IsCompleted && _events.TryDequeue(out SchedulerEvent? next))
                {
                    if (_barrier.Release() is { } cause)
                    {
                        Stop("The head stopped, because it could not write its journal.", cause);
                        break;
                    }

                    _holds.Observe(next);
                    foreach (Command command in _scheduler.Handle(next, Now))
                    {
                        Execute(command);
                    }
                }
            }
            catch (Exception exception)
            {
                Stop("The scheduler stopped on a defect in DryadNet; please report it.", exception);
            }

            _handling = false;
            if (Defect.IsCompleted)
            {
                FailAll(Defect.Result);
            }
        }
    }

    public IReadOnlyList<WorkerStatus> Workers()
    {
        lock (_gate)
        {
            return _scheduler.Workers();
        }
    }

    /// <summary>The job's figures, or null once it has ended.</summary>
    public JobStatus? StatusOf(int job)
    {
        lock (_gate)
        {
            return _jobs.TryGetValue(job, out JobHandle? handle) ? _scheduler.StatusOf(job, Now) ?? handle.LastStatus : null;
        }
    }

    /// <summary>Stops the ticks. Jobs that still run are their owners' to cancel.</summary>
    public void Dispose() => _timer?.Dispose();

    private void Stop(string why, Exception cause) => _defect.SetResult(new JobError($"{why} {cause.Message}", null, Failure.From(cause)));

    private JobHandle Add(JobSubmitted job, bool holdsFailed)
    {
        var handle = new JobHandle(this, job.Job, job.Id);
        _jobs.Add(job.Job, handle);
        if (holdsFailed)
        {
            _holds.Watch(job);
        }

        return handle;
    }

    private void Execute(Command command)
    {
        switch (command)
        {
            case AppendEntry append:
                _journal!.Append(append.Job, append.Entry);
                return;
            case KeepDataset keep:
                _journal!.Keep(keep.Dataset);
                return;
            case SyncJournal:
                _barrier.WaitFor(_journal!.SyncAsync());
                return;
            case FreeOutput free:
                _holds.Free(free);
                return;
            case StartAttempt start:
                _holds.OnStarted(start.Spec);
                break;
            case FinishJob finish:
                _jobs[finish.Job].LastStatus = finish.End.Status with { State = JobState.Running };
                break;
        }

        _barrier.Run(() => CarryOut(command));
    }

    private void CarryOut(Command command)
    {
        switch (command)
        {
            case StartAttempt start:
                _pool.Start(start);
                break;
            case CancelAttempt cancel:
                _pool.Cancel(cancel);
                break;
            case DropDataset drop:
                _journal!.Drop(drop.Dataset);
                break;
            case CopyOutput copy:
                _pool.Copy(copy);
                break;
            case ReleaseWorker release:
                _pool.Release(release);
                break;
            case DeliverResult result:
                _jobs[result.Job].Deliver(result.Index, result.Piece);
                break;
            case FinishJob finish:
                Finish(finish);
                break;
            default:
                throw new UnreachableException($"Nobody carries out {command}.");
        }
    }

    private void Finish(FinishJob finish)
    {
        JobHandle job = _jobs[finish.Job];
        try
        {
            // A replay is for stepping through code. It would only repeat a message about the data.
            HeldAttempt? failed = _holds.Finish(finish);
            if (finish.End.Error?.Cause?.Recurrence == Recurrence.Unknown)
            {
                job.Failed = failed;
            }
            else
            {
                failed?.Release();
            }

            _pool.Finish(finish);
        }
        finally
        {
            // Whatever goes wrong in clearing up, the job's owner learns how the job itself ended.
            job.Finish(finish.End);
            _jobs.Remove(finish.Job);
        }
    }

    // The scheduler's state cannot be trusted after it threw, so nothing more is started or freed, but nobody is left waiting.
    private void FailAll(JobError error)
    {
        _events.Clear();
        foreach (JobHandle job in _jobs.Values)
        {
            job.Finish(new JobEnd(new JobStatus { Id = job.Id, State = JobState.Failed }, error, null));
        }

        _jobs.Clear();
    }
}
