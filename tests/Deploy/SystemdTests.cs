namespace DryadNet.Deploy.Tests;

/// <summary>The units, on a machine that has the tool where they expect it.</summary>
public sealed class SystemdTests : IDisposable
{
    private readonly Containers _machines = new();
    private readonly HashSet<string> _hosts = [];

    [Fact]
    public void Units_PassVerification()
    {
        Repository.RequireProgram("systemd-analyze");
        _machines.AddHost("machine");
        ChildProcess verify = _machines.Start(
            "machine",
            ["systemd-analyze", "verify", "/units/dryadnet-head.service", "/units/dryadnet-worker.service"],
            new Dictionary<string, string>(),
            [
                new Mount(Repository.File("deploy/systemd"), "/units", IsReadOnly: true),
                Writable("machine", "/tmp"),
                Writable("machine", "/run"),
            ]
        );

        // It only warns of a setting that it does not know.
        Assert.Equal((0, ""), (verify.WaitForExit(), verify.Errors));
    }

    [Fact]
    public void Commands_FormACluster_WithTheFilesThatTheHeadMade_AndTheWorkerOutlivesTheHead()
    {
        Mount state = Writable("head", "/var/lib/dryadnet");
        ChildProcess head = Start("head", [state]);
        head.WaitForLine("Listening on ");
        ChildProcess worker = Start(
            "worker",
            [state with { Target = "/etc/dryadnet", IsReadOnly = true }, Writable("worker", "/var/cache/dryadnet")],
            "DRYADNET_TARGET=https://head:7440",
            "OPTIONS=--name=alpha --slots=5"
        );

        Eventually.Holds(() => head.Errors.Contains("Worker alpha joined from https://10.77.0.3:7441 with 5 slots"), "the worker");
        Assert.Equal(200, _machines.Probe("head", 7442, "/readyz", from: "head"));
        Containers.Terminate(head);
        Assert.Equal(0, head.WaitForExit());
        head = Start("head", [state]);
        Eventually.Holds(() => head.Errors.Contains("Worker alpha"), "the worker to return");
        Assert.Contains("Resuming", head.Errors);
        Containers.Terminate(worker);
        Assert.Equal(0, worker.WaitForExit());
    }

    [Fact]
    public void Head_IsAlwaysRestarted_AndNoWorkerIsStoppedWithIt()
    {
        Assert.Contains("Restart=always", Unit("head"));
        Assert.Contains("StartLimitIntervalSec=0", Unit("head"));
        Assert.DoesNotContain(Unit("worker"), line => line.Contains("dryadnet-head") && !line.StartsWith("After="));
    }

    public void Dispose() => _machines.Dispose();

    private static string[] Unit(string role) => File.ReadAllLines(Repository.File($"deploy/systemd/dryadnet-{role}.service"));

    private Mount Writable(string host, string path) => new(_machines.Volume(host + path, $"{Containers.User}", "700"), path);

    /// <summary>Runs a unit's command with its variables, and with those of its environment file.</summary>
    private ChildProcess Start(string role, Mount[] mounts, params string[] environmentFile)
    {
        string[] unit = Unit(role);
        IEnumerable<string> Setting(string name) => unit.Where(line => line.StartsWith(name)).Select(line => line[name.Length..]);
        Dictionary<string, string> variables = [];
        foreach (string pair in Setting("Environment=").SelectMany(line => line.Split(' ')).Concat(environmentFile))
        {
            variables[pair.Split('=')[0]] = pair.Split('=', 2)[1];
        }

        if (_hosts.Add(role))
        {
            _machines.AddHost(role);
            _machines.Register(role, role);
        }

        return _machines.Start(
            role,
            ["sh", "-c", $"exec {Setting("ExecStart=").Single()}"],
            variables,
            [.. mounts, Writable(role, "/tmp")]
        );
    }
}
