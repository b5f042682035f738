using DryadNet.Coordination;
using DryadNet.Jobs;
using DryadNet.Protocol;
using DryadNet.Recording;
using DryadNet.Scheduling;
using DryadNet.Watching;
using Microsoft.Extensions.Logging;

namespace DryadNet.Cluster;

/// <summary>The jobs that run, and the latest of those that ended, also under an earlier head. Thread-safe.</summary>
internal sealed class JobTable(ClusterPool pool, BlobStore blobs, HeadJournal journal, LogFolder logs, LogIndex index, ILogger log)
    : IDisposable
{
    private const int MostRemembered = 200;

    private readonly Lock _gate = new();
    private readonly Dictionary<string, HeadJob> _running = [];
    private readonly Queue<JobSummary> _history = new();
    private readonly DateTimeOffset _started = DateTimeOffset.UtcNow;
    private JobSummary[]? _earlier;
    private bool _isStopping;

    public ReplayKeeper Replays { get; } = new(pool, blobs, logs);

    /// <summary>Starts the job, or returns null and says which of its blobs are missing.</summary>
    public HeadJob? Submit(SubmitRequest request, Action<AttemptSummary>? observe, out BlobId[] missing)
    {
        string id = request.Package.Id;
        if (!id.All(c => char.IsAsciiLetterOrDigit(c) || c == '-'))
        {
            // The id becomes a part of a file's name.
            throw Calls.Aborted("A job's id may have only letters, digits and hyphens.");
        }

        BlobId[] needed = request.Package.Blobs();
        lock (_gate)
        {
            if (_isStopping || _running.ContainsKey(id))
            {
                throw Calls.Aborted(
                    _isStopping ? "The head is stopping, and takes no more jobs." : $"A job named {id} is already running."
                );
            }

            blobs.Pin(needed);
            if ((missing = blobs.Missing(needed)).Length > 0)
            {
                blobs.Unpin(needed);
                return null;
            }

            var submission = new SubmissionRecord(pool.NextNumber(), request, DateTimeOffset.UtcNow);
            journal.Begin(submission);
            Starting job = Prepare(submission, observe, isResumed: false);
            return Track(job, pool.Loop.Submit(job.Event, job.HoldsFailed));
        }
    }

    /// <summary>Takes over the jobs and datasets of the head that ran before.</summary>
    public HeadJob[] Recover(HeadState state, Func<SubmitRequest, Action<AttemptSummary>?> observerOf)
    {
        lock (_gate)
        {
            state.LostJobs.ForEach(_history.Enqueue);
            if (!state.HasData)
            {
                return [];
            }

            state.Jobs.ForEach(job => blobs.Pin(job.Submission.Request.Package.Blobs()));
            Starting[] jobs = [.. state.Jobs.Select(job => Prepare(job.Submission, observerOf(job.Submission.Request), isResumed: true))];
            JobHandle[] handles = pool.Loop.Recover(
                [.. state.Datasets.Select(kept => kept.Dataset)],
                [.. jobs.Zip(state.Jobs, (job, kept) => new JournaledJob(job.Event, kept.Entries))],
                submitted => jobs.Any(job => job.Event.Job == submitted.Job && job.HoldsFailed)
            );
            return [.. jobs.Zip(handles, Track)];
        }
    }

    /// <summary>Why the head does not have a job that a client submitted to an earlier head.</summary>
    public string WhyLost(string id)
    {
        lock (_gate)
        {
            return _history.LastOrDefault(job => job.Status.Id == id)?.Error
                ?? $"Job {id} could not be resumed when the head restarted, since its journal is missing.";
        }
    }

    public HeadJob? FindRunning(string id)
    {
        lock (_gate)
        {
            return _running.GetValueOrDefault(id);
        }
    }

    public JobSummary Describe(string id) =>
        FindRunning(id)?.Describe()
        ?? Array.Find(List(), job => job.Status.Id == id)
        ?? throw Calls.NotFound(
            $"The head knows no job '{id}'. It remembers those that run and the last {MostRemembered} that ended; `dryad jobs` lists them."
        );

    public StoredLog LogOf(string id) =>
        logs.Find(id) ?? throw Calls.NotFound($"The head knows no job '{id}' that has a log; `dryad jobs` lists its jobs.");

    public JobSummary[] List()
    {
        // The logs are read when somebody first asks, so that they do not delay a restart.
        _earlier ??= Array.FindAll(index.List(), job => job.Submitted < _started && job.Status.State > JobState.Running);
        lock (_gate)
        {
            IEnumerable<JobSummary> ended = _earlier
                .ExceptBy(_running.Keys.Concat(_history.Select(job => job.Status.Id)), job => job.Status.Id)
                .Concat(_history)
                .TakeLast(MostRemembered);
            return [.. ended.Concat(_running.Values.Select(job => job.Describe())).OrderBy(job => job.Submitted)];
        }
    }

    public Empty Cancel(CancelRequest request)
    {
        FindRunning(request.JobId)?.Handle.Abort(request.Error);
        return Empty.Value;
    }

    public Task StopAsync(JobError reason)
    {
        HeadJob[] jobs;
        lock (_gate)
        {
            _isStopping = true;
            jobs = [.. _running.Values];
        }

        pool.IsClosing = true;
        Array.ForEach(jobs, job => job.Handle.Abort(reason));
        return Task.WhenAll(jobs.Select(job => job.Ended));
    }

    public void Dispose() => Replays.Dispose();

    private Starting Prepare(SubmissionRecord submission, Action<AttemptSummary>? observe, bool isResumed)
    {
        (JobPlan plan, JobPackage package) = (submission.Request.Plan, submission.Request.Package);
        pool.AddJob(submission.Number, submission.Request);

        // A job's failure is its owner's news, and no fault of the head.
        var telemetry = new JobTelemetry(package.Id, package.Program, log, failures: LogLevel.Information);
        Action<LogRecord> record = new AttemptFeed(telemetry.Add + observe).Add;
        LogWriter? writer = plan.Description is { } description
            ? Recorder.Start(
                logs,
                package.Id,
                package.Program,
                plan,
                () => description,
                error => log.NotRecorded(package.Id, error.Message),
                isResumed ? submission.Submitted : null
            )
            : null;
        var submitted = new JobSubmitted(submission.Number, package.Id, plan)
        {
            Record = writer is null ? record : record + writer.Add,
            Age = isResumed && DateTimeOffset.UtcNow - submission.Submitted is { Ticks: > 0 } age ? age : TimeSpan.Zero,
        };
        return new Starting(submission, submitted, writer, telemetry);
    }

    private HeadJob Track(Starting starting, JobHandle handle)
    {
        var job = new HeadJob(handle, starting.Submission);
        starting.Log?.Status = () => handle.Status;
        _running.Add(handle.Id, job);
        job.Ended = RetireAsync(job, starting.Telemetry);
        return job;
    }

    private async Task<JobEnd> RetireAsync(HeadJob job, JobTelemetry telemetry)
    {
        JobPackage package = job.Request.Package;
        JobEnd end = await job.Handle.Completion.ConfigureAwait(ConfigureAwaitOptions.ForceYielding);
        if (job.Handle.Failed is { } attempt)
        {
            end = end with { Error = await Replays.KeepAsync(attempt, package, end.Error!) };
        }

        blobs.Unpin(package.Blobs());
        lock (_gate)
        {
            _running.Remove(job.Handle.Id);
            _history.Enqueue(job.Describe() with { Error = end.Error?.Message });
            if (_history.Count > MostRemembered)
            {
                _history.Dequeue();
            }
        }

        telemetry.End(end.Status, end.Error);
        return end;
    }

    /// <summary>A job that is about to be given to the loop.</summary>
    private sealed record Starting(SubmissionRecord Submission, JobSubmitted Event, LogWriter? Log, JobTelemetry Telemetry)
    {
        public bool HoldsFailed => Log is not null && Submission.Request.Package.Code is not null;
    }
}
