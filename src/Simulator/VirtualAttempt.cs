using DryadNet.Jobs;

namespace DryadNet.Simulation;

/// <summary>The bytes that an attempt reads, and how many of them come over its host's link and over its rack's.</summary>
internal readonly record struct Traffic(double Bytes, double FromOtherHosts, double FromOtherRacks);

/// <summary>An attempt going through its phases, at a rate that changes whenever somebody starts or stops using what it uses.</summary>
internal sealed class VirtualAttempt(
    VirtualCluster cluster,
    Machine machine,
    AttemptSpec spec,
    Phase[] phases,
    Traffic traffic,
    Action<VirtualAttempt> finished
)
{
    private readonly List<(Resource Resource, double Bytes)> _demands = [];
    private int _phase = -1;
    private double _ownSeconds;
    private double _phaseSeconds;
    private double _fraction;
    private double _updatedAt;
    private int _plannedEnd;

    public Machine Machine => machine;

    public AttemptSpec Spec => spec;

    public double StartedAt { get; } = cluster.Now;

    public double Progress => _phase < 0 ? 0 : (_phase + Fraction) / phases.Length * ShareOfNominalRows;

    /// <summary>An attempt that reads pipes reports the rows that it has read against a nominal number.</summary>
    private double ShareOfNominalRows =>
        Array.Exists(spec.Inputs, input => input.Pipes.Length > 0)
            ? SimulatedJob.SizeOf(traffic.Bytes).Rows / spec.Inputs.Sum(input => (double)input.RowsForProgress())
            : 1;

    private double Fraction => _phaseSeconds > 0 ? Math.Min(_fraction + ((cluster.Now - _updatedAt) / _phaseSeconds), 1) : _fraction;

    public void Start(double afterSeconds) => PlanEnd(afterSeconds);

    public void Stop()
    {
        _plannedEnd++;
        foreach ((Resource resource, _) in _demands)
        {
            resource.Users.Remove(this);
        }

        AdjustNeighbours();
        _demands.Clear();
    }

    private void PlanEnd(double seconds)
    {
        int end = ++_plannedEnd;
        cluster.After(
            seconds,
            () =>
            {
                if (end == _plannedEnd)
                {
                    NextPhase();
                }
            }
        );
    }

    private void NextPhase()
    {
        Stop();
        if (++_phase == phases.Length)
        {
            finished(this);
            return;
        }

        Phase phase = phases[_phase];
        double factor = cluster.RandomFactor(phase.Jitter) / machine.Speed;
        double cpuSeconds = phase.CpuSeconds + (phase.CpuSecondsPerGigabyte * traffic.Bytes / SimulatedJob.Megabyte / 1024);
        (_ownSeconds, _phaseSeconds, _fraction) = (factor * (phase.FixedSeconds + (machine.Slowdown * cpuSeconds)), -1, 0);
        Use(machine.Disk, factor * phase.DiskPasses * traffic.Bytes);
        Use(machine.Host.Disk, factor * phase.DiskPasses * traffic.Bytes);
        Use(machine.Host.Network, phase.Fetches ? factor * traffic.FromOtherHosts : 0);
        Use(machine.Host.RackLink, phase.Fetches ? factor * traffic.FromOtherRacks : 0);
        Adjust();
        AdjustNeighbours();
    }

    private void Use(Resource resource, double bytes)
    {
        if (bytes > 0)
        {
            resource.Users.Add(this);
            _demands.Add((resource, bytes));
        }
    }

    private void AdjustNeighbours()
    {
        foreach ((Resource resource, _) in _demands)
        {
            resource.Users.ForEach(user => user.Adjust());
        }
    }

    private void Adjust()
    {
        double seconds = _ownSeconds;
        foreach ((Resource resource, double bytes) in _demands)
        {
            seconds = Math.Max(seconds, resource.SecondsFor(bytes));
        }

        if (seconds != _phaseSeconds)
        {
            (_fraction, _updatedAt, _phaseSeconds) = (Fraction, cluster.Now, seconds);
            PlanEnd((1 - _fraction) * seconds);
        }
    }
}
