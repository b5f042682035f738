using System.Globalization;

namespace DryadNet.Cli;

/// <summary>What Slurm tells a task about its node, and about the job's share of it.</summary>
/// <param name="variable">Reads an environment variable.</param>
internal sealed class SlurmNode(Func<string, string?> variable)
{
    private const long Megabyte = 1 << 20;

    public static SlurmNode Current { get; } = new(Environment.GetEnvironmentVariable);

    /// <summary>Null on a login node.</summary>
    public string? Name => variable("SLURMD_NODENAME");

    /// <summary>The switch nearest to the node, where Slurm knows the topology.</summary>
    public string? Rack => variable("SLURM_TOPOLOGY_ADDR")?.Split('.') is [.., string leaf, _] ? leaf : null;

    public int? Cpus => Number("SLURM_CPUS_ON_NODE");

    /// <summary>Null where the job has no limit.</summary>
    public long? MemoryBytes => (Number("SLURM_MEM_PER_NODE") ?? ((long?)Number("SLURM_MEM_PER_CPU") * Cpus)) * Megabyte;

    private int? Number(string name) =>
        int.TryParse(variable(name), CultureInfo.InvariantCulture, out int number) && number > 0 ? number : null;
}
