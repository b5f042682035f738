using DryadNet.Jobs;

namespace DryadNet.Simulation;

/// <summary>A disk or a link. Those who use it at one moment get equal shares.</summary>
internal sealed class Resource(double megabytesPerSecond)
{
    public List<VirtualAttempt> Users { get; } = [];

    public double SecondsFor(double bytes) => bytes / SimulatedJob.Megabyte / megabytesPerSecond * Users.Count;
}

/// <summary>A physical computer, which may hold several machines.</summary>
internal sealed record Host(Resource Disk, Resource Network, int Rack, Resource RackLink);

/// <summary>A virtual worker.</summary>
internal sealed class Machine(WorkerInfo info, Host host, double slowdown, double speed, Resource disk)
{
    public WorkerInfo Info => info;

    public Host Host => host;

    public double Slowdown => slowdown;

    /// <summary>A factor on everything that it does.</summary>
    public double Speed => speed;

    public Resource Disk => disk;

    public List<VirtualAttempt> Running { get; } = [];

    /// <summary>The ends that wait for the next heartbeat.</summary>
    public List<AttemptReport> Unreported { get; } = [];

    /// <summary>The stages whose whole inputs it has, since its attempts share those.</summary>
    public HashSet<StageId> Broadcasts { get; } = [];

    /// <summary>The scenario's machines, by worker id, with the hosts dealt to racks at random.</summary>
    public static Machine[] Build(Scenario scenario, VirtualCluster cluster)
    {
        MachineGroup[][] hosts = [.. scenario.Machines.SelectMany(group => Enumerable.Repeat(group, group.Count).Chunk(group.PerHost))];
        cluster.Random.Shuffle(hosts);
        var machines = new List<Machine>();
        foreach ((int rack, MachineGroup[][] inRack) in hosts.Chunk(scenario.HostsPerRack).Index())
        {
            var link = new Resource(scenario.RackNetworkMBps);
            foreach (MachineGroup[] onHost in inRack)
            {
                var host = new Host(new Resource(scenario.HostDiskMBps), new Resource(scenario.HostNetworkMBps), rack, link);
                foreach (MachineGroup group in onHost)
                {
                    var info = new WorkerInfo(new WorkerId(machines.Count), $"machine-{machines.Count}", $"rack-{rack}", group.Slots);
                    double speed = cluster.RandomFactor(group.SpeedDeviation);
                    machines.Add(new Machine(info, host, group.Slowdown, speed, new Resource(scenario.MachineDiskMBps / group.Slowdown)));
                }
            }
        }

        return [.. machines];
    }
}
