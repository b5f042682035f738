using DryadNet.Protocol;

namespace DryadNet.Cluster;

/// <summary>The latest workers that went away without being dismissed, so that lists can show them. Thread-safe.</summary>
internal sealed class LostWorkers
{
    private const int MostRemembered = 100;

    private static readonly TimeSpan LongestRemembered = TimeSpan.FromDays(1);

    private readonly List<WorkerSummary> _lost = [];

    public void Add(WorkerArrived worker, string reason)
    {
        var summary = new WorkerSummary(
            worker.Name,
            WorkerState.Lost,
            worker.Slots,
            0,
            0,
            worker.MemoryBytes,
            worker.Rack,
            worker.Machine,
            worker.Pid,
            worker.Peer.Url
        )
        {
            LostAt = DateTimeOffset.UtcNow,
            LostBecause = reason,
        };
        lock (_lost)
        {
            Forget(worker.Name);
            _lost.Add(summary);
            _lost.RemoveRange(0, Math.Max(_lost.Count - MostRemembered, 0));
        }
    }

    /// <summary>A worker that joins under the name of a lost one takes its place.</summary>
    public void Forget(string name)
    {
        lock (_lost)
        {
            _lost.RemoveAll(worker => worker.Name == name);
        }
    }

    /// <summary>The members, followed by the lost workers. One that rejoined before its old lease ran out is only a member.</summary>
    public WorkerSummary[] After(WorkerSummary[] members)
    {
        lock (_lost)
        {
            _lost.RemoveAll(worker => DateTimeOffset.UtcNow - worker.LostAt > LongestRemembered);
            return [.. members, .. _lost.ExceptBy(members.Select(member => member.Name), worker => worker.Name)];
        }
    }
}
