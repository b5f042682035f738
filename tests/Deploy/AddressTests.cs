using System.Net;
using System.Net.Sockets;

namespace DryadNet.Deploy.Tests;

/// <summary>A worker's <c>--listen</c> and <c>--advertise</c>.</summary>
public sealed class AddressTests
{
    [Fact]
    public void AdvertisedName_IsWhatTheHeadAndPeersDial()
    {
        using var cluster = new TestCluster(workers: 1);
        cluster.Start(Worker(cluster, "--name=named", "--slots=1", "--listen=127.0.0.1:0", "--advertise=localhost", "--join-time=3m"));
        cluster.WaitForWorkers(2);
        using DryadContext context = cluster.Connect();
        Gate gate = cluster.NewGate();
        Task<long[]> job = Eventually.Start(() =>
            context.Range(0, 3000, 4).ApplyPerPartition((rows, _) => gate.Hold(rows, true)).HashPartition(n => n, 4).ToArray()
        );
        gate.WaitForHeld(2);
        gate.Open();

        Assert.Equal(Gate.Numbers(3000), job.Outcome().Order());
        Assert.StartsWith("http://localhost:", cluster.Workers().Single(worker => worker.Name == "named").Url);
    }

    [Fact]
    public void AdvertisedPort_IsTheOneThatTheHeadTries()
    {
        using var cluster = new TestCluster(workers: 0);
        using var forwarder = new Socket(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp);
        forwarder.Bind(new IPEndPoint(IPAddress.Loopback, 0));
        string address = forwarder.LocalEndPoint.ToString();

        ChildProcess refused = cluster.Start(Worker(cluster, $"--advertise={address}", "--join-time=0s"));
        Assert.Equal(1, refused.WaitForExit());
        Assert.Contains($"The head cannot reach this worker at http://{address}: Connection refused", refused.Errors);
        Assert.Empty(cluster.Workers());

        ChildProcess patient = cluster.Start(Worker(cluster, $"--advertise={address}", "--join-time=3m"));
        Eventually.Holds(() => patient.Errors.Contains("Trying again"), "the first try");
        forwarder.Listen();
        cluster.WaitForWorkers(1);
        Assert.Equal($"http://{address}", cluster.Workers()[0].Url);
    }

    [Fact]
    public void WorkerOnLoopback_BesideOneOnAnotherMachine_IsWarnedOf()
    {
        using var machines = new Containers();
        string address = machines.AddHost("head");
        machines.AddHost("other");
        Mount[] mounts = [new(machines.Volume("tmp", $"{Containers.User}", "700"), "/tmp")];
        Dictionary<string, string> variables = new()
        {
            ["DRYADNET_TOKEN"] = "test",
            ["DRYADNET_CERTIFICATE"] = "/tmp/state/certificate.pem",
            ["DOTNET_EnableDiagnostics"] = "0",
        };
        ChildProcess head = machines.Start(
            "head",
            ["dryad", "head", "--listen=https://0.0.0.0:7440", "--state=/tmp/state"],
            variables,
            mounts
        );
        head.WaitForLine("Listening on ");
        machines.Start("head", ["dryad", "worker", "--name=near", "--head=https://localhost:7440", "--join-time=3m"], variables, mounts);
        Eventually.Holds(() => head.Errors.Contains("Worker near joined"), "the first worker");
        Assert.DoesNotContain("loopback", head.Errors);

        machines.Start("other", ["dryad", "worker", "--name=far", $"--head=https://{address}:7440", "--join-time=3m"], variables, mounts);

        Eventually.Holds(() => head.Errors.Contains("Worker near serves on loopback, where far cannot reach it"), "the warning");
    }

    [Theory]
    [InlineData("--advertise=https://localhost", "--advertise takes")]
    [InlineData("--advertise=localhost:0", "--advertise takes")]
    [InlineData("--advertise=localhost:1/path", "--advertise takes")]
    [InlineData("--listen=127.0.0.1", "a host and a port")]
    public void MalformedAddress_IsRefused(string option, string advice)
    {
        using var cluster = new TestCluster(workers: 0);
        ChildProcess worker = cluster.Start(Worker(cluster, option));

        Assert.Equal(1, worker.WaitForExit());
        Assert.Contains(advice, worker.Errors);
    }

    private static string[] Worker(TestCluster cluster, params string[] options) =>
        ChildProcess.Dryad(["worker", "--scratch", cluster.Folder["scratch"], .. options]);
}
