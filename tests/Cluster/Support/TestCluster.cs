using System.Security.Cryptography.X509Certificates;
using DryadNet.Protocol;

namespace DryadNet.Cluster.Tests;

/// <summary>A head and workers as real processes on loopback, each worker with a scratch folder of its own.</summary>
internal sealed class TestCluster : IDisposable
{
    private readonly List<ChildProcess> _processes = [];
    private readonly Dictionary<string, ChildProcess> _workers = [];
    private readonly string[] _headOptions;

    /// <param name="workers">How many to start, named worker-1 and so on.</param>
    /// <param name="slots">The slots of each.</param>
    /// <param name="lease">Long, unless the test waits for a silent worker to be given up.</param>
    /// <param name="headOptions">Further options of the head.</param>
    /// <param name="tls">Whether it uses TLS, under which workers stream to each other and map nothing.</param>
    public TestCluster(int workers, int slots = 1, string lease = "60s", string[] headOptions = null, bool tls = false)
    {
        Url = tls ? "https://127.0.0.1:0" : Url;
        _headOptions = ["--lease", lease, .. headOptions ?? []];
        try
        {
            StartHead();
            Enumerable.Range(1, workers).ToList().ForEach(number => StartWorker($"worker-{number}", slots));
            WaitForWorkers(workers);
        }
        catch
        {
            Dispose();
            throw;
        }
    }

    /// <summary>A vertex for each partition, and no copies, so that a test knows what runs.</summary>
    public static DryadOptions Predictable { get; } =
        new()
        {
            PartitionBytes = 1,
            Speculation = new() { Policy = SpeculationPolicy.None },
        };

    public TempFolder Folder { get; } = new();

    public string Token { get; } = ClusterToken.Generate().Secret;

    public string Url { get; private set; } = "http://127.0.0.1:0";

    public ChildProcess Head { get; private set; }

    public Dictionary<string, string> Variables =>
        new()
        {
            ["DRYADNET_TARGET"] = Url,
            ["DRYADNET_TOKEN"] = Token,
            ["DRYADNET_CERTIFICATE"] = Head is null ? "" : CertificateFile ?? "",

            // These processes are too short-lived to gain from being compiled a second time. The value is hexadecimal.
            ["DOTNET_TC_CallCountingDelayMs"] = "FFFFF",
        };

    private string CertificateFile => Url.StartsWith("https") ? Folder["head/certificate.pem"] : null;

    private X509Certificate2Collection Trusted => CertificateFile is null ? null : ServerTrust.ReadPem(CertificateFile);

    public ChildProcess this[string worker] => _workers[worker];

    /// <summary>Starts the head; when called again, at the same address and with the same state.</summary>
    public void StartHead()
    {
        Head = Start(ChildProcess.Dryad(["head", "--listen", Url, "--state", Folder["head"], .. _headOptions]));
        Url = Head.WaitForLine("Listening on ");
    }

    /// <summary>Leaves just worker-1 to worker-<paramref name="workers"/>, with no hosts or outputs, whatever the last test did.</summary>
    public TestCluster With(int workers)
    {
        if (Head.HasExited)
        {
            StartHead();
        }

        string[] names = [.. Enumerable.Range(1, workers).Select(number => $"worker-{number}")];
        foreach (string name in _workers.Keys.Where(name => !names.Contains(name) || _workers[name].HasExited).ToList())
        {
            _workers[name].Kill();
            _workers.Remove(name);
        }

        names.Except(_workers.Keys).ToList().ForEach(name => StartWorker(name));
        Eventually.Holds(
            () =>
                Workers().Select(worker => worker.Pid).Order().SequenceEqual(_workers.Values.Select(worker => worker.Id).Order())
                && _workers.Values.All(worker => ChildProcess.ChildrenOf(worker.Id) is []),
            $"{workers} idle workers"
        );
        AssertNothingLeft();
        return this;
    }

    public ChildProcess StartWorker(string name, int slots = 1, string memory = "256MB", string[] under = null, string[] options = null) =>
        _workers[name] = Start(
            [
                .. under ?? [],
                .. ChildProcess.Dryad("worker", "--name", name, "--slots", $"{slots}", "--memory", memory, "--scratch", Folder[name]),
                .. options ?? [],
                "--join-time",
                "3m",
                "--drain-time",
                "3m",
            ]
        );

    /// <summary>Starts a process that is pointed at the cluster, and that ends with it.</summary>
    public ChildProcess Start(string[] command)
    {
        _processes.Add(new ChildProcess(command, Variables));
        return _processes[^1];
    }

    public void WaitForWorkers(int count) => Eventually.Holds(() => Workers().Length == count, $"{count} workers");

    public DryadContext Connect(DryadOptions options = null) =>
        DryadContext.Create(Url, (options ?? Predictable) with { Token = Token, Certificate = Trusted?[0] });

    public Gate NewGate() => new(Directory.CreateDirectory(Folder[$"gate-{Guid.NewGuid():N}"]).FullName);

    /// <summary>Those that are members now, without the lost ones.</summary>
    public WorkerSummary[] Workers() =>
        Array.FindAll(Call(HeadMethods.ListWorkers, Empty.Value), worker => worker.State != WorkerState.Lost);

    public JobSummary[] Jobs() => Call(HeadMethods.ListJobs, Empty.Value);

    /// <summary>The rows in one worker's shared memory and scratch folder, or in those of all that are alive.</summary>
    public HeldData[] Data(string worker = null)
    {
        try
        {
            return
            [
                .. _workers
                    .Where(pair => (worker is null || pair.Key == worker) && !pair.Value.HasExited)
                    .SelectMany(pair =>
                        new DirectoryInfo(Folder[pair.Key])
                            .EnumerateFiles("*.channel", SearchOption.AllDirectories)
                            .Select(file => new HeldData(file.FullName, SharedMemory.NoOwner, file.Length))
                            .Concat(HeldData.InMemoryOf(pair.Value.Id))
                    ),
            ];
        }
        catch (IOException error)
            when (error is DirectoryNotFoundException or FileNotFoundException && Directory.Exists(Folder[worker ?? "."]))
        {
            // A host's folder or a file went while it was being listed.
            return Data(worker);
        }
    }

    /// <summary>Waits until no attempt, output, or page or file of rows is left anywhere.</summary>
    public void AssertNothingLeft() =>
        Eventually.Holds(
            () => Workers().All(worker => worker is { Running: 0, Outputs: 0 }) && Data() is [],
            "the workers to let go of everything"
        );

    public void Dispose()
    {
        foreach (ChildProcess process in _processes)
        {
            TestContext.Current.TestOutputHelper?.WriteLine($"Process {process.Id}:\n{process.Errors}");
            process.Dispose();
        }

        Folder.Dispose();
    }

    private TReply Call<TRequest, TReply>(Grpc.Core.Method<TRequest, TReply> method, TRequest request)
        where TRequest : class
        where TReply : class
    {
        using var head = new Connection(ServerAddress.OfHead(Url, new ClusterToken(Token), Trusted));
        return head.CallAsync(method, request, CancellationToken.None).Outcome();
    }
}
