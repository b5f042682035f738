using DryadNet.Jobs;
using DryadNet.Protocol;
using DryadNet.Scheduling;

namespace DryadNet.Cluster;

/// <summary>
/// What one client context owns: its jobs, its datasets and its vertex hosts. All of it goes when the session closes. Thread-safe.
/// </summary>
internal sealed class Session(ClusterPool pool, JobTable jobs)
{
    private readonly Lock _gate = new();
    private readonly Guid _context = Guid.NewGuid();
    private readonly Dictionary<HeadJob, Task> _running = [];
    private readonly HashSet<DatasetId> _datasets = [];
    private Task? _closing;

    public Outbox<SessionEvent> Events { get; } = new();

    public static Exception Ended() =>
        Calls.NotFound("The head has ended this context's session, and freed its jobs and materialized tables.");

    public SubmitReply Submit(SubmitRequest request)
    {
        (JobPlan plan, JobPackage package) = (request.Plan, request.Package);
        Action<AttemptSummary>? tell = request.IsObserved ? attempt => Events.Send(new AttemptSummarized(package.Id, attempt)) : null;
        lock (_gate)
        {
            if (_closing is not null)
            {
                throw Ended();
            }

            if (jobs.Submit(_context, plan, package, tell, out BlobId[] missing) is { } job)
            {
                _datasets.UnionWith(plan.Stages.Select(stage => stage.Dataset).OfType<DatasetId>());
                _running.Add(job, ReportEndAsync(job));
            }

            return new SubmitReply(missing);
        }
    }

    public void Adopt(DatasetId dataset, DatasetPart[] parts)
    {
        lock (_gate)
        {
            pool.Loop.Post(new DatasetUploaded(dataset, parts));
            _datasets.Add(dataset);
            if (_closing is not null)
            {
                Free(dataset);
                throw Ended();
            }
        }
    }

    public Empty Free(DatasetId dataset)
    {
        lock (_gate)
        {
            if (_datasets.Remove(dataset))
            {
                pool.Loop.Post(new DatasetReleased(dataset));
            }

            return Empty.Value;
        }
    }

    public void ReportProgress()
    {
        lock (_gate)
        {
            foreach (JobStatus status in _running.Keys.Select(job => pool.Loop.StatusOf(job.Handle.Number)).OfType<JobStatus>())
            {
                Events.Send(new JobProgressed(status));
            }
        }
    }

    public Task CloseAsync()
    {
        lock (_gate)
        {
            foreach (HeadJob job in _running.Keys)
            {
                job.Handle.Abort();
            }

            return _closing ??= ReleaseAsync(Task.WhenAll(_running.Values));
        }
    }

    private async Task ReportEndAsync(HeadJob job)
    {
        JobEnd end = await job.Ended.ConfigureAwait(ConfigureAwaitOptions.ForceYielding);
        lock (_gate)
        {
            _running.Remove(job);
            Events.Send(new JobEnded(end));
        }
    }

    private async Task ReleaseAsync(Task jobsEnded)
    {
        await jobsEnded;
        lock (_gate)
        {
            Array.ForEach([.. _datasets], dataset => Free(dataset));
        }

        pool.Forget(_context);
        Events.Close();
    }
}
