using DryadNet.Protocol;

namespace DryadNet.Cluster;

/// <summary>
/// The leases of workers and clients. Silence is counted in ticks, so a head that was itself suspended expires nobody. Thread-safe.
/// </summary>
internal sealed class LeaseTable : IDisposable
{
    private const int TicksPerTerm = 6;

    private readonly Dictionary<Guid, Holder> _holders = [];
    private readonly TimeSpan _term;
    private readonly TimeSpan _restartTime;
    private readonly Timer _timer;

    public LeaseTable(TimeSpan term, TimeSpan restartTime = default)
    {
        (_term, _restartTime) = (term, restartTime);
        _timer = new Timer(_ => Tick(), null, term / TicksPerTerm, term / TicksPerTerm);
    }

    /// <param name="terms">For how many terms its holder may stay silent.</param>
    /// <param name="expired">Called, outside any lock, if it does for longer.</param>
    public Lease Grant(int terms, Action expired)
    {
        var lease = new Lease(Guid.NewGuid(), _term) { RestartTime = _restartTime };
        lock (_holders)
        {
            _holders.Add(lease.Id, new Holder(terms * TicksPerTerm, expired));
        }

        return lease;
    }

    public Empty Renew(Lease lease)
    {
        lock (_holders)
        {
            (_holders.GetValueOrDefault(lease.Id) ?? throw Calls.NotFound("The lease has ended.")).SilentTicks = 0;
            return Empty.Value;
        }
    }

    public void Revoke(Lease lease)
    {
        lock (_holders)
        {
            _holders.Remove(lease.Id);
        }
    }

    public void Dispose() => _timer.Dispose();

    private void Tick()
    {
        List<Holder> silent = [];
        lock (_holders)
        {
            foreach ((Guid id, Holder holder) in _holders)
            {
                if (++holder.SilentTicks > holder.MostSilentTicks)
                {
                    _holders.Remove(id);
                    silent.Add(holder);
                }
            }
        }

        silent.ForEach(holder => holder.Expired());
    }

    private sealed record Holder(int MostSilentTicks, Action Expired)
    {
        public int SilentTicks { get; set; }
    }
}
