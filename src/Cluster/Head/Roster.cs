using DryadNet.Jobs;
using DryadNet.Protocol;

namespace DryadNet.Cluster;

/// <summary>The workers that were members when the head last ran, and that this head still expects back. Thread-safe.</summary>
internal sealed class Roster
{
    private readonly Lock _gate = new();
    private readonly Dictionary<WorkerId, WorkerArrived> _expected;
    private readonly HashSet<WorkerId> _returning = [];
    private readonly TaskCompletionSource _settled = new(TaskCreationOptions.RunContinuationsAsynchronously);

    public Roster(IEnumerable<MemberRecord> members)
    {
        _expected = members.ToDictionary(member => member.Id, member => member.Arrival);
        Update(() => { });
    }

    /// <summary>Ends when each of them has returned or was given up.</summary>
    public Task Settled => _settled.Task;

    public Dictionary<WorkerId, WorkerArrived> Expected()
    {
        lock (_gate)
        {
            return new(_expected);
        }
    }

    /// <summary>Whether the worker may resume its membership. If so, <see cref="Returned"/> must follow.</summary>
    public bool Admit(WorkerId worker, Guid membership)
    {
        lock (_gate)
        {
            return _expected.GetValueOrDefault(worker)?.Peer.Membership == membership && _returning.Add(worker);
        }
    }

    /// <summary>Called once the scheduler knows what the worker holds.</summary>
    public void Returned(WorkerId worker) => Update(() => _expected.Remove(worker));

    /// <summary>Stops expecting those of the absent workers that meet the condition, and returns them.</summary>
    public MemberRecord[] GiveUp(Func<WorkerArrived, bool> condition)
    {
        MemberRecord[] absent = [];
        Update(() =>
        {
            absent =
            [
                .. from worker in _expected
                where !_returning.Contains(worker.Key) && condition(worker.Value)
                select new MemberRecord(worker.Key, worker.Value),
            ];
            Array.ForEach(absent, worker => _expected.Remove(worker.Id));
        });
        return absent;
    }

    private void Update(Action change)
    {
        lock (_gate)
        {
            change();
            if (_expected.Count == 0)
            {
                _settled.TrySetResult();
            }
        }
    }
}
