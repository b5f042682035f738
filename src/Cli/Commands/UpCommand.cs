using System.CommandLine;
using System.ComponentModel;
using System.Diagnostics;
using System.Runtime.InteropServices;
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
        var command = new Command("up", "Start a head and workers on this machine, run a command against them, and stop them.")
        {
            workers,
            slots,
            memory,
            scratch,
            tls,
            lease,
            logging,
            program,
        };
        command.SetAction(
            async (parsed, _) =>
            {
                using var signals = new StopSignals();
                int count = parsed.GetValue(workers) ?? UsualWorkers;
                using ILoggerFactory logs = CommonOptions.CreateLoggers(parsed.GetValue(logging));
                await using var cluster = new TrialCluster(parsed.GetValue(scratch)!);
                await cluster.StartHeadAsync(parsed.GetValue(tls), parsed.GetValue(lease), logs);
                for (int i = 1; i <= count; i++)
                {
                    cluster.StartWorker(
                        $"worker-{i}",
                        parsed.GetValue(slots) ?? Math.Max(Environment.ProcessorCount / count, 1),
                        parsed.GetValue(memory) ?? (WorkerCommand.UsualMemoryBytes / count),
                        parsed.GetValue(logging)
                    );
                }

                await cluster.WaitForWorkersAsync(signals.Stop);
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
    }

    private static async Task<int> RunAsync(string[] words, TrialCluster cluster, StopSignals signals)
    {
        Process process;
        try
        {
            process = Process.Start(cluster.Configure(new ProcessStartInfo(words[0], words[1..])))!;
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
