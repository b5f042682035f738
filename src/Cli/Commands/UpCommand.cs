using System.CommandLine;
using System.ComponentModel;
using System.Diagnostics;
using System.Net;
using System.Runtime.InteropServices;
using DryadNet.Vertex;
using Microsoft.Extensions.Logging;

namespace DryadNet.Cli;

/// <summary><c>dryad up</c>.</summary>
internal static partial class UpCommand
{
    private const int MostWorkers = 256;
    private const int UsualWorkers = 2;
    private static readonly TimeSpan SignalDelay = TimeSpan.FromSeconds(1);
    private static readonly TimeSpan CommandStopTime = TimeSpan.FromSeconds(10);

    public static Command Create()
    {
        Option<int?> workers = CommonOptions.Count("--workers", MostWorkers, $"How many workers to start. Default: {UsualWorkers}.");
        Option<int?> slots = CommonOptions.Count(
            "--slots",
            WorkerCommand.MostSlots,
            "Slots of each worker. Default: the cores, shared among the workers."
        );
        Option<long?> memory = CommonOptions.Size(
            "--memory",
            "Each worker's memory for data. Default: half of the machine's, shared among the workers."
        );
        Option<string> scratch = CommonOptions.Scratch();
        var tls = new Option<bool>("--tls") { Description = "Use TLS, with a certificate made for this run." };
        var slurm = new Option<bool>("--slurm")
        {
            Description = "Inside a Slurm allocation: start a worker on each node, sized from the job's CPUs and memory there, with TLS.",
        };
        var listen = new Option<string?>("--listen")
        {
            HelpName = "HOST",
            Description =
                "With --slurm, this machine's name or address on the network to use. Default: the one by which Slurm reaches the nodes.",
        };
        Option<TimeSpan> lease = CommonOptions.Lease();
        Option<LogLevel> logging = CommonOptions.Logging(LogLevel.Warning);
        var program = new Argument<string[]>("command")
        {
            Description = "After --, a command to run against the cluster. Without one, the cluster runs until it is interrupted.",
            Arity = ArgumentArity.ZeroOrMore,
        };
        program.Validators.Add(result =>
        {
            if (result.Tokens is [{ Value: ['-', ..] unknown }, ..])
            {
                result.AddError($"Unrecognized option '{unknown}'.");
            }
        });
        var command = new Command(
            "up",
            "Start a head and workers, on this machine or under Slurm, run a command against them, and stop them."
        )
        {
            workers,
            slots,
            memory,
            scratch,
            tls,
            slurm,
            listen,
            lease,
            logging,
            program,
        };
        command.Validators.Add(result =>
        {
            bool usesSlurm = result.GetResult(slurm) is { Implicit: false };
            if (usesSlurm && result.GetResult(workers) is not null)
            {
                result.AddError("--slurm starts one worker on each node, so it takes no --workers. Ask Slurm for that many nodes.");
            }
            else if (!usesSlurm && result.GetResult(listen) is not null)
            {
                result.AddError("--listen needs --slurm. For a cluster that other machines join, use 'dryad head'.");
            }
        });
        command.SetAction(
            async (parsed, _) =>
            {
                using var signals = new StopSignals { IsUnderSlurm = parsed.GetValue(slurm) };
                SlurmAllocation? allocation = parsed.GetValue(slurm) ? await SlurmAllocation.CurrentAsync() : null;
                using ILoggerFactory logs = CommonOptions.CreateLoggers(parsed.GetValue(logging));
                string folder = parsed.GetValue(scratch)!;
                await using var cluster = new TrialCluster(allocation is null ? folder : SlurmStep.HeadFolder(folder));
                IPAddress address =
                    allocation is null ? IPAddress.Loopback
                    : parsed.GetValue(listen) is { } host ? Addresses.OfInterface(host)
                    : await allocation.OwnAddressAsync();
                await cluster.StartHeadAsync(address, parsed.GetValue(tls) || allocation is not null, parsed.GetValue(lease), logs);
                await (
                    allocation is null
                        ? StartHereAsync(parsed, cluster, signals.Stop)
                        : StartOnAsync(allocation, parsed, cluster, signals.Stop)
                );
                if (parsed.GetValue(program) is [_, ..] words)
                {
                    return signals.Stop.IsCancellationRequested ? 128 + signals.Number : await RunAsync(words, cluster, signals);
                }

                cluster.PrintSettings();
                await StopSignals.WaitAsync(signals.Stop);
                return ExitCodes.Success;
            }
        );
        return command;

        Task StartHereAsync(ParseResult parsed, TrialCluster cluster, CancellationToken stop)
        {
            int count = parsed.GetValue(workers) ?? UsualWorkers;
            for (int i = 1; i <= count; i++)
            {
                cluster.StartWorker(
                    $"worker-{i}",
                    parsed.GetValue(slots) ?? Math.Max(Environment.ProcessorCount / count, 1),
                    parsed.GetValue(memory) ?? (MemoryAccount.UsualBudgetBytes / count),
                    parsed.GetValue(logging)
                );
            }

            return cluster.WaitForWorkersAsync(stop);
        }

        Task StartOnAsync(SlurmAllocation allocation, ParseResult parsed, TrialCluster cluster, CancellationToken stop) =>
            SlurmStep.StartAsync(
                cluster,
                allocation.Nodes.Length,
                parsed.GetResult(scratch) is { Implicit: false } ? parsed.GetValue(scratch) : null,
                SlurmTaskCommand.Arguments(parsed.GetValue(slots), parsed.GetValue(memory), parsed.GetValue(logging)),
                stop
            );
    }

    private static async Task<int> RunAsync(string[] words, TrialCluster cluster, StopSignals signals)
    {
        Process process;
        try
        {
            process = cluster.StartCommand(words);
        }
        catch (Exception exception) when (exception is Win32Exception or InvalidOperationException)
        {
            await Console.Error.WriteLineAsync($"dryad: Cannot run '{words[0]}': {exception.Message}");
            return ExitCodes.CommandNotFound;
        }

        using (process)
        {
            Task exited = process.WaitForExitAsync();
            await Task.WhenAny(exited, StopSignals.WaitAsync(signals.Stop));

            // A terminal signals the command too, and it should not hear twice. Anything else signals only this process.
            if (await Task.WhenAny(exited, Task.Delay(SignalDelay, signals.Quit)) != exited && !OperatingSystem.IsWindows())
            {
                _ = Kill(process.Id, signals.Number);
            }

            if (await Task.WhenAny(exited, Task.Delay(CommandStopTime, signals.Quit)) != exited)
            {
                process.Kill(entireProcessTree: true);
            }

            await exited;
            return process.ExitCode;
        }
    }

    [LibraryImport("libc", EntryPoint = "kill")]
    private static partial int Kill(int process, int signal);
}
