using System.CommandLine;
using System.Diagnostics;
using System.Security.Cryptography.X509Certificates;
using DryadNet.Cluster;
using DryadNet.Protocol;
using Microsoft.Extensions.Logging;

namespace DryadNet.Cli;

/// <summary>The worker that <c>dryad up --slurm</c> starts on each node.</summary>
internal static class SlurmTaskCommand
{
    /// <summary>Holds the head's certificate in PEM, since the nodes need not share a folder.</summary>
    public const string CertificateVariable = "DRYADNET_SLURM_CERTIFICATE";

    private const string Name = "slurm-task";

    /// <summary>Less than the 30 s that Slurm usually leaves between SIGTERM and SIGKILL.</summary>
    private static readonly TimeSpan LingerTime = TimeSpan.FromSeconds(20);
    private static readonly TimeSpan LingerPoll = TimeSpan.FromMilliseconds(100);

    /// <summary>The tool's arguments. What is null is taken from the job's share of each node.</summary>
    public static string[] Arguments(int? slots, long? memoryBytes, LogLevel logging) =>
        [
            Name,
            $"--log-level={logging}",
            .. slots is null ? [] : (string[])[$"--slots={slots}"],
            .. memoryBytes is null ? [] : (string[])[$"--memory={memoryBytes}"],
        ];

    public static Command Create()
    {
        Option<int?> slots = CommonOptions.Count("--slots", WorkerCommand.MostSlots, "Default: the job's CPUs on the node.");
        Option<long?> memory = CommonOptions.Size("--memory", "Default: a share of the job's memory on the node.");
        Option<string> scratch = CommonOptions.Scratch();
        Option<LogLevel> logging = CommonOptions.Logging(LogLevel.Warning);
        var command = new Command(Name) { slots, memory, scratch, logging };
        command.Hidden = true;
        command.SetAction(async parsed =>
        {
            using var signals = new StopSignals(ignoresInterrupt: true) { IsUnderSlurm = true };
            signals.QuitWithParent();
            SlurmNode node = SlurmNode.Current;
            long? limitBytes = node.MemoryBytes > 0 ? node.MemoryBytes : null;
            var options = new WorkerOptions
            {
                Head = Head(),
                Name = node.Name ?? Environment.MachineName,
                Rack = node.Rack ?? WorkerCommand.UsualRack,
                Slots = parsed.GetValue(slots) ?? node.Cpus ?? Environment.ProcessorCount,
                MemoryBytes = WorkerCommand.MemoryWithin(limitBytes, parsed.GetValue(memory)),
                MemoryLimitBytes = limitBytes,
                ScratchDirectory = parsed.GetValue(scratch)!,
                JoinTime = TrialCluster.JoinTime,
                DrainTime = TimeSpan.Zero,
            };
            using ILoggerFactory logs = CommonOptions.CreateLoggers(parsed.GetValue(logging));
            var worker = new WorkerDaemon(options, logs);
            _ = LingerAsync(worker, signals);
            await worker.RunAsync(CancellationToken.None, signals.Quit);
            Leftovers.RemoveIfAbandoned();
            return ExitCodes.Success;
        });
        return command;
    }

    /// <summary>
    /// Slurm ends a job by signalling all its processes at once. There is nobody to hand over to, and for as long as the head lives
    /// it needs the workers to remove what its jobs staged.
    /// </summary>
    private static async Task LingerAsync(WorkerDaemon worker, StopSignals signals)
    {
        await StopSignals.WaitAsync(signals.Stop);
        for (var clock = Stopwatch.StartNew(); worker.IsJoined && clock.Elapsed < LingerTime;)
        {
            await Task.Delay(LingerPoll);
        }

        signals.QuitNow();
    }

    private static ServerAddress Head()
    {
        if (ClusterVariables.Get(ClusterVariables.Target) is not { } url || ClusterVariables.Get(CertificateVariable) is not { } pem)
        {
            throw new DryadException($"{Name} is started by 'dryad up --slurm'. Use that, or 'dryad worker'.");
        }

        return ServerAddress.OfHead(url, trusted: [X509Certificate2.CreateFromPem(pem)]);
    }
}
