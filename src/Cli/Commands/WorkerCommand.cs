using System.CommandLine;
using DryadNet.Cluster;
using DryadNet.Protocol;
using DryadNet.Vertex;
using DryadNet.Watching;
using Microsoft.Extensions.Logging;

namespace DryadNet.Cli;

/// <summary><c>dryad worker</c>.</summary>
internal static class WorkerCommand
{
    public const int MostSlots = 4096;
    public const string UsualRack = "default";

    /// <summary>Makes a worker quit when its standard input closes, which it does however its parent ends.</summary>
    public const string ChildOption = "--child";

    /// <summary>The memory for data. The rest of a limit is for the processes themselves and for the user's own objects.</summary>
    /// <exception cref="DryadException">The limit is too small, so the worker would kill its vertex hosts instead of spilling.</exception>
    public static long MemoryWithin(long? limitBytes, long? wantedBytes)
    {
        if (limitBytes < MemoryGuard.OverheadBytes)
        {
            throw new DryadException(
                $"A worker needs at least {Figures.Size(MemoryGuard.OverheadBytes)} of memory, and its limit is "
                    + $"{Figures.Size(limitBytes.Value)}. Give its container, service or Slurm job more."
            );
        }

        return wantedBytes >= limitBytes
            ? throw new DryadException(
                $"--memory is {Figures.Size(wantedBytes.Value)}, which does not fit the worker's limit of {Figures.Size(limitBytes.Value)}. "
                    + "Lower it, or leave it out to use three eighths of the limit."
            )
            : wantedBytes ?? (limitBytes * 3 / 8) ?? MemoryAccount.UsualBudgetBytes;
    }

    public static Command Create()
    {
        var name = new Option<string>("--name")
        {
            HelpName = "NAME",
            Description = "Its name in listings, errors and DRYADNET_WORKER.",
            DefaultValueFactory = _ => Environment.MachineName,
        };
        var rack = new Option<string>("--rack")
        {
            HelpName = "NAME",
            Description = "Workers of one rack are near each other.",
            DefaultValueFactory = _ => UsualRack,
        };
        Option<int?> slots = CommonOptions.Count("--slots", MostSlots, "Vertices that it runs at once. Default: the number of cores.");
        Option<long?> memory = CommonOptions.Size(
            "--memory",
            "Memory for data, shared by the slots; the rest spills. Default: half of the machine's."
        );
        Option<long?> memoryLimit = CommonOptions.Size(
            "--memory-limit",
            "What its container or service may use in all. --memory then defaults to three eighths of it."
        );
        Option<string> scratch = CommonOptions.Scratch();
        var listen = new Option<string?>("--listen")
        {
            HelpName = "HOST:PORT",
            Description = "Where it serves the other daemons. Default: a free port on the address that reaches the head.",
        };
        var advertise = new Option<string?>("--advertise")
        {
            HelpName = "HOST[:PORT]",
            Description = "The name or address, and the port, by which they reach it, if not those that it listens on.",
        };
        Option<TimeSpan> joinTime = CommonOptions.Duration(
            "--join-time",
            "5s",
            TimeSpan.Zero,
            "How long to wait for a head that is not there yet. A head that is lost later is waited for without end."
        );
        Option<TimeSpan> drainTime = CommonOptions.Duration(
            "--drain-time",
            "25s",
            TimeSpan.Zero,
            "How long to hand over after SIGTERM or SIGINT. A second signal stops at once."
        );
        Option<LogLevel> logging = CommonOptions.Logging(LogLevel.Information);
        var child = new Option<bool>(ChildOption) { Hidden = true };
        var command = new Command("worker", "Run a worker, which joins a head and runs vertices.")
        {
            name,
            rack,
            slots,
            memory,
            memoryLimit,
            scratch,
            listen,
            advertise,
            joinTime,
            drainTime,
            logging,
            child,
        };
        var access = new HeadAccess(command);
        var status = new StatusListener(command);
        command.SetAction(
            async (parsed, _) =>
            {
                using var signals = new StopSignals(ignoresInterrupt: parsed.GetValue(child));
                if (parsed.GetValue(child))
                {
                    signals.QuitWithParent();
                }

                ServerAddress head = access.Address(parsed);
                (string? host, int? port) = ParseAdvertise(parsed.GetValue(advertise));
                var options = new WorkerOptions
                {
                    Head = head,
                    Name = parsed.GetValue(name)!,
                    Rack = parsed.GetValue(rack) is { Length: > 0 } named ? named : UsualRack,
                    Slots = parsed.GetValue(slots) ?? Environment.ProcessorCount,
                    MemoryBytes = MemoryWithin(parsed.GetValue(memoryLimit), parsed.GetValue(memory)),
                    MemoryLimitBytes = parsed.GetValue(memoryLimit),
                    ScratchDirectory = parsed.GetValue(scratch)!,
                    Endpoint = parsed.GetValue(listen) is { } endpoint
                        ? Addresses.ToListenOn(ParseListen(head, endpoint), access.AllowsPlainText(parsed))
                        : null,
                    Advertise = host,
                    AdvertisePort = port,
                    JoinTime = parsed.GetValue(joinTime),
                    DrainTime = parsed.GetValue(drainTime),
                };
                using ILoggerFactory logs = CommonOptions.CreateLoggers(parsed.GetValue(logging));
                var worker = new WorkerDaemon(options, logs);
                await using StatusServer? probes = await status.StartAsync(
                    parsed,
                    head.Token,
                    access.AllowsPlainText(parsed),
                    () => worker.IsJoined && !signals.Stop.IsCancellationRequested,
                    logs
                );
                await worker.RunAsync(signals.Stop, signals.Quit);
                return ExitCodes.Success;
            }
        );
        return command;
    }

    private static Uri ParseListen(ServerAddress head, string endpoint) =>
        Uri.TryCreate($"{head.Url.Scheme}://{endpoint}", UriKind.Absolute, out Uri? url)
        && endpoint.EndsWith($":{url.Port}", StringComparison.Ordinal)
            ? url
            : throw new DryadException("A worker's --listen takes a host and a port, such as 0.0.0.0:7441.");

    private static (string? Host, int? Port) ParseAdvertise(string? text) =>
        text is null || (Uri.CheckHostName(text) != UriHostNameType.Unknown && !text.Contains("]:", StringComparison.Ordinal))
            ? (text, null)
        : Uri.TryCreate($"tcp://{text}", UriKind.Absolute, out Uri? url)
        && url.Port > 0
        && url.Authority.Equals(text, StringComparison.OrdinalIgnoreCase)
            ? (url.DnsSafeHost, url.Port)
        : throw new DryadException("--advertise takes a host name or an address, and perhaps a port, such as node7 or 10.0.0.7:7441.");
}
