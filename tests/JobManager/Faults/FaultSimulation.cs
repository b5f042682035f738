using DryadNet.Jobs;
using DryadNet.Simulation;

namespace DryadNet.Scheduling.Tests;

/// <summary>
/// Random jobs on a random cluster. For a while workers die, hang, drain, fail and damage their files, and messages are delayed and
/// repeated. If asked for, the head is killed too. Then the cluster heals, and every job must end with the right answer or a reason
/// that the faults justify.
/// </summary>
internal sealed partial class FaultSimulation : VirtualCluster
{
    private readonly List<FaultyWorker> _workers = [];
    private readonly Dictionary<int, Client> _clients = [];
    private readonly HashSet<AttemptId> _attemptIds = [];
    private readonly SchedulerOptions _options;
    private readonly bool _isCluster;
    private readonly bool _gathers;
    private readonly double _healsAt;
    private readonly double _faultRate;
    private int _uploads;

    public FaultSimulation(int seed, bool killsHead = false)
        : this(new SchedulerOptions(killsHead || seed % 5 != 0) { IsLateAsPublished = seed % 7 == 0, IsJournaled = killsHead }, seed) { }

    private FaultSimulation(SchedulerOptions options, int seed)
        : base(options, seed)
    {
        _options = options;
        _isCluster = options.IsCluster;
        _gathers = seed % 3 == 1;
        _healsAt = !options.IsJournaled && Random.Next(10) == 0 ? 0 : Random.Next(5, 60);

        // Where the head's death is the only fault, nothing justifies an error.
        _faultRate = options.IsJournaled && seed % 5 == 0 ? 0 : 0.1 * Random.NextDouble() * Random.NextDouble();
    }

    /// <summary>A hash of all commands, in order.</summary>
    public long Trace { get; private set; }

    public IEnumerable<JobEnd> Ends => _clients.Values.Select(client => client.End);

    /// <summary>The outputs that were destroyed or cut off, by worker or by file.</summary>
    private int Losses { get; set; }

    private bool IsFaulty => Now < _healsAt;

    public void Run()
    {
        for (int count = _isCluster ? Random.Next(1, 7) : 1; count > 0; count--)
        {
            Join();
        }

        for (int count = Random.Next(1, 4); count > 0; count--)
        {
            Submit(
                Random.Next(3) == 0 ? Upload() : null,
                Random.GetItems([StageRole.Result, StageRole.Commit, StageRole.Materialize], 1)[0]
            );
        }

        if (_isCluster)
        {
            Every(0.5, 0.5, () => Notify(new Ticked()));
            Every(1, Random.NextDouble(), Misbehave);
        }

        if (_options.IsJournaled)
        {
            Every(1, Random.NextDouble(), FlushOrKillSometimes);
        }

        Assert.True(RunUntil(() => _clients.Values.All(client => client.End is not null), _healsAt + 2000), "A job did not end.");
        RunUntil(() => false, Math.Max(Now, _healsAt) + 30);
        Assert.True(RunUntil(() => _journal.IsEmpty, Now + 60), "The journal kept a job or a dataset.");
        Assert.True(Scheduler.IsEmpty, "The scheduler kept state.");
        Assert.All(
            _workers.Where(worker => !worker.IsDead && !worker.IsForgotten),
            worker => Assert.Equal((0, 0), (worker.Outputs.Count, worker.Running.Count))
        );
        Assert.DoesNotContain(Scheduler.Workers(), worker => worker.IsDraining);
    }

    private void CarryOut(Command command)
    {
        switch (command)
        {
            case StartAttempt start:
                Assert.True(_attemptIds.Add(start.Spec.Id), "Two attempts have the same id.");
                Send(start.Worker, worker => Start(worker, start.Spec));
                break;
            case DropDataset drop:
                _journal.Store(drop.Dataset, null);
                break;
            case CancelAttempt cancel:
                Send(
                    cancel.Worker,
                    worker => After(Random.NextDouble(), () => End(worker, new AttemptReport(cancel.Attempt, AttemptOutcome.Canceled)))
                );
                break;
            case FreeOutput free:
                Send(free.Location.Worker, worker => Free(worker, free.Location));
                break;
            case CopyOutput copy:
                Send(copy.To, worker => AfterUnlessKilled(Random.NextDouble(), () => Copy(worker, copy)));
                break;
            case ReleaseWorker release:
                Losses += _workers.Count(worker => worker.IsUsable) < 2 ? 2 : 0;
                Find(release.Worker).IsDead = Find(release.Worker).IsForgotten = true;
                break;
            case DeliverResult result:
                AfterUnlessKilled(Random.NextDouble(), () => Read(_clients[result.Job], result));
                break;
            case FinishJob finish:
                OnEnded(_clients[finish.Job], finish.End);
                break;
        }
    }

    private FaultyWorker Find(WorkerId id) => _workers[id.Value];

    private bool Happens(double weight) => IsFaulty && Random.NextDouble() < weight * _faultRate;

    private double Delay() =>
        !_isCluster ? 0
        : Happens(1) ? 10 * Random.NextDouble()
        : 0.01 * Random.NextDouble();

    private bool IsLinked(FaultyWorker worker) => _isHeadUp && worker.HeadLife == Life;

    /// <summary>A command of a head that has died may still arrive, but not once the worker has joined the next one.</summary>
    private void Send(WorkerId id, Action<FaultyWorker> action)
    {
        FaultyWorker worker = Find(id);
        int life = Life;
        worker.LastCommandAt = Math.Max(worker.LastCommandAt, Now + Delay()) + 1e-6;
        After(
            worker.LastCommandAt - Now,
            () =>
            {
                if (!worker.IsDead && worker.HeadLife == life)
                {
                    action(worker);
                }
            }
        );
    }

    private void Tell(FaultyWorker worker, SchedulerEvent happened)
    {
        if (IsLinked(worker))
        {
            Tell(happened);
        }
    }

    private void Tell(SchedulerEvent happened)
    {
        for (int times = _isCluster && Happens(2) ? 2 : 1; times > 0; times--)
        {
            AfterUnlessKilled(Delay(), () => Notify(happened));
        }
    }

    private void Join()
    {
        var worker = new FaultyWorker(
            new WorkerInfo(new WorkerId(_workers.Count), $"w{_workers.Count}", $"r{Random.Next(2)}", Random.Next(1, 4))
        )
        {
            HeadLife = _isHeadUp ? Life : -1,
        };
        _workers.Add(worker);
        Notify(new WorkerJoined(worker.Info));
    }

    private void Misbehave()
    {
        FaultyWorker[] usable = [.. _workers.Where(worker => worker.IsUsable)];
        if (Happens(3) || (usable.Length == 0 && !IsFaulty))
        {
            Join();
        }

        foreach (FaultyWorker worker in usable)
        {
            worker.Slowdown =
                Happens(2) ? 20
                : IsFaulty ? worker.Slowdown
                : 1;
            worker.FailsEverything = Happens(0.3) || (IsFaulty && worker.FailsEverything);
            if (Happens(1) && worker.Outputs.Count > 0)
            {
                Losses++;
                worker.Damaged.Add(worker.Outputs.Keys.ElementAt(Random.Next(worker.Outputs.Count)));
                _unreadable.UnionWith(worker.Damaged);
            }

            if (Happens(0.5))
            {
                worker.IsDraining = true;
                Tell(worker, new WorkerDraining(worker.Info.Id));
            }

            if (Happens(1))
            {
                // One in three is only given up for dead.
                Losses++;
                worker.IsDead = Random.Next(3) > 0;
                After(
                    3 * Random.NextDouble(),
                    () =>
                    {
                        worker.IsForgotten = true;
                        GiveUpOutputsOf([worker]);
                        Notify(new WorkerLost(worker.Info.Id));
                        Tell(worker, new WorkerJoined(worker.Info));
                    }
                );
            }
        }
    }
}
