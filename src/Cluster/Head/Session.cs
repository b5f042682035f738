using DryadNet.Jobs;
using DryadNet.Protocol;
using DryadNet.Scheduling;

namespace DryadNet.Cluster;

/// <summary>
/// What one client context owns: its jobs, its datasets and its vertex hosts. All of it goes when the session closes. A job stays in
/// the session, and in the journal, until the client has confirmed that it knows how the job ended. Thread-safe.
/// </summary>
internal sealed class Session(Guid id, ClusterPool pool, JobTable jobs, HeadJournal journal)
{
    private readonly Lock _gate = new();
    private readonly Dictionary<string, OwnedJob> _jobs = [];
    private readonly HashSet<DatasetId> _datasets = [];
    private volatile Outbox<SessionEvent>? _events;
    private Task? _closing;

    public Guid Id => id;

    public static Exception Ended() =>
        Calls.NotFound("The head has ended this context's session, and freed its jobs and materialized tables.");

    /// <summary>Does nothing while no client is attached.</summary>
    public void Send(SessionEvent happened) => _events?.Send(happened);

    /// <summary>Sends all further events to this client, beginning with what it has missed.</summary>
    /// <param name="opened">The first event.</param>
    /// <param name="awaited">The jobs that the client still waits for. It has no use for the others.</param>
    public Outbox<SessionEvent> Attach(SessionOpened opened, string[] awaited)
    {
        lock (_gate)
        {
            if (_closing is not null)
            {
                throw Ended();
            }

            var events = new Outbox<SessionEvent>();
            events.Send(opened with { LostJobs = awaited.Except(_jobs.Keys).ToDictionary(job => job, jobs.WhyLost) });
            Interlocked.Exchange(ref _events, events)?.Close();
            foreach ((string name, OwnedJob owned) in _jobs)
            {
                if (owned.End is { } end)
                {
                    Send(new JobEnded(end));
                }
                else if (!awaited.Contains(name))
                {
                    owned.Job.Handle.Abort();
                }
            }

            return events;
        }
    }

    /// <summary>Whether these are the events of the client that was attached last. Null stands for no client at all.</summary>
    public bool IsAttachedTo(Outbox<SessionEvent>? events) => _events == events;

    public SubmitReply Submit(SubmitRequest request)
    {
        lock (_gate)
        {
            if (_closing is not null)
            {
                throw Ended();
            }

            BlobId[] missing = [];
            if (!_jobs.ContainsKey(request.Package.Id))
            {
                OwnDatasetsOf(request.Plan);
                if (jobs.Submit(request, ObserverOf(request), out missing) is { } job)
                {
                    Own(job);
                }
            }

            return new SubmitReply(missing);
        }
    }

    /// <summary>Passes the job's attempts on to the client, if it has asked for them.</summary>
    public Action<AttemptSummary>? ObserverOf(SubmitRequest request) =>
        request.IsObserved ? attempt => Send(new AttemptSummarized(request.Package.Id, attempt)) : null;

    public void Own(HeadJob job)
    {
        lock (_gate)
        {
            var owned = new OwnedJob(job);
            _jobs.Add(job.Handle.Id, owned);
            owned.Reported = ReportEndAsync(owned);
        }
    }

    public void Own(DatasetId dataset)
    {
        lock (_gate)
        {
            _datasets.Add(dataset);
            journal.SetOwner(dataset, id);
        }
    }

    public void OwnDatasetsOf(JobPlan plan) => Array.ForEach([.. plan.Stages.Select(stage => stage.Dataset).OfType<DatasetId>()], Own);

    /// <summary>Takes an upload, and ends once the journal has it.</summary>
    public Task AdoptAsync(DatasetId dataset, DatasetPart[] parts)
    {
        lock (_gate)
        {
            Own(dataset);
            pool.Loop.Post(new DatasetUploaded(dataset, parts));
            if (_closing is not null)
            {
                Free(dataset);
                throw Ended();
            }
        }

        return journal.SyncAsync();
    }

    public Empty Free(DatasetId dataset)
    {
        lock (_gate)
        {
            if (_datasets.Remove(dataset))
            {
                journal.Disown(dataset);
                pool.Loop.Post(new DatasetReleased(dataset));
            }

            return Empty.Value;
        }
    }

    public Empty Acknowledge(string job)
    {
        lock (_gate)
        {
            if (_jobs.GetValueOrDefault(job) is { End: not null } owned)
            {
                _jobs.Remove(job);
                journal.RemoveJob(owned.Job.Handle.Number);
            }

            return Empty.Value;
        }
    }

    public void ReportProgress()
    {
        lock (_gate)
        {
            foreach (JobStatus status in _jobs.Values.Select(owned => pool.Loop.StatusOf(owned.Job.Handle.Number)).OfType<JobStatus>())
            {
                Send(new JobProgressed(status));
            }
        }
    }

    public Task CloseAsync()
    {
        lock (_gate)
        {
            // First, so that a head that takes over in the middle of this goes on closing the session.
            journal.RemoveSession(id);
            foreach (OwnedJob owned in _jobs.Values)
            {
                owned.Job.Handle.Abort();
            }

            return _closing ??= ReleaseAsync(Task.WhenAll(_jobs.Values.Select(owned => owned.Reported)));
        }
    }

    private async Task ReportEndAsync(OwnedJob owned)
    {
        JobEnd end = await owned.Job.Ended.ConfigureAwait(ConfigureAwaitOptions.ForceYielding);
        lock (_gate)
        {
            Send(new JobEnded(owned.End = end));
        }
    }

    private async Task ReleaseAsync(Task jobsEnded)
    {
        await jobsEnded;
        lock (_gate)
        {
            Array.ForEach([.. _jobs.Keys], job => Acknowledge(job));
            Array.ForEach([.. _datasets], dataset => Free(dataset));
        }

        pool.ForgetContext(id);
        _events?.Close();
    }

    private sealed class OwnedJob(HeadJob job)
    {
        public HeadJob Job => job;

        public Task Reported { get; set; } = Task.CompletedTask;

        public JobEnd? End { get; set; }
    }
}
