using DryadNet.Jobs;
using DryadNet.Simulation;

namespace DryadNet.Scheduling.Tests;

/// <summary>
/// Random jobs on a random cluster. For a while workers die, hang, drain, fail and damage their files, and messages are delayed and
/// repeated. Then the cluster heals, and every job must end with the right answer or a reason that the faults justify.
/// </summary>
internal sealed partial class FaultSimulation : VirtualCluster
{
    private readonly List<FaultyWorker> _workers = [];
    private readonly Dictionary<int, Client> _clients = [];
    private readonly bool _isCluster;
    private readonly bool _gathers;
    private readonly double _healsAt;
    private readonly double _faultRate;
    private int _uploads;

    public FaultSimulation(int seed)
        : base(new SchedulerOptions(IsCluster: seed % 5 != 0) { IsLateAsPublished = seed % 7 == 0 }, seed)
    {
        _isCluster = seed % 5 != 0;
        _gathers = seed % 3 == 1;
        _healsAt = Random.Next(10) == 0 ? 0 : Random.Next(5, 60);
        _faultRate = 0.1 * Random.NextDouble() * Random.NextDouble();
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
            Every(0.5, 0.5, () => Post(new Ticked()));
            Every(1, Random.NextDouble(), Misbehave);
        }

        Assert.True(RunUntil(() => _clients.Values.All(client => client.End is not null), _healsAt + 2000), "A job did not end.");
        RunUntil(() => false, Math.Max(Now, _healsAt) + 30);
        Assert.True(Scheduler.IsEmpty, "The scheduler kept state.");
        Assert.All(
            _workers.Where(worker => !worker.IsDead && !worker.IsForgotten),
            worker => Assert.Equal((0, 0), (worker.Outputs.Count, worker.Running.Count))
        );
        Assert.DoesNotContain(Scheduler.Workers(), worker => worker.IsDraining);
    }

    protected override void Execute(Command command)
    {
        Trace = (31 * Trace) + (long)(1000 * Now) + command.GetType().Name.Length;
        switch (command)
        {
            case StartAttempt start:
                Assert.False(Find(start.Worker).IsForgotten);
                Send(start.Worker, worker => Start(worker, start.Spec));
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
                Send(copy.To, worker => After(Random.NextDouble(), () => Copy(worker, copy)));
                break;
            case ReleaseWorker release:
                Losses += _workers.Count(worker => worker.IsUsable) < 2 ? 2 : 0;
                Find(release.Worker).IsDead = Find(release.Worker).IsForgotten = true;
                break;
            case DeliverResult result:
                After(Random.NextDouble(), () => Read(_clients[result.Job], result));
                break;
            case FinishJob finish:
                Assert.Null(_clients[finish.Job].End);
                _clients[finish.Job].End = finish.End;
                Finish(_clients[finish.Job]);
                break;
        }
    }

    private FaultyWorker Find(WorkerId id) => _workers[id.Value];

    private bool Happens(double weight) => IsFaulty && Random.NextDouble() < weight * _faultRate;

    private double Delay() =>
        !_isCluster ? 0
        : Happens(1) ? 10 * Random.NextDouble()
        : 0.01 * Random.NextDouble();

    private void Send(WorkerId id, Action<FaultyWorker> action)
    {
        FaultyWorker worker = Find(id);
        worker.LastCommandAt = Math.Max(worker.LastCommandAt, Now + Delay()) + 1e-6;
        After(
            worker.LastCommandAt - Now,
            () =>
            {
                if (!worker.IsDead)
                {
                    action(worker);
                }
            }
        );
    }

    private void Tell(SchedulerEvent happened)
    {
        for (int times = _isCluster && Happens(2) ? 2 : 1; times > 0; times--)
        {
            After(Delay(), () => Post(happened));
        }
    }

    private void Join()
    {
        var worker = new FaultyWorker(
            new WorkerInfo(new WorkerId(_workers.Count), $"w{_workers.Count}", $"r{Random.Next(2)}", Random.Next(1, 4))
        );
        _workers.Add(worker);
        Post(new WorkerJoined(worker.Info));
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
            }

            if (Happens(0.5))
            {
                worker.IsDraining = true;
                Tell(new WorkerDraining(worker.Info.Id));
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
                        Post(new WorkerLost(worker.Info.Id));
                        Tell(new WorkerJoined(worker.Info));
                    }
                );
            }
        }
    }
}
