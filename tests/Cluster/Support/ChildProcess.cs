using System.Diagnostics;
using System.Runtime.InteropServices;
using System.Text;

namespace DryadNet.Cluster.Tests;

internal enum Signal
{
    Interrupt = 2,
    Kill = 9,
    Terminate = 15,
    Continue = 18,
    Stop = 19,
}

/// <summary>A process that a test started, with all that it prints. Disposing kills it and its children.</summary>
internal sealed partial class ChildProcess : IDisposable
{
    private readonly StringBuilder _output = new();
    private readonly StringBuilder _errors = new();
    private readonly Process _process;

    /// <summary>Starts the command with no DRYADNET_ variable but those given, and the folders of code and logs.</summary>
    public ChildProcess(IEnumerable<string> command, IReadOnlyDictionary<string, string>? variables = null)
    {
        var start = new ProcessStartInfo(command.First(), command.Skip(1))
        {
            RedirectStandardInput = true,
            RedirectStandardOutput = true,
            RedirectStandardError = true,
        };
        string[] inherited = ["DRYADNET_CACHE", "DRYADNET_JOBS"];
        foreach (string name in start.Environment.Keys.Where(name => name.StartsWith("DRYADNET_")).Except(inherited).ToArray())
        {
            start.Environment.Remove(name);
        }

        foreach ((string name, string value) in variables ?? new Dictionary<string, string>())
        {
            start.Environment[name] = value;
        }

        _process = Process.Start(start);
        Id = _process.Id;
        _process.OutputDataReceived += (_, printed) => Append(_output, printed.Data);
        _process.ErrorDataReceived += (_, printed) => Append(_errors, printed.Data);
        _process.BeginOutputReadLine();
        _process.BeginErrorReadLine();
    }

    public int Id { get; }

    public bool HasExited => _process.HasExited;

    public string Output => Read(_output);

    public string Errors => Read(_errors);

    /// <summary>The command line of a program in a folder of the repository, built in the configuration of these tests.</summary>
    public static string[] Built(string folder, string assembly, params string[] arguments)
    {
        string output = Path.GetRelativePath(Path.Combine(AppContext.BaseDirectory, "..", "..", ".."), AppContext.BaseDirectory);
        return ["dotnet", Path.Combine(TestEnvironment.RepositoryRoot, folder, output, $"{assembly}.dll"), .. arguments];
    }

    public static string[] Dryad(params string[] arguments) => Built("src/Cli", "DryadNet.Cli", arguments);

    public static string[] Client(params string[] arguments) => Built("tests/ClusterClient", "DryadNet.ClusterClient", arguments);

    /// <summary>The output of a command that must succeed.</summary>
    public static string Succeed(IEnumerable<string> command, IReadOnlyDictionary<string, string>? variables = null)
    {
        (int code, string output, string errors) = Run(command, variables);
        Assert.True(code == 0, $"'{string.Join(' ', command)}' exited with {code}:\n{output}\n{errors}");
        return output;
    }

    public static (int Code, string Output, string Errors) Run(
        IEnumerable<string> command,
        IReadOnlyDictionary<string, string>? variables = null
    )
    {
        using var process = new ChildProcess(command, variables);
        return (process.WaitForExit(), process.Output, process.Errors);
    }

    public static int[] ChildrenOf(int process) =>
        [
            .. Directory
                .GetDirectories($"/proc/{process}/task")
                .SelectMany(task => ReadIfThere($"{task}/children").Split(' ', StringSplitOptions.RemoveEmptyEntries))
                .Select(int.Parse),
        ];

    /// <summary>False also for a process that has died and that nobody has yet waited for.</summary>
    public static bool IsAlive(int process) =>
        ReadIfThere($"/proc/{process}/stat") is { Length: > 0 } status && status[status.LastIndexOf(')') + 2] != 'Z';

    public void Send(Signal signal, bool withChildren = false)
    {
        foreach (int process in (withChildren ? ChildrenOf(Id) : []).Prepend(Id))
        {
            _ = Kill(process, (int)signal);
        }
    }

    /// <summary>Signals a descendant of a process that the test started.</summary>
    public static void Send(int process, Signal signal) => _ = Kill(process, (int)signal);

    public void Type(string keys) => _process.StandardInput.Write(keys);

    /// <summary>The rest of the first line of its output that starts so.</summary>
    public string WaitForLine(string start)
    {
        string Find() => Output.Split('\n').FirstOrDefault(line => line.StartsWith(start, StringComparison.Ordinal));
        Eventually.Holds(() => Find() is not null || (HasExited && WaitForExit() >= 0), $"the line '{start}'");
        return Find()?[start.Length..]
            ?? throw new InvalidOperationException($"The process ended without printing '{start}':\n{Output}\n{Errors}");
    }

    public int WaitForExit(TimeSpan? patience = null)
    {
        bool hasEnded = _process.WaitForExitAsync().Wait(patience ?? Eventually.Patience);
        Assert.True(hasEnded, $"The process did not end:\n{Output}\n{Errors}");
        return _process.ExitCode;
    }

    /// <summary>Returns once it is dead.</summary>
    public void Kill()
    {
        _process.Kill(entireProcessTree: true);
        _process.WaitForExit(Eventually.Patience);
    }

    public void Dispose()
    {
        Kill();
        _process.Dispose();
    }

    private static string ReadIfThere(string path)
    {
        try
        {
            return File.ReadAllText(path);
        }
        catch (IOException)
        {
            return "";
        }
    }

    private static void Append(StringBuilder text, string line)
    {
        lock (text)
        {
            text.Append(line is null ? "" : line + "\n");
        }
    }

    private static string Read(StringBuilder text)
    {
        lock (text)
        {
            return text.ToString();
        }
    }

    [LibraryImport("libc", EntryPoint = "kill")]
    private static partial int Kill(int process, int signal);
}
