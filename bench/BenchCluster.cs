using System.Diagnostics;
using DryadNet.Protocol;

namespace DryadNet.Bench;

/// <summary>How the workers of a <see cref="BenchCluster"/> are connected.</summary>
internal enum Wiring
{
    /// <summary>Over loopback, and they map each other's memory.</summary>
    Shared,

    /// <summary>Each in a network namespace of its own, joined by a bridge. It needs root.</summary>
    Namespaces,

    /// <summary>Over loopback with TLS.</summary>
    Tls,
}

/// <summary>A head and one-slot workers, as processes on this machine.</summary>
internal sealed class BenchCluster : IDisposable
{
    private const string HeadHost = "head";

    private readonly DirectoryInfo _folder = Directory.CreateTempSubdirectory("dryadnet-bench-");
    private readonly ClusterToken _token = ClusterToken.Generate();
    private readonly List<Process> _processes = [];
    private readonly List<string> _namespaces = [];
    private readonly Wiring _wiring;
    private readonly string[] _head;
    private readonly string? _url;

    /// <param name="tool">The path of the dryad command.</param>
    /// <param name="workers">How many.</param>
    /// <param name="wiring">How they are connected.</param>
    /// <param name="optionsOf">Further options for the worker with this index.</param>
    /// <param name="headOptions">Further options for the head.</param>
    public BenchCluster(string tool, int workers, Wiring wiring, Func<int, string[]> optionsOf, string[]? headOptions = null)
    {
        _wiring = wiring;
        try
        {
            string[] common = ["--log-level", "Error", .. wiring == Wiring.Namespaces ? ["--insecure-no-tls"] : (string[])[]];
            string listen = wiring switch
            {
                Wiring.Namespaces => $"http://{WireNamespaces(workers)}:0",
                Wiring.Tls => "https://127.0.0.1:0",
                _ => "http://127.0.0.1:0",
            };
            _head = [tool, "head", "--state", HeadState, .. common, .. headOptions ?? []];
            Process head = Start(HeadHost, [.. _head, "--listen", listen]);
            _url = UrlOf(head);
            for (int i = 0; i < workers; i++)
            {
                Start(
                    $"w{i}",
                    [tool, "worker", "--name", $"w{i}", "--slots", "1", "--scratch", _folder.FullName, .. optionsOf(i), .. common]
                );
            }

            while (Run(Client(tool, "workers")).Split('\n').Count(line => line.Contains(" ready ", StringComparison.Ordinal)) < workers)
            {
                Trace.Assert(!_processes.Exists(process => process.HasExited), "A daemon has ended.");
                Thread.Sleep(200);
            }
        }
        catch
        {
            Dispose();
            throw;
        }
    }

    /// <summary>A folder that is removed with the cluster.</summary>
    public string Folder => _folder.FullName;

    public string HeadState => Path.Combine(Folder, HeadHost);

    private string? Certificate => _wiring == Wiring.Tls ? Path.Combine(HeadState, "certificate.pem") : null;

    public DryadContext Connect(DryadOptions options) =>
        DryadContext.Create(
            _url,
            options with
            {
                Token = _token.Secret,
                Certificate = Certificate is null ? null : ServerTrust.ReadPem(Certificate)[0],
            }
        );

    /// <summary>How to start a program that uses this cluster.</summary>
    public ProcessStartInfo Client(params string[] command) => On(HeadHost, command);

    /// <summary>Kills the head, and starts another with the same state and address. Returns once that listens.</summary>
    public Process RestartHead()
    {
        using Process killed = _processes[0];
        killed.Kill();
        killed.WaitForExit();
        _processes[0] = Process.Start(On(HeadHost, [.. _head, "--listen", _url!]))!;
        _processes[0].StandardOutput.ReadLine();
        return _processes[0];
    }

    public WorkerSummary[] ListWorkers()
    {
        using var head = new Connection(ServerAddress.OfHead(_url!, _token, Certificate is null ? null : ServerTrust.ReadPem(Certificate)));
        return head.CallAsync(HeadMethods.ListWorkers, Empty.Value, CancellationToken.None).GetAwaiter().GetResult();
    }

    /// <summary>Whether any worker or vertex host has mapped the shared memory of more than one worker, by what Linux says.</summary>
    public bool MapsOthersMemory() =>
        _processes
            .SelectMany(daemon => ClusterBench.ChildrenOf(daemon.Id).Append(daemon.Id))
            .Any(process =>
                ReadIfAlive($"/proc/{process}/maps")
                    .Select(line => line.Split("/memfd:dryadnet-"))
                    .Where(parts => parts.Length > 1)
                    .DistinctBy(parts => parts[1])
                    .Count() > 1
            );

    public void Dispose()
    {
        foreach (Process process in Enumerable.Reverse(_processes))
        {
            process.Kill(entireProcessTree: true);
            process.WaitForExit();
            process.Dispose();
        }

        _namespaces.ForEach(name => Run(new ProcessStartInfo("ip", ["netns", "delete", name])));
        _folder.Delete(recursive: true);
    }

    /// <summary>A file under /proc, whose process or thread may have ended.</summary>
    public static string[] ReadIfAlive(string path)
    {
        try
        {
            return File.ReadAllLines(path);
        }
        catch (IOException)
        {
            return [];
        }
    }

    /// <summary>Under TLS a head prints other lines first.</summary>
    private static string UrlOf(Process head)
    {
        const string opening = "Listening on ";
        while (head.StandardOutput.ReadLine() is { } line)
        {
            if (line.StartsWith(opening, StringComparison.Ordinal))
            {
                return line[opening.Length..];
            }
        }

        throw new InvalidOperationException("The head has ended.");
    }

    private static string Run(ProcessStartInfo start)
    {
        start.RedirectStandardOutput = true;
        using Process process = Process.Start(start)!;
        string output = process.StandardOutput.ReadToEnd();
        process.WaitForExit();
        return process.ExitCode == 0
            ? output
            : throw new InvalidOperationException($"`{start.FileName} {string.Join(' ', start.ArgumentList)}` failed.");
    }

    /// <summary>Makes a namespace for the head, with a bridge, and one for each worker. Returns the head's address.</summary>
    private string WireNamespaces(int workers)
    {
        Add(HeadHost);
        Ip(HeadHost, "link add lan type bridge", "address add 10.0.0.1/24 dev lan", "link set lan up");
        for (int i = 0; i < workers; i++)
        {
            Add($"w{i}");
            Ip(
                $"w{i}",
                $"link add eth0 type veth peer name w{i} netns {NamespaceOf(HeadHost)}",
                $"address add 10.0.0.{i + 2}/24 dev eth0",
                "link set eth0 up"
            );
            Ip(HeadHost, $"link set dev w{i} master lan up");
        }

        return "10.0.0.1";

        void Add(string host)
        {
            Run(new ProcessStartInfo("ip", ["netns", "add", NamespaceOf(host)]));
            _namespaces.Add(NamespaceOf(host));
            Ip(host, "link set lo up");
        }

        void Ip(string host, params string[] commands) =>
            Array.ForEach(commands, command => Run(new ProcessStartInfo("ip", ["-netns", NamespaceOf(host), .. command.Split(' ')])));
    }

    private string NamespaceOf(string host) => $"{_folder.Name}-{host}";

    private ProcessStartInfo On(string host, string[] command)
    {
        command = _wiring == Wiring.Namespaces ? ["ip", "netns", "exec", NamespaceOf(host), .. command] : command;
        var start = new ProcessStartInfo(command[0], command[1..]) { RedirectStandardOutput = true };
        start.Environment[ClusterVariables.Token] = _token.Secret;
        start.Environment[ClusterVariables.Target] = _url;
        start.Environment[ClusterVariables.Certificate] = _url is null ? null : Certificate;
        start.Environment[ClusterVariables.InsecureNoTls] = _wiring == Wiring.Namespaces ? "1" : null;
        return start;
    }

    private Process Start(string host, string[] command)
    {
        _processes.Add(Process.Start(On(host, command))!);
        return _processes[^1];
    }
}
