using System.Collections.Concurrent;
using System.Diagnostics;
using System.Runtime.InteropServices;
using DryadNet.Execution;
using DryadNet.Jobs;
using DryadNet.Protocol;
using DryadNet.Vertex;

namespace DryadNet.Remote;

/// <summary>
/// The process in which a worker runs one context's attempts. Its assembly is the program's own copy, shipped with the job.
/// Nothing here uses the thread pool, which the user's code may block.
/// </summary>
internal sealed class VertexHost(MessageSocket daemon, ConfigureHost settings) : IDisposable
{
    private const int IdleTicksBeforeTrim = 20;
    private static readonly TimeSpan ProgressInterval = TimeSpan.FromMilliseconds(100);
    private static readonly TimeSpan ExitTime = TimeSpan.FromSeconds(5);

    private readonly ConcurrentDictionary<AttemptId, HostAttempt> _attempts = new();
    private readonly Dictionary<int, HostedJob> _jobs = [];
    private readonly SlotThreads _threads = new();
    private readonly WorkerLocalScope _workerLocals = new();
    private readonly VertexAssemblies _code = new();
    private readonly HostChannels _channels = new(settings.Channels);

    // Each attempt lends it its share while it runs, so the hosts of a worker together stay within the worker's memory.
    private readonly MemoryAccount _channelMemory = new(0);

    /// <summary>The tool finds this by its name. It serves the daemon at the address, and ends the process when that hangs up.</summary>
    public static void Run(string address)
    {
        // A terminal or a cluster manager signals all processes at once. The daemon decides when its hosts stop.
        using var interrupt = PosixSignalRegistration.Create(PosixSignal.SIGINT, signal => signal.Cancel = true);
        using var terminate = PosixSignalRegistration.Create(PosixSignal.SIGTERM, signal => signal.Cancel = true);
        using var daemon = new MessageSocket(LocalListener.Connect(address));
        if (daemon.Receive<HostOrder>() is ConfigureHost settings)
        {
            using var host = new VertexHost(daemon, settings);
            host.Serve();
        }

        // Returning would wait for the foreground threads that the user's code left behind.
        Environment.Exit(0);
    }

    public void Dispose()
    {
        // The daemon may be dead, and the user's code, from here to the process's exit handlers, may never return.
        StartThread(
            "DryadNet exit",
            () =>
            {
                Thread.Sleep(ExitTime);
                Process.GetCurrentProcess().Kill();
            }
        );
        Array.ForEach([.. _attempts.Values], attempt => attempt.Interrupt());
        SpinWait.SpinUntil(() => _attempts.IsEmpty);
        Array.ForEach([.. _jobs.Values], job => job.Dispose());
        _threads.Dispose();
        _workerLocals.Dispose();
        _channels.Dispose();
    }

    private static void StartThread(string name, ThreadStart run) => new Thread(run) { IsBackground = true, Name = name }.Start();

    private void Serve()
    {
        StartThread("DryadNet progress", ReportProgress);
        while (daemon.Receive<HostOrder>() is { } order)
        {
            switch (order)
            {
                case LoadJob load:
                    _jobs[load.Job] = new HostedJob(load.Package, settings, _channelMemory, _code, _workerLocals);
                    break;
                case UnloadJob unload when _jobs.Remove(unload.Job, out HostedJob? job):
                    job.Dispose();
                    break;
                case ExecuteAttempt execute:
                    _channelMemory.Release(settings.Channels.OutputBytes);
                    _threads.Add(
                        _attempts[execute.Spec.Id] = new HostAttempt(
                            execute,
                            _jobs[execute.Spec.Id.Job],
                            _channels,
                            daemon.Send<HostEvent>,
                            Report
                        )
                    );
                    break;
                case InterruptAttempt interrupt:
                    _attempts.GetValueOrDefault(interrupt.Attempt)?.Interrupt();
                    break;
            }
        }
    }

    private void Report(AttemptExecuted executed)
    {
        _channelMemory.Release(-settings.Channels.OutputBytes);
        daemon.Send<HostEvent>(executed);
        _attempts.TryRemove(executed.Report.Attempt, out _);
    }

    private void ReportProgress()
    {
        for (int idleTicks = 0; ; Thread.Sleep(ProgressInterval))
        {
            _channels.Links.Sweep();
            if (!_attempts.IsEmpty)
            {
                idleTicks = 0;
                daemon.Send<HostEvent>(
                    new HostProgressed([.. _attempts.Select(entry => new AttemptProgress(entry.Key, entry.Value.Progress))])
                );
            }
            else if (idleTicks < IdleTicksBeforeTrim && ++idleTicks == IdleTicksBeforeTrim)
            {
                // Another context's host may need the memory now.
                NativeBlock.Trim();
            }
        }
    }
}
