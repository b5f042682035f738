using System.Text.Json.Serialization;

namespace DryadNet.Simulation;

/// <summary>One row of a scenario file: a cluster, a job and a policy. docs/simulation.md describes each setting.</summary>
internal sealed record Scenario
{
    public required string Name { get; init; }

    public int Seeds { get; init; } = 20;

    /// <summary>What a paper measured, to print beside our figure.</summary>
    public double? PaperSeconds { get; init; }

    public required MachineGroup[] Machines { get; init; }

    public int HostsPerRack { get; init; } = 40;

    public double MachineDiskMBps { get; init; } = 500;

    public double HostDiskMBps { get; init; } = 500;

    public double HostNetworkMBps { get; init; } = 125;

    public double RackNetworkMBps { get; init; } = 1250;

    /// <summary>The size of data on the network, for each byte of it in memory.</summary>
    public double NetworkCompression { get; init; } = 1;

    public double HeartbeatSeconds { get; init; } = 0.5;

    /// <summary>Whether a machine tells of an attempt's end only with its next heartbeat, as in Hadoop.</summary>
    public bool EndsWaitForHeartbeat { get; init; }

    /// <summary>How long an attempt takes before its first phase.</summary>
    public double StartSeconds { get; init; }

    public required InputModel[] Inputs { get; init; }

    public int InputCopies { get; init; } = 1;

    public required StageModel[] Stages { get; init; }

    public SimulatedPolicy Policy { get; init; }

    public double Cap { get; init; } = new SpeculationOptions().Cap;

    public double SlowNodeThreshold { get; init; } = new SpeculationOptions().SlowNodeThreshold;

    public double SlowTaskThreshold { get; init; } = new SpeculationOptions().SlowTaskThreshold;

    public double? MinRuntimeSeconds { get; init; }

    public bool AggregationTrees { get; init; } = true;

    public bool Pipes { get; init; } = true;

    public bool PreferLocalInput { get; init; } = true;

    public bool SplitHeavyPartitions { get; init; } = true;

    /// <summary>Null chooses from the sizes.</summary>
    public bool? Broadcast { get; init; }

    [JsonIgnore]
    public int MachineCount => Machines.Sum(group => group.Count);
}

internal enum SimulatedPolicy
{
    Default,
    None,
    Hadoop,

    /// <summary>LATE as published.</summary>
    Late,
}

/// <summary>Machines that are alike. Those on one host share its disk and its network.</summary>
/// <param name="Count">How many there are.</param>
/// <param name="PerHost">How many share a host.</param>
/// <param name="Slots">The attempts that each runs at once.</param>
/// <param name="Slowdown">How many times as slow their processors and their own disks are.</param>
/// <param name="SpeedDeviation">The standard deviation of a random factor on each machine's speed, drawn once.</param>
internal sealed record MachineGroup(int Count, int PerHost = 1, int Slots = 1, double Slowdown = 1, double SpeedDeviation = 0);

/// <summary>How many partitions there are, and how large the first few are beside the others.</summary>
internal record Partitioning
{
    public int? Partitions { get; init; }

    public double? PartitionsPerMachine { get; init; }

    public double[] Heavy { get; init; } = [];

    public int? CountOn(int machines) => Partitions ?? (PartitionsPerMachine is { } each ? (int)Math.Round(each * machines) : null);

    public double WeightOf(int partition) => partition < Heavy.Length ? Heavy[partition] : 1;
}

/// <summary>A table that lies on the machines when the job starts.</summary>
internal sealed record InputModel : Partitioning
{
    public required string Name { get; init; }

    public double MegabytesPerPartition { get; init; } = 1;
}

internal sealed record StageModel
{
    public required string Name { get; init; }

    /// <summary>
    /// Inputs or earlier stages. Default: the stage before, or the first input. Two shuffles make a join: probe side, then build side.
    /// </summary>
    public string[]? Reads { get; init; }

    /// <summary>What every vertex reads all of.</summary>
    public string[] ReadsWhole { get; init; } = [];

    public required Phase[] Phases { get; init; }

    /// <summary>Bytes written for each byte read.</summary>
    public double OutputRatio { get; init; } = 1;

    /// <summary>For partial aggregation: the size of the output if it held every key.</summary>
    public double? KeyMegabytes { get; init; }

    public Partitioning? Shuffle { get; init; }
}

/// <summary>An equal share of an attempt's progress. It lasts as long as the slowest thing that it needs.</summary>
internal sealed record Phase
{
    public string Name { get; init; } = "";

    /// <summary>Time that no slowdown changes.</summary>
    public double FixedSeconds { get; init; }

    public double CpuSeconds { get; init; }

    public double CpuSecondsPerGigabyte { get; init; }

    /// <summary>How many times the input's size is read from or written to disk.</summary>
    public double DiskPasses { get; init; }

    /// <summary>Whether the input that lies on other hosts crosses the network now.</summary>
    public bool Fetches { get; init; }

    /// <summary>The standard deviation of a random factor on all of the above, drawn for each attempt.</summary>
    public double Jitter { get; init; }
}
