using DryadNet.Jobs;
using DryadNet.Scheduling;

namespace DryadNet.Simulation;

/// <summary>What one run of a scenario measured.</summary>
/// <param name="Status">The job's final figures.</param>
/// <param name="WastedSeconds">The time spent in attempts that were stopped.</param>
/// <param name="CrossRackBytes">What attempts set out to fetch from other racks.</param>
internal sealed record Measurement(JobStatus Status, double WastedSeconds, double CrossRackBytes);

/// <summary>Runs a scenario's job once, on machines that are slow or busy but never fail.</summary>
internal sealed class TimingSimulation : VirtualCluster
{
    private const double LongestJobSeconds = 7 * 24 * 3600;

    private readonly Scenario _scenario;
    private readonly SimulatedJob _job;
    private readonly Machine[] _machines;

    // What each attempt with a pipe will have written, which its consumer's spec cannot tell.
    private readonly Dictionary<OutputId, long> _pipeBytes = [];
    private JobEnd? _end;
    private double _wastedSeconds;
    private double _crossRackBytes;

    public TimingSimulation(Scenario scenario, int seed)
        : base(OptionsOf(scenario), seed)
    {
        _scenario = scenario;
        _job = new SimulatedJob(scenario);
        _machines = Machine.Build(scenario, this);
    }

    public Measurement Run()
    {
        Machine[] inOrderOfJoining = [.. _machines];
        Random.Shuffle(inOrderOfJoining);
        foreach (Machine machine in inOrderOfJoining)
        {
            Post(new WorkerJoined(machine.Info));
            Every(_scenario.HeartbeatSeconds, Random.NextDouble() * _scenario.HeartbeatSeconds, () => Heartbeat(machine));
        }

        Upload();
        Every(Math.Min(_scenario.HeartbeatSeconds, 1), 0, () => Post(new Ticked()));
        Post(new JobSubmitted(1, _scenario.Name, SimulatedJob.Plan(_scenario)));
        if (!RunUntil(() => _end is not null, LongestJobSeconds))
        {
            throw new DryadException($"The job of '{_scenario.Name}' takes more than a simulated week. Make it smaller.");
        }

        return _end!.Error is { } error
            ? throw error.ToException(_scenario.Name)
            : new Measurement(_end.Status, _wastedSeconds, _crossRackBytes);
    }

    protected override void Execute(Command command)
    {
        switch (command)
        {
            case StartAttempt start:
                Start(_machines[start.Worker.Value], start.Spec);
                break;
            case CancelAttempt cancel
                when _machines[cancel.Worker.Value].Running.Find(running => running.Spec.Id == cancel.Attempt) is { } attempt:
                attempt.Stop();
                _wastedSeconds += Now - attempt.StartedAt;
                End(attempt, new AttemptReport(cancel.Attempt, AttemptOutcome.Canceled));
                break;
            case FinishJob finish:
                _end = finish.End;
                break;
        }
    }

    private static SchedulerOptions OptionsOf(Scenario scenario) =>
        SchedulerOptions.Cluster with
        {
            DatasetCopies = 1,
            IsLateAsPublished = scenario.Policy == SimulatedPolicy.Late,
            PrefersLocalInput = scenario.PreferLocalInput,
            SplitsHeavyPartitions = scenario.SplitHeavyPartitions,
        };

    /// <summary>Deals each input's partitions to the machines in turn, with further copies anywhere.</summary>
    private void Upload()
    {
        int uploads = 0;
        foreach ((int index, InputModel input) in _scenario.Inputs.Index())
        {
            var parts = new DatasetPart[input.CountOn(_machines.Length)!.Value];
            for (int i = 0; i < parts.Length; i++)
            {
                var holders = new List<WorkerId> { new(i % _machines.Length) };
                while (holders.Count < Math.Min(_scenario.InputCopies, _machines.Length))
                {
                    holders = [.. holders.Union([new WorkerId(Random.Next(_machines.Length))])];
                }

                PartitionSize size = SimulatedJob.SizeOf(input.WeightOf(i) * input.MegabytesPerPartition * SimulatedJob.Megabyte);
                parts[i] = new DatasetPart(new OutputId(0, ++uploads), [.. holders], [size]);
            }

            Post(new DatasetUploaded(SimulatedJob.DatasetOf(index), parts));
        }
    }

    private void Heartbeat(Machine machine)
    {
        // Posting can start and stop this machine's attempts.
        foreach (VirtualAttempt attempt in machine.Running.ToArray())
        {
            Post(new AttemptProgressed(attempt.Spec.Id, attempt.Progress));
        }

        Report(machine);
    }

    private void Report(Machine machine)
    {
        while (machine.Unreported is [var report, ..])
        {
            machine.Unreported.RemoveAt(0);
            Post(new AttemptEnded(report));
        }
    }

    private void Start(Machine machine, AttemptSpec spec)
    {
        Phase[] phases = _job.ModelOf(spec).Phases;
        bool fetches = Array.Exists(phases, phase => phase.Fetches);
        bool hasBroadcasts = Array.Exists(spec.Inputs, input => input.IsWhole) && !machine.Broadcasts.Add(spec.Stage);
        Traffic traffic = default;
        double partitioned = 0;
        foreach (InputSpec input in spec.Inputs.Where(input => !input.IsWhole || !hasBroadcasts))
        {
            long bytes = input.Bytes + input.Pipes.Sum(index => _pipeBytes[input.Outputs[index].Output]);

            // The outputs of one input are taken to hold equal shares of it.
            double each = fetches ? bytes * _scenario.NetworkCompression / Math.Max(input.Outputs.Length, 1) : 0;
            IEnumerable<Host> hosts = fetches ? input.Outputs.Select(location => _machines[location.Worker.Value].Host) : [];
            partitioned += input.IsWhole ? 0 : input.Bytes;
            traffic = new Traffic(
                traffic.Bytes + bytes,
                traffic.FromOtherHosts + (each * hosts.Count(host => !ReferenceEquals(host, machine.Host))),
                traffic.FromOtherRacks + (each * hosts.Count(host => host.Rack != machine.Host.Rack))
            );
        }

        _crossRackBytes += traffic.FromOtherRacks;
        var result = new VertexResult { Partitions = _job.Written(spec, partitioned > 0 ? partitioned : traffic.Bytes) };
        if (spec.WritesPipe)
        {
            _pipeBytes[spec.Id.Output] = result.Partitions.Sum(size => size.Bytes);
        }

        var attempt = new VirtualAttempt(
            this,
            machine,
            spec,
            phases,
            traffic,
            finished => End(finished, new AttemptReport(spec.Id, AttemptOutcome.Succeeded) { Result = result })
        );
        machine.Running.Add(attempt);
        attempt.Start(_scenario.StartSeconds);
    }

    private void End(VirtualAttempt attempt, AttemptReport report)
    {
        attempt.Machine.Running.Remove(attempt);
        attempt.Machine.Unreported.Add(report);
        if (!_scenario.EndsWaitForHeartbeat)
        {
            After(0, () => Report(attempt.Machine));
        }
    }
}
