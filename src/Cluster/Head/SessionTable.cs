using System.Collections.Concurrent;
using DryadNet.Protocol;
using Grpc.Core;

namespace DryadNet.Cluster;

/// <summary>The sessions of the clients, by their ids.</summary>
internal sealed class SessionTable : IDisposable
{
    // A client that dies closes its connection, which ends its session at once. A silent one may only be sitting in a debugger.
    private const int SilentTerms = 8;
    private static readonly TimeSpan ProgressInterval = TimeSpan.FromMilliseconds(100);

    private readonly ConcurrentDictionary<Guid, Session> _sessions = new();
    private readonly Lock _announcing = new();
    private readonly ClusterPool _pool;
    private readonly JobTable _jobs;
    private readonly LeaseTable _leases;
    private readonly HeadJournal _journal;
    private readonly Timer _timer;

    public SessionTable(ClusterPool pool, JobTable jobs, LeaseTable leases, HeadJournal journal)
    {
        (_pool, _jobs, _leases, _journal) = (pool, jobs, leases, journal);
        _timer = new Timer(_ => ForEach(session => session.ReportProgress()), null, ProgressInterval, ProgressInterval);
        pool.Changed += AnnounceCapacity;
    }

    public Session Get(Guid id) => _sessions.GetValueOrDefault(id) ?? throw Session.Ended();

    /// <summary>
    /// Takes over the sessions of the head that ran before, with their jobs and datasets. A client may stay away for as long as it
    /// may be silent.
    /// </summary>
    public void Recover(HeadState state)
    {
        Session Find(Guid id) => _sessions.GetOrAdd(id, Create);

        state.Sessions.ForEach(id => Find(id));
        state.Datasets.ForEach(kept => Find(kept.Session).Own(kept.Dataset.Id));
        state.Jobs.ForEach(job => Find(job.Submission.Request.Session).OwnDatasetsOf(job.Submission.Request.Plan));
        foreach (HeadJob job in _jobs.Recover(state, request => Find(request.Session).ObserverOf(request)))
        {
            Find(job.Request.Session).Own(job);
        }

        ForEach(session =>
        {
            if (state.Sessions.Contains(session.Id))
            {
                _leases.Grant(SilentTerms, () => End(session, null));
            }
            else
            {
                End(session, null);
            }
        });
    }

    public async Task ServeAsync(SessionRequest request, IServerStreamWriter<SessionEvent> stream, CancellationToken call)
    {
        Session session = request.Resumes is { } id
            ? _sessions.GetValueOrDefault(id)
                ?? throw Calls.NotFound("The session has expired, or the head was restarted with another state folder.")
            : Open();
        var expired = new TaskCompletionSource(TaskCreationOptions.RunContinuationsAsynchronously);
        using var ending = CancellationTokenSource.CreateLinkedTokenSource(call);
        Lease lease = _leases.Grant(SilentTerms, expired.SetResult);
        Outbox<SessionEvent> events;
        lock (_announcing)
        {
            events = session.Attach(new SessionOpened(session.Id, lease, _pool.Capacity()), request.Jobs);
        }

        Task sending = events.PumpAsync(stream, ending.Token);
        await Task.WhenAny(sending, expired.Task);
        _leases.Revoke(lease);
        End(session, events);
        await ending.CancelAsync();
        await sending;
    }

    public async Task<Empty> CloseAsync(Guid id)
    {
        await (_sessions.GetValueOrDefault(id)?.CloseAsync() ?? Task.CompletedTask);
        return Empty.Value;
    }

    public void Dispose() => _timer.Dispose();

    private Session Create(Guid id)
    {
        _pool.AddContext(id);
        return new Session(id, _pool, _jobs, _journal);
    }

    private Session Open()
    {
        Session session = _sessions.GetOrAdd(Guid.NewGuid(), Create);
        _journal.AddSession(session.Id);
        return session;
    }

    /// <summary>Closes a session whose client has gone, unless the client has come back or it is the head that is going.</summary>
    private void End(Session session, Outbox<SessionEvent>? events)
    {
        if (session.IsAttachedTo(events) && !_pool.IsHandingOver)
        {
            _sessions.TryRemove(session.Id, out _);
            _ = session.CloseAsync();
        }
    }

    private void AnnounceCapacity()
    {
        lock (_announcing)
        {
            var changed = new CapacityChanged(_pool.Capacity());
            ForEach(session => session.Send(changed));
        }
    }

    private void ForEach(Action<Session> action)
    {
        foreach (KeyValuePair<Guid, Session> entry in _sessions)
        {
            action(entry.Value);
        }
    }
}
