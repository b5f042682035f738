using System.Collections.Concurrent;
using DryadNet.Protocol;
using Grpc.Core;

namespace DryadNet.Cluster;

/// <summary>The sessions of the clients, by their leases.</summary>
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
    private readonly Timer _timer;

    public SessionTable(ClusterPool pool, JobTable jobs, LeaseTable leases)
    {
        (_pool, _jobs, _leases) = (pool, jobs, leases);
        _timer = new Timer(_ => ForEach(session => session.ReportProgress()), null, ProgressInterval, ProgressInterval);
        pool.Changed += AnnounceCapacity;
    }

    public Session Get(Guid id) => _sessions.GetValueOrDefault(id) ?? throw Session.Ended();

    public async Task ServeAsync(IServerStreamWriter<SessionEvent> events, CancellationToken call)
    {
        var session = new Session(_pool, _jobs);
        var expired = new TaskCompletionSource(TaskCreationOptions.RunContinuationsAsynchronously);
        using var ending = CancellationTokenSource.CreateLinkedTokenSource(call);
        Lease lease = _leases.Grant(SilentTerms, expired.SetResult);
        lock (_announcing)
        {
            session.Events.Send(new SessionOpened(lease, _pool.Capacity()));
            _sessions[lease.Id] = session;
        }

        Task sending = session.Events.PumpAsync(events, ending.Token);
        await Task.WhenAny(sending, expired.Task);
        _leases.Revoke(lease);
        _sessions.TryRemove(lease.Id, out _);
        _ = session.CloseAsync();
        await ending.CancelAsync();
        await sending;
    }

    public async Task<Empty> CloseAsync(Guid id)
    {
        await (_sessions.GetValueOrDefault(id)?.CloseAsync() ?? Task.CompletedTask);
        return Empty.Value;
    }

    public void Dispose()
    {
        _timer.Dispose();
        ForEach(session => session.CloseAsync());
    }

    private void AnnounceCapacity()
    {
        lock (_announcing)
        {
            var changed = new CapacityChanged(_pool.Capacity());
            ForEach(session => session.Events.Send(changed));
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
