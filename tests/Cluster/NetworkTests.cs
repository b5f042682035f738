namespace DryadNet.Cluster.Tests;

/// <summary>Head, workers and client as separate hosts: network namespaces on a switch that leads nowhere else.</summary>
public sealed class NetworkTests : IDisposable
{
    private readonly string _prefix = $"dryadnet-{Guid.NewGuid():N}"[..17];
    private readonly List<string> _namespaces = [];
    private readonly List<ChildProcess> _processes = [];
    private readonly TempFolder _folder = new();

    [Fact]
    public void LinkCutAndHealedInMidJob_UnderTls_GivesTheExactAnswer()
    {
        bool isAllowed = ChildProcess.Run(["sh", "-c", "command -v ip && unshare --net true"]).Code == 0;
        TestEnvironment.Require(isAllowed, "Network namespaces need root and iproute2.");
        AddHost("switch");
        Ip("switch", "link add lan type bridge");
        Ip("switch", "link set lan up");
        string[] workers = ["w1", "w2", "w3"];
        foreach ((int index, string host) in workers.Prepend("head").Index())
        {
            AddHost(host);
            Wire(host, "eth0", $"10.77.0.{index + 1}/24", "switch", host);
            Ip("switch", $"link set dev {host} master lan");
        }

        // The client has a cable to the head alone.
        AddHost("client");
        Wire("client", "eth0", "10.78.0.2/24", "head", "eth1");
        Ip("head", "address add 10.78.0.1/24 dev eth1");

        ChildProcess head = Start(
            "head",
            ChildProcess.Dryad("head", "--listen", "https://0.0.0.0:7440", "--state", _folder["head"], "--lease", "6s"),
            null
        );
        head.WaitForLine("Listening on ");
        Array.ForEach(
            workers,
            name =>
                Start(
                    name,
                    ChildProcess.Dryad("worker", "--name", name, "--slots", "1", "--scratch", _folder[name], "--join-time", "3m"),
                    "10.77.0.1"
                )
        );
        var gate = new Gate(Directory.CreateDirectory(_folder["gate"]).FullName);
        Eventually.Holds(() => workers.All(name => head.Errors.Contains($"Worker {name} joined from https://10.77.0.")), "the workers");
        ChildProcess client = Start("client", ChildProcess.Client("shuffle", gate.Folder), "10.78.0.1");
        gate.WaitForHeld(3);

        Ip("switch", "link set w2 down");
        Eventually.Holds(() => head.Errors.Contains("Worker w2 is lost"), "the lease's end");
        Ip("switch", "link set w2 up");
        Eventually.Holds(() => head.Errors.Split("Worker w2 joined").Length > 2, "the worker's return");

        // A cut that is shorter than the lease, while transfers run.
        Ip("switch", "link set w3 down");
        gate.Open();
        Thread.Sleep(500);
        Ip("switch", "link set w3 up");

        Assert.Equal((0, "exact\n", ""), (client.WaitForExit(), client.Output, client.Errors));
    }

    public void Dispose()
    {
        foreach (ChildProcess process in _processes)
        {
            TestContext.Current.TestOutputHelper.WriteLine($"Process {process.Id}:\n{process.Errors}");
            process.Dispose();
        }

        _namespaces.ForEach(name => ChildProcess.Succeed(["ip", "netns", "delete", name]));
        _folder.Dispose();
    }

    private void AddHost(string host)
    {
        ChildProcess.Succeed(["ip", "netns", "add", $"{_prefix}-{host}"]);
        _namespaces.Add($"{_prefix}-{host}");
        Ip(host, "link set lo up");
    }

    private void Wire(string host, string device, string address, string other, string port)
    {
        Ip(host, $"link add {device} type veth peer name {port} netns {_prefix}-{other}");
        Ip(host, $"address add {address} dev {device}");
        Ip(host, $"link set {device} up");
        Ip(other, $"link set dev {port} up");
    }

    private void Ip(string host, string command) => ChildProcess.Succeed(["ip", "-netns", $"{_prefix}-{host}", .. command.Split(' ')]);

    private ChildProcess Start(string host, string[] command, string headAddress)
    {
        Dictionary<string, string> variables = headAddress is null
            ? []
            : new()
            {
                ["DRYADNET_TARGET"] = $"https://{headAddress}:7440",
                ["DRYADNET_TOKEN_FILE"] = _folder["head/token"],
                ["DRYADNET_CERTIFICATE"] = _folder["head/certificate.pem"],
            };
        _processes.Add(new ChildProcess(["ip", "netns", "exec", $"{_prefix}-{host}", .. command], variables));
        return _processes[^1];
    }
}
