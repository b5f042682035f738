using System.Diagnostics;
using System.Net.Sockets;
using DryadNet.Jobs;
using DryadNet.Protocol;
using DryadNet.Watching;

namespace DryadNet.Cluster;

/// <summary>A vertex host as a child process: its folder, its environment, what it prints and how it ended.</summary>
internal sealed class HostChild(HostSettings settings, string folder, ShippedFile[] files, int runtime, bool isGlobalizationInvariant)
{
    private const int MostReportLines = 30;
    private static readonly TimeSpan AcceptPoll = TimeSpan.FromMilliseconds(100);
    private static readonly TimeSpan LastWordsTime = TimeSpan.FromSeconds(2);

    // How the runtime begins its report of a fatal error.
    private static readonly string[] FatalOpenings =
    [
        "Stack overflow",
        "Unhandled exception",
        "Process terminated",
        "Fatal error",
        "Out of memory",
    ];

    private readonly TaskCompletionSource _connected = new(TaskCreationOptions.RunContinuationsAsynchronously);
    private readonly Lock _gate = new();
    private readonly List<string> _report = [];
    private Process? _process;
    private bool _isKilled;
    private string? _killedFor;

    public string ScratchDirectory { get; } = Path.Combine(folder, "scratch");

    public bool HasStarted => _process is not null;

    public Task Connected => _connected.Task;

    /// <summary>What the process wrote to standard output and error.</summary>
    public PrintedText Printed { get; } = new();

    /// <summary>Lays out the shipped files, starts the process and waits for it to call. Null if it ended first.</summary>
    /// <param name="isIdle">Whether it has no attempts, and so is the first to go when memory runs out.</param>
    public MessageSocket? Start(Func<bool> isIdle)
    {
        string program = Path.Combine(folder, "program");
        ProgramFolder.LayOut(program, files, settings.Blobs);
        PrivateFiles.CreateFolder(ScratchDirectory);

        DirectoryInfo meeting = LocalListener.CreateFolder();
        try
        {
            using var listener = LocalListener.Open(meeting);
            Process? process = Spawn(program, listener.Address, isIdle);
            while (process is { HasExited: false })
            {
                if (
                    listener.Socket.Poll(AcceptPoll, SelectMode.SelectRead)
                    && listener.Socket.Accept() is var caller
                    && listener.AdmitsAsync(caller).Result
                )
                {
                    _connected.SetResult();
                    return new MessageSocket(caller);
                }
            }

            return null;
        }
        finally
        {
            PrivateFiles.Remove(meeting.FullName);
        }
    }

    /// <param name="fault">What the process did wrong, for <see cref="WaitForExit"/> to report.</param>
    public void Kill(string? fault = null)
    {
        lock (_gate)
        {
            _killedFor ??= fault;
            _isKilled = true;
            _process?.Kill(entireProcessTree: true);
        }
    }

    /// <summary>Waits for the process, removes its folder, and describes its end as a crash.</summary>
    public Failure WaitForExit()
    {
        int code = 0;
        if (_process is { } process)
        {
            // The first wait leaves out the pipes, which a grandchild may hold open for ever.
            process.WaitForExit(int.MaxValue);
            settings.Guard.Remove(process.Id);
            process.WaitForExitAsync().Wait(LastWordsTime);
            code = process.ExitCode;
        }

        PrivateFiles.Remove(folder);
        lock (_gate)
        {
            _process?.Dispose();
            _process = null;
            IEnumerable<string> headline = _report.TakeWhile(line =>
                !line.StartsWith(' ') && !line.StartsWith("Repeated", StringComparison.Ordinal)
            );
            string cause =
                _killedFor is not null ? _killedFor
                : _report.Count > 0 ? $"crashed: {string.Join(' ', headline)}"
                : code == 137 && !OperatingSystem.IsWindows() ? "was killed (exit code 137), perhaps by the system for lack of memory."
                : $"exited with code {code}, by Environment.Exit, a signal or a fault in native code.";
            return new Failure(
                typeof(DryadException).AssemblyQualifiedName!,
                $"The process that ran the vertex {cause}",
                _report.Count > 1 ? string.Join('\n', _report.Skip(1)) : null
            );
        }
    }

    private Process? Spawn(string program, string address, Func<bool> isIdle)
    {
        ProcessStartInfo start = Tool.ForUserCode(runtime, folder, isGlobalizationInvariant, HostLauncher.Verb, address);
        start.WorkingDirectory = program;
        start.RedirectStandardInput = start.RedirectStandardOutput = start.RedirectStandardError = true;
        start.Environment[ClusterVariables.Worker] = settings.Worker.Name;

        // The tool turns this off for its daemons, and the user's code should run as it would in a program of its own.
        start.Environment.TryAdd("DOTNET_TieredPGO", "1");

        // Code that runs for each row or page passes 200 calls at once. Code that runs once for each attempt is not worth recompiling.
        start.Environment.TryAdd("DOTNET_TC_CallCountThreshold", $"{200:X}");

        // The budget covers the engine's data. This stops code that allocates without bound before it takes the machine down.
        start.Environment["DOTNET_GCHeapHardLimit"] = $"{settings.Guard.HeapBytes:X}";
        lock (_gate)
        {
            if (_isKilled)
            {
                return null;
            }

            _process = Process.Start(start)!;
            settings.Guard.Add(new GuardedProcess(_process.Id, isIdle, Kill));
            _process.StandardInput.Close();
            _process.OutputDataReceived += (_, printed) => OnPrinted(printed.Data, isError: false);
            _process.ErrorDataReceived += (_, printed) => OnPrinted(printed.Data, isError: true);
            _process.BeginOutputReadLine();
            _process.BeginErrorReadLine();
            return _process;
        }
    }

    private void OnPrinted(string? line, bool isError)
    {
        if (line is null)
        {
            return;
        }

        lock (_gate)
        {
            if (isError && Array.Exists(FatalOpenings, opening => line.StartsWith(opening, StringComparison.Ordinal)))
            {
                _report.Clear();
                _report.Add(line);
            }
            else if (isError && _report.Count is > 0 and < MostReportLines)
            {
                _report.Add(line);
            }
        }

        Printed.Add(line, endsLine: true);
        settings.Log.HostPrinted(line);
    }
}
