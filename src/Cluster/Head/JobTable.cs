using DryadNet.Jobs;
using DryadNet.Protocol;
using DryadNet.Recording;
using DryadNet.Watching;
using Microsoft.Extensions.Logging;

namespace DryadNet.Cluster;

/// <summary>The jobs that run, and the latest of those that ended. Thread-safe.</summary>
internal sealed class JobTable(ClusterPool pool, BlobStore blobs, UnfinishedJobs unfinished, LogFolder logs, ILogger log) : IDisposable
{
    private const int MostRemembered = 200;

    private readonly Lock _gate = new();
    private readonly Dictionary<string, HeadJob> _running = [];
    private readonly Queue<JobSummary> _history = new();
    private readonly CancellationTokenSource _stopping = new();

    public ReplayKeeper Replays { get; } = new(pool, blobs, logs);

    /// <summary>Starts the job, or returns null and says which of its blobs are missing.</summary>
    public HeadJob? Submit(Guid context, JobPlan plan, JobPackage package, Action<AttemptSummary>? observe, out BlobId[] missing)
    {
        BlobId[] needed = package.Blobs();
        lock (_gate)
        {
            if (_stopping.IsCancellationRequested || _running.ContainsKey(package.Id))
            {
                throw Calls.Aborted(
                    _stopping.IsCancellationRequested
                        ? "The head is stopping, and takes no more jobs."
                        : $"A job named {package.Id} is already running."
                );
            }

            blobs.Pin(needed);
            if ((missing = blobs.Missing(needed)).Length > 0)
            {
                blobs.Unpin(needed);
                return null;
            }

            string? note = unfinished.Add(plan, package);

            // A job's failure is its owner's news, and no fault of the head.
            var telemetry = new JobTelemetry(package.Id, package.Program, log, failures: LogLevel.Information);
            var attempts = new AttemptFeed(telemetry.Add + observe);
            var job = new HeadJob(pool.Submit(context, plan, package, StartLog(plan, package), attempts.Add), package.Program, plan);
            _running.Add(package.Id, job);
            job.Ended = RetireAsync(job, package, note, telemetry);
            return job;
        }
    }

    public HeadJob? FindRunning(string id)
    {
        lock (_gate)
        {
            return _running.GetValueOrDefault(id);
        }
    }

    public JobSummary Describe(string id)
    {
        lock (_gate)
        {
            return _running.GetValueOrDefault(id)?.Describe()
                ?? _history.LastOrDefault(job => job.Status.Id == id)
                ?? throw Calls.NotFound(
                    $"The head knows no job '{id}'. It remembers those that run and the last {MostRemembered} that ended; "
                        + "`dryad jobs` lists them."
                );
        }
    }

    public StoredLog LogOf(string id) =>
        logs.Find(id) ?? throw Calls.NotFound($"The head knows no job '{id}' that has a log; `dryad jobs` lists its jobs.");

    public JobSummary[] List()
    {
        lock (_gate)
        {
            return [.. _history.Concat(_running.Values.Select(job => job.Describe())).OrderBy(job => job.Submitted)];
        }
    }

    public Empty Cancel(CancelRequest request)
    {
        FindRunning(request.JobId)?.Handle.Abort(request.Error);
        return Empty.Value;
    }

    /// <summary>After the delay, runs the cleanup stages of the jobs that a head with the same state left unfinished.</summary>
    public void CleanUpAfterPredecessor(TimeSpan delay)
    {
        foreach ((string note, JobPlan plan, JobPackage package) in unfinished.Read())
        {
            _ = CleanUpAsync(note, plan, package, delay);
        }
    }

    public Task StopAsync(JobError reason)
    {
        HeadJob[] jobs;
        lock (_gate)
        {
            _stopping.Cancel();
            jobs = [.. _running.Values];
        }

        pool.IsClosing = true;
        Array.ForEach(jobs, job => job.Handle.Abort(reason));
        return Task.WhenAll(jobs.Select(job => job.Ended));
    }

    public void Dispose()
    {
        Replays.Dispose();
        _stopping.Dispose();
    }

    private LogWriter? StartLog(JobPlan plan, JobPackage package) =>
        plan.Description is { } description
            ? Recorder.Start(
                logs,
                package.Id,
                package.Program,
                plan,
                () => description,
                error => log.NotRecorded(package.Id, error.Message)
            )
            : null;

    private async Task CleanUpAsync(string note, JobPlan plan, JobPackage package, TimeSpan delay)
    {
        await Task.Delay(delay, _stopping.Token);
        var context = Guid.NewGuid();
        if (Submit(context, plan, package with { Program = $"cleanup after {package.Program}" }, null, out _) is { } job)
        {
            await job.Ended;
            pool.Forget(context);
        }

        if (!_stopping.IsCancellationRequested)
        {
            PrivateFiles.Remove(note);
        }
    }

    private async Task<JobEnd> RetireAsync(HeadJob job, JobPackage package, string? note, JobTelemetry telemetry)
    {
        JobEnd end = await job.Handle.Completion.ConfigureAwait(ConfigureAwaitOptions.ForceYielding);
        if (job.Handle.Failed is { } attempt)
        {
            end = end with { Error = await Replays.KeepAsync(attempt, package, end.Error!) };
        }

        blobs.Unpin(package.Blobs());
        if (note is not null)
        {
            PrivateFiles.Remove(note);
        }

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
}
