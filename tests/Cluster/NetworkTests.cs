namespace DryadNet.Cluster.Tests;

/// <summary>Head, workers and client as separate hosts: network namespaces on a switch that leads nowhere else.</summary>
public sealed class NetworkTests : IDisposable
{
    private readonly TestNetwork _network = new();
    private readonly List<ChildProcess> _processes = [];
    private readonly TempFolder _folder = new();

    [Fact]
    public void LinkCutAndHealedInMidJob_UnderTls_GivesTheExactAnswer()
    {
        string[] workers = ["w1", "w2", "w3"];
        foreach ((int index, string host) in workers.Prepend("head").Index())
        {
            _network.AddHost(host);
            _network.Plug(host, $"10.77.0.{index + 1}/24");
        }

        // The client has a cable to the head alone.
        _network.AddHost("client");
        _network.Wire("client", "eth0", "10.78.0.2/24", "head", "eth1");
        _network.Ip("head", "address add 10.78.0.1/24 dev eth1");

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

        _network.Ip("switch", "link set w2 down");
        Eventually.Holds(() => head.Errors.Contains("Worker w2 is lost"), "the lease's end");
        _network.Ip("switch", "link set w2 up");
        Eventually.Holds(() => head.Errors.Split("Worker w2 joined").Length > 2, "the worker's return");

        // A cut that is shorter than the lease, while transfers run.
        _network.Ip("switch", "link set w3 down");
        gate.Open();
        Thread.Sleep(500);
        _network.Ip("switch", "link set w3 up");

        Assert.Equal((0, "exact\n", ""), (client.WaitForExit(), client.Output, client.Errors));
    }

    public void Dispose()
    {
        foreach (ChildProcess process in _processes)
        {
            TestContext.Current.TestOutputHelper.WriteLine($"Process {process.Id}:\n{process.Errors}");
            process.Dispose();
        }

        _network.Dispose();
        _folder.Dispose();
    }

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
        _processes.Add(new ChildProcess(_network.On(host, command), variables));
        return _processes[^1];
    }
}
