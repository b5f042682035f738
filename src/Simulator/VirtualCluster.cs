using DryadNet.Scheduling;

namespace DryadNet.Simulation;

/// <summary>The real scheduler under virtual time. A subclass plays the workers. The same seed gives the same run.</summary>
internal abstract class VirtualCluster(SchedulerOptions options, int seed)
{
    private readonly PriorityQueue<Action, (double Seconds, long Order)> _agenda = new();
    private long _order;

    /// <summary>Seconds since the start.</summary>
    public double Now { get; private set; }

    public Random Random { get; } = new(seed);

    protected Scheduler Scheduler { get; set; } = new(options);

    /// <summary>Normally distributed around 1, but cut off at a half.</summary>
    public double RandomFactor(double deviation) =>
        deviation == 0
            ? 1
            : Math.Max(1 + (deviation * Math.Sqrt(-2 * Math.Log(1 - Random.NextDouble())) * Math.Cos(Math.Tau * Random.NextDouble())), 0.5);

    /// <summary>Things that are due at the same time happen in the order in which they were planned.</summary>
    public void After(double seconds, Action action) => _agenda.Enqueue(action, (Now + seconds, _order++));

    public void Every(double seconds, double firstAfter, Action action)
    {
        Action? repeat = null;
        repeat = () =>
        {
            action();
            After(seconds, repeat!);
        };
        After(firstAfter, repeat);
    }

    /// <summary>Gives the scheduler an event now. Its commands must not post events themselves, but plan them.</summary>
    public void Post(SchedulerEvent happened)
    {
        foreach (Command command in Scheduler.Handle(happened, TimeSpan.FromSeconds(Now)))
        {
            Execute(command);
        }
    }

    /// <summary>False if the time ran out first.</summary>
    protected bool RunUntil(Func<bool> isDone, double latestSeconds)
    {
        while (!isDone())
        {
            if (!_agenda.TryPeek(out _, out (double Seconds, long Order) due) || due.Seconds > latestSeconds)
            {
                return false;
            }

            Now = due.Seconds;
            _agenda.Dequeue()();
        }

        return true;
    }

    protected abstract void Execute(Command command);
}
