using DryadNet.Protocol;

namespace DryadNet.Deploy.Tests;

/// <summary>A batch job on the test cluster, whose three nodes are this machine. All its processes run in or below its folder.</summary>
internal sealed class SlurmJob : IDisposable
{
    private readonly TempFolder _folder = new();
    private readonly SortedSet<string> _busyNodes = [];
    private Connection _head;

    public SlurmJob()
    {
        TestEnvironment.Require(
            Environment.GetEnvironmentVariable("SLURM_CONF") is { } file
                && File.Exists(file)
                && File.ReadLines(file).Contains("ClusterName=dryadnet"),
            "There is no Slurm test cluster. Run: eval \"$(tests/services start slurm DIR)\""
        );
        Array.ForEach(["bin", "tmp", "shared"], name => Directory.CreateDirectory(_folder[name]));
        File.CreateSymbolicLink(_folder["bin/dryad"], Repository.Tool);
    }

    /// <summary>What the script of <see cref="Up"/> does first.</summary>
    public string Preamble { get; init; } = "";

    public string Id { get; private set; }

    public string Output => File.Exists(_folder["output"]) ? File.ReadAllText(_folder["output"]) : "";

    /// <summary>The nodes on which a vertex host has been seen.</summary>
    public IEnumerable<string> BusyNodes => _busyNodes;

    /// <summary>The temporary folder of the nodes is "tmp", and the job starts in "shared".</summary>
    public string this[string name] => _folder[name];

    public static string Variable(int process, string name) =>
        Read(process, "environ").FirstOrDefault(entry => entry.StartsWith(name + "="))?[(name.Length + 1)..];

    public static string[] Read(int process, string file)
    {
        try
        {
            return File.ReadAllText($"/proc/{process}/{file}").Split('\0');
        }
        catch (IOException)
        {
            return [];
        }
    }

    /// <summary>Submits <c>dryad up --slurm</c> with the arguments.</summary>
    public void Up(string allocation, params string[] arguments) =>
        Submit(
            [
                .. allocation.Split(' '),
                _folder.Write("script", $"#!/bin/sh\n{Preamble}\ndryad up --slurm --lease 3m \"$@\"\n"),
                .. arguments,
            ]
        );

    public void Submit(params string[] arguments)
    {
        string[] sbatch = ["sbatch", "--parsable", $"--chdir={_folder["shared"]}", $"--output={_folder["output"]}", .. arguments];
        Dictionary<string, string> variables = new()
        {
            ["PATH"] = $"{_folder["bin"]}:{Environment.GetEnvironmentVariable("PATH")}",
            ["TMPDIR"] = _folder["tmp"],

            // These processes are too short-lived to gain from being compiled a second time.
            ["DOTNET_TC_CallCountingDelayMs"] = "FFFFF",
        };
        Id = ChildProcess.Succeed(sbatch, variables).Trim();
    }

    public int[] Processes() =>
        [
            .. Directory
                .GetDirectories("/proc")
                .Select(path => int.TryParse(Path.GetFileName(path), out int process) ? process : 0)
                .Where(process => process > 0 && WorkingFolder(process)?.StartsWith(_folder.Path) == true),
        ];

    /// <summary>Waits for the job's command, and asks the head with what the command was given.</summary>
    public WorkerSummary[] Workers()
    {
        if (_head is null)
        {
            int command = WaitForCommand();
            _head = new Connection(
                ServerAddress.OfHead(
                    Variable(command, ClusterVariables.Target),
                    new ClusterToken(Variable(command, ClusterVariables.Token)),
                    ServerTrust.ReadPem(Variable(command, ClusterVariables.Certificate))
                )
            );
        }

        return Array.FindAll(
            _head.CallAsync(HeadMethods.ListWorkers, Empty.Value, CancellationToken.None).Outcome(),
            worker => worker.State != WorkerState.Lost
        );
    }

    public int WaitForCommand()
    {
        int command = 0;
        Until(() => (command = Array.Find(Processes(), p => Read(p, "cmdline") is ["dotnet", ..])) > 0, "the command");
        return command;
    }

    public void Until(Func<bool> condition, string what) =>
        Eventually.Holds(
            () =>
            {
                _busyNodes.UnionWith(Processes().Select(process => Variable(process, ClusterVariables.Worker)).OfType<string>());
                return condition();
            },
            what
        );

    /// <summary>Waits for the end, asserts that no process or temporary file is left, and returns the state and the exit code.</summary>
    public string Finish(bool hasLostNode = false)
    {
        string[] fields = [];
        Until(
            () =>
            {
                Thread.Sleep(100);
                fields = ChildProcess
                    .Succeed(["squeue", "-h", "-t", "all", "-j", Id, "-O", "State:20,exit_code"])
                    .Split(' ', StringSplitOptions.RemoveEmptyEntries);
                return fields[0] is not ("PENDING" or "RUNNING" or "COMPLETING");
            },
            "the job's end"
        );
        Assert.Empty(Processes());

        // Slurm kills all that runs on a failed node, whose scratch and temporary folder stay.
        string[] left = Directory.GetFileSystemEntries(_folder["tmp"]);
        Assert.True(left.Length <= (hasLostNode ? 2 : 0), $"Left behind: {string.Join(' ', left)}");
        return fields[0] is "COMPLETED" or "FAILED" ? $"{fields[0]} {int.Parse(fields[1]) >> 8}" : fields[0];
    }

    public void Dispose()
    {
        TestContext.Current.TestOutputHelper?.WriteLine(Output);
        _head?.Dispose();
        if (Id is not null)
        {
            ChildProcess.Run(["scancel", Id]);
            Eventually.Holds(() => Processes() is [], "the job's processes to end");
        }

        _folder.Dispose();
    }

    private static string WorkingFolder(int process)
    {
        try
        {
            return new FileInfo($"/proc/{process}/cwd").LinkTarget;
        }
        catch (Exception exception) when (exception is IOException or UnauthorizedAccessException)
        {
            return null;
        }
    }
}
