using System.Diagnostics;
using System.Globalization;
using System.Text.RegularExpressions;
using DryadNet.Protocol;

namespace DryadNet.Bench;

/// <summary>One-slot workers in two racks. They use TLS, so that they stream to each other, and Linux counts the bytes between them.</summary>
/// <param name="tool">The path of the dryad command.</param>
/// <param name="workers">How many, in both racks together.</param>
internal sealed partial class RackCluster(string tool, int workers) : IDisposable
{
    private readonly BenchCluster _cluster = new(tool, workers, Wiring.Tls, worker => ["--rack", $"r{worker % 2}", "--memory", "2GB"]);

    public DryadContext Connect(DryadOptions options) => _cluster.Connect(options);

    /// <summary>Runs a job, and returns the bytes that workers meanwhile received from workers in the other rack.</summary>
    public long BytesAcrossRacks(Action job)
    {
        Dictionary<string, long> before = Received();
        job();
        return Received().Sum(connection => connection.Value - before.GetValueOrDefault(connection.Key));
    }

    public void Dispose() => _cluster.Dispose();

    [GeneratedRegex(@"(?<local>\S+:\d+)\s+\S+:(?<port>\d+)\s+users:.*?pid=(?<pid>\d+).*?bytes_received:(?<bytes>\d+)")]
    private static partial Regex SocketLine();

    private Dictionary<string, long> Received()
    {
        WorkerSummary[] members = _cluster.ListWorkers();
        string peers = string.Join(" or ", members.Select(worker => $"dport = :{new Uri(worker.Url).Port}"));
        using Process ss = Process.Start(new ProcessStartInfo("ss", ["-tinpOH", peers]) { RedirectStandardOutput = true })!;
        return (
            from socket in SocketLine().Matches(ss.StandardOutput.ReadToEnd())
            from reader in members
            where socket.Groups["pid"].Value is var pid && (pid == $"{reader.Pid}" || ParentOf(pid) == $"{reader.Pid}")
            from holder in members
            where $"{new Uri(holder.Url).Port}" == socket.Groups["port"].Value && holder.Rack != reader.Rack
            select ($"{socket.Groups["local"].Value} {holder.Name}", long.Parse(socket.Groups["bytes"].Value, CultureInfo.InvariantCulture))
        ).ToDictionary();
    }

    /// <summary>A vertex host's parent is its worker.</summary>
    private static string ParentOf(string process) => File.ReadAllText($"/proc/{process}/stat").Split(") ")[^1].Split(' ')[1];
}
