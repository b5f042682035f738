using System.Diagnostics;
using System.Globalization;
using System.Text.RegularExpressions;
using DryadNet.Protocol;

namespace DryadNet.Bench;

/// <summary>A head and one-slot workers in two racks, as processes on this machine. Linux counts the bytes between them.</summary>
internal sealed partial class RackCluster : IDisposable
{
    private readonly DirectoryInfo _folder = Directory.CreateTempSubdirectory("dryadnet-bench-");
    private readonly ClusterToken _token = ClusterToken.Generate();
    private readonly List<Process> _processes = [];
    private readonly string _url;
    private readonly WorkerSummary[] _workers = [];

    /// <param name="tool">The path of the dryad command.</param>
    /// <param name="workers">How many, in both racks together.</param>
    public RackCluster(string tool, int workers)
    {
        Process head = Start(tool, "head", "--listen", "http://127.0.0.1:0", "--state", Path.Combine(_folder.FullName, "head"));
        _url = head.StandardOutput.ReadLine()!["Listening on ".Length..];
        for (int i = 0; i < workers; i++)
        {
            Start(
                tool,
                "worker",
                "--head",
                _url,
                "--name",
                $"w{i}",
                "--rack",
                $"r{i % 2}",
                "--slots",
                "1",
                "--memory",
                "2GB",
                "--scratch",
                _folder.FullName
            );
        }

        using var connection = new Connection(ServerAddress.OfHead(_url, _token));
        while (_workers.Length < workers && !_processes.Exists(process => process.HasExited))
        {
            Thread.Sleep(200);
            _workers = connection.CallAsync(HeadMethods.ListWorkers, Empty.Value, CancellationToken.None).GetAwaiter().GetResult();
        }
    }

    public DryadContext Connect(DryadOptions options) => DryadContext.Create(_url, options with { Token = _token.Secret });

    /// <summary>Runs a job, and returns the bytes that workers meanwhile received from workers in the other rack.</summary>
    public long BytesAcrossRacks(Action job)
    {
        Dictionary<string, long> before = Received();
        job();
        return Received().Sum(connection => connection.Value - before.GetValueOrDefault(connection.Key));
    }

    public void Dispose()
    {
        foreach (Process process in Enumerable.Reverse(_processes))
        {
            process.Kill(entireProcessTree: true);
            process.WaitForExit();
            process.Dispose();
        }

        _folder.Delete(recursive: true);
    }

    [GeneratedRegex(@"(?<local>\S+:\d+)\s+\S+:(?<port>\d+)\s+users:.*?pid=(?<pid>\d+).*?bytes_received:(?<bytes>\d+)")]
    private static partial Regex SocketLine();

    private Dictionary<string, long> Received()
    {
        string peers = string.Join(" or ", _workers.Select(worker => $"dport = :{new Uri(worker.Url).Port}"));
        using Process ss = Process.Start(new ProcessStartInfo("ss", ["-tinpOH", peers]) { RedirectStandardOutput = true })!;
        return (
            from socket in SocketLine().Matches(ss.StandardOutput.ReadToEnd())
            from reader in _workers
            where $"{reader.Pid}" == socket.Groups["pid"].Value
            from holder in _workers
            where $"{new Uri(holder.Url).Port}" == socket.Groups["port"].Value && holder.Rack != reader.Rack
            select ($"{socket.Groups["local"].Value} {holder.Name}", long.Parse(socket.Groups["bytes"].Value, CultureInfo.InvariantCulture))
        ).ToDictionary();
    }

    private Process Start(string tool, params string[] arguments)
    {
        var start = new ProcessStartInfo(tool, [.. arguments, "--log-level", "Error"]) { RedirectStandardOutput = true };
        start.Environment[ClusterVariables.Token] = _token.Secret;
        _processes.Add(Process.Start(start)!);
        return _processes[^1];
    }
}
