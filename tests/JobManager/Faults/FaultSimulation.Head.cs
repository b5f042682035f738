using DryadNet.Jobs;

namespace DryadNet.Scheduling.Tests;

// The virtual head, which keeps the journal, holds commands back until it is synced, and is killed and started again.
internal sealed partial class FaultSimulation
{
    private const double GraceSeconds = 5;

    private readonly VirtualJournal _journal = new();
    private readonly Queue<(long Writes, Command Command)> _held = new();
    private readonly HashSet<DatasetId> _owned = [];
    private readonly HashSet<FaultyWorker> _awaited = [];
    private long _writesToSync;
    private long _writesSynced;
    private bool _isHeadUp = true;
    private bool _isRecovering;

    /// <summary>What the head was doing each time that it was killed.</summary>
    public HashSet<string> KilledWhile { get; } = [];

    /// <summary>How often the head has been killed. Messages to or from an earlier head are lost.</summary>
    private int Life { get; set; }

    protected override void Execute(Command command)
    {
        Trace = (31 * Trace) + (long)(1000 * Now) + command.GetType().Name.Length;
        switch (command)
        {
            case AppendEntry append:
                _journal.Append(append.Job, append.Entry);
                return;
            case KeepDataset keep:
                _journal.Store(keep.Dataset.Id, keep.Dataset);
                return;
            case SyncJournal:
                StartSync();
                return;
            case StartAttempt start:
                Assert.False(Find(start.Worker).IsForgotten);
                CheckIsNeeded(start.Spec, Find(start.Worker));
                break;
        }

        _held.Enqueue((_writesToSync, command));
        CarryOutSynced();
    }

    private void Notify(SchedulerEvent happened)
    {
        if (_isHeadUp)
        {
            Post(happened);
        }
    }

    private void AfterUnlessKilled(double seconds, Action action)
    {
        int life = Life;
        After(
            seconds,
            () =>
            {
                if (life == Life)
                {
                    action();
                }
            }
        );
    }

    private void OnceHeadIsUp(Action action) => After(_isHeadUp ? 0 : 0.5, () => (_isHeadUp ? action : () => OnceHeadIsUp(action))());

    private void CarryOutSynced()
    {
        while (_held.TryPeek(out (long Writes, Command Command) next) && next.Writes <= _writesSynced)
        {
            CarryOut(_held.Dequeue().Command);
        }
    }

    private void StartSync()
    {
        long writes = _writesToSync = _journal.Writes;
        double seconds = 0.2 * Random.NextDouble();
        AfterUnlessKilled(
            seconds,
            () =>
            {
                _journal.Sync(writes);
                _writesSynced = Math.Max(_writesSynced, writes);
                CarryOutSynced();
            }
        );

        // A sync comes before each step that cannot be undone, so the moments around it are the dangerous ones.
        KillHeadSometimes(0.1, 4 * seconds);
    }

    private void KillHeadSometimes(double chance, double withinSeconds)
    {
        if (IsFaulty && Random.NextDouble() < chance)
        {
            AfterUnlessKilled(withinSeconds * Random.NextDouble(), KillHead);
        }
    }

    /// <summary>The system writes files back by itself, so that sometimes no entry is lost.</summary>
    private void FlushOrKillSometimes()
    {
        if (_isHeadUp)
        {
            _journal.Sync(Random.Next(3) == 0 ? _journal.Writes : 0);
            KillHeadSometimes(0.1, 1);
        }
    }

    private void KillHead()
    {
        KilledWhile.UnionWith(_workers.SelectMany(worker => worker.Running.Values).Select(spec => RoleOf(spec).ToString()));
        KilledWhile.Add(_isRecovering ? "Recovering" : "Running");
        (Life, _isHeadUp, _writesToSync, _writesSynced) = (Life + 1, false, 0, 0);
        _held.Clear();
        _survivors.Clear();
        _journal.Crash(Random);
        After(3 * Random.NextDouble(), RestartHead);
    }

    private void RestartHead()
    {
        (Scheduler, _isHeadUp, _isRecovering) = (new Scheduler(_options), true, true);
        (StoredDataset[] datasets, JournaledJob[] jobs) = (_journal.Datasets, _journal.Jobs);
        Post(new HeadRestarted(datasets, jobs));
        foreach (StoredDataset orphan in datasets.Where(dataset => !_owned.Contains(dataset.Id)))
        {
            Post(new DatasetReleased(orphan.Id));
        }

        foreach (Client client in jobs.Select(job => _clients[job.Submission.Job]).Where(client => client.End is null))
        {
            AfterUnlessKilled(2 * Random.NextDouble(), () => AskAgain(client));
        }

        _awaited.Clear();
        _awaited.UnionWith(_workers.Where(worker => !worker.IsForgotten));
        foreach (FaultyWorker worker in _awaited)
        {
            AfterUnlessKilled((Happens(2) ? 3 * GraceSeconds : 1) * Random.NextDouble(), () => Return(worker));
        }

        AfterUnlessKilled(GraceSeconds, EndRecovery);
        KillHeadSometimes(0.15, 1.5);
    }

    private void Return(FaultyWorker worker)
    {
        if (worker.IsDead || worker.IsForgotten)
        {
            return;
        }

        (worker.HeadLife, worker.IsLate) = (Life, !_isRecovering);
        NoteSurvivors(worker);
        Post(new WorkerReturned(worker.Info, [.. worker.Outputs.Keys], [.. worker.Running.Keys], [.. worker.Reports.Values]));
        if (worker.IsDraining)
        {
            Tell(worker, new WorkerDraining(worker.Info.Id));
        }

        if (_awaited.Remove(worker) && _awaited.Count == 0)
        {
            EndRecovery();
        }
    }

    private void EndRecovery()
    {
        if (_isRecovering)
        {
            _isRecovering = false;
            Losses += _awaited.Count(worker => !worker.IsDead);
            GiveUpOutputsOf(_awaited);
            Post(new RecoveryEnded());
        }
    }
}
