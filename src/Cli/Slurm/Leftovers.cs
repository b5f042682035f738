using DryadNet.Cluster;

namespace DryadNet.Cli;

/// <summary>
/// The files of <c>dryad up</c> itself. Slurm kills it without delay once the batch script's shell has died of <c>scancel</c>, while
/// the workers' step has its grace period. So the worker on the same machine removes them.
/// </summary>
internal static class Leftovers
{
    public const string Variable = "DRYADNET_SLURM_FILES";

    /// <summary>The value of <see cref="Variable"/> for this process, with the runtime's own sockets and pipes.</summary>
    public static string Describe(string lockedFolder, string otherFolder) =>
        string.Join(
            '\n',
            [
                Environment.MachineName,
                lockedFolder,
                otherFolder,
                .. Directory.GetFiles(Path.GetTempPath(), $"dotnet-diagnostic-{Environment.ProcessId}-*"),
                .. Directory.GetFiles(Path.GetTempPath(), $"clr-debug-pipe-{Environment.ProcessId}-*"),
            ]
        );

    public static void RemoveIfAbandoned()
    {
        if (
            Environment.GetEnvironmentVariable(Variable)?.Split('\n') is [string machine, string folder, .. string[] others]
            && machine == Environment.MachineName
        )
        {
            LockedFolder.RemoveIfAbandoned(folder, others);
        }
    }
}
