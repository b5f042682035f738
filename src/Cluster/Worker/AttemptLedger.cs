using DryadNet.Jobs;
using DryadNet.Protocol;

namespace DryadNet.Cluster;

/// <summary>
/// A worker's attempts, and what it tells the head of them. It keeps the reports that a head may have died without reading, so that
/// the next head learns of every attempt exactly one way: as running, with its report to follow, or as ended. Thread-safe.
/// </summary>
internal sealed class AttemptLedger(int slots)
{
    private readonly Lock _gate = new();
    private readonly Dictionary<AttemptId, WorkerAttempt> _running = [];

    // An attempt holds its slot until the head has read its report, so the unread reports are among the last one for each slot.
    // The others are kept for a head whose machine lost the end of its journal.
    private readonly int _mostRecent = 16 * slots;
    private readonly Queue<AttemptReport> _recent = new();
    private readonly List<AttemptReport> _commits = [];
    private Outbox<WorkerEvent> _events = new();

    public WorkerAttempt[] Running()
    {
        lock (_gate)
        {
            return [.. _running.Values];
        }
    }

    public WorkerAttempt? Find(AttemptId attempt)
    {
        lock (_gate)
        {
            return _running.GetValueOrDefault(attempt);
        }
    }

    public void Add(AttemptId id, WorkerAttempt attempt)
    {
        lock (_gate)
        {
            _running[id] = attempt;
        }
    }

    /// <param name="report">How the attempt ended.</param>
    /// <param name="isCommit">Whether the report must be kept as long as its job, since a commit without one counts as never begun.</param>
    public void End(AttemptReport report, bool isCommit)
    {
        lock (_gate)
        {
            _running.Remove(report.Attempt);
            _events.Send(new AttemptReported(report));
            if (isCommit)
            {
                _commits.Add(report);
                return;
            }

            _recent.Enqueue(report);
            if (_recent.Count > _mostRecent)
            {
                _recent.Dequeue();
            }
        }
    }

    public void ForgetJob(int job)
    {
        lock (_gate)
        {
            _commits.RemoveAll(report => report.Attempt.Job == job);
        }
    }

    public void ReportProgress()
    {
        lock (_gate)
        {
            if (_running.Count > 0)
            {
                _events.Send(new AttemptsAdvanced([.. _running.Select(entry => new AttemptProgress(entry.Key, entry.Value.Progress))]));
            }
        }
    }

    /// <summary>Starts the events for a new call to the head.</summary>
    /// <param name="arrive">Makes the first event, from the attempts that run and the reports that were kept.</param>
    public Outbox<WorkerEvent> Redirect(Func<AttemptId[], AttemptReport[], WorkerArrived> arrive)
    {
        lock (_gate)
        {
            _events = new Outbox<WorkerEvent>();
            _events.Send(arrive([.. _running.Keys], [.. _recent, .. _commits]));
            return _events;
        }
    }
}
