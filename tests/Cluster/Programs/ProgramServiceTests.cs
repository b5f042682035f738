using DryadNet.Protocol;
using Grpc.Core;
using Microsoft.Extensions.Logging.Abstractions;

namespace DryadNet.Cluster.Tests;

/// <summary>The head's side of submitted programs, with the test in the place of the workers.</summary>
public sealed class ProgramServiceTests : IDisposable
{
    private static readonly string Fixture = Path.Combine(TestEnvironment.RepositoryRoot, "tests/Cluster/Fixtures/programs-v1");

    private readonly TempFolder _state = new();
    private readonly List<string> _canceledJobs = [];
    private LeaseTable _leases = new(TimeSpan.FromHours(1));

    public void Dispose()
    {
        _leases.Dispose();
        _state.Dispose();
    }

    [Fact]
    public async Task RepeatedCalls_StartAProgramOnce_AndStoreItsOutputOnce()
    {
        RunnerReport worker = Worker("a");
        ProgramSpec spec = Spec();
        using (ProgramService first = Start())
        {
            Assert.All([spec, spec], again => Assert.Empty(first.Submit(again).Missing));
            Assert.Equal(spec.Id, Assert.Single((await PollAsync(first, worker)).Start).Id);
        }

        // The worker missed that answer, and the head restarts.
        using ProgramService head = Start();
        Assert.Empty((await PollAsync(head, Worker("b") with { Programs = [new("p-unknown", false, [], null)] })).Start);
        Assert.Equal(spec.Id, Assert.Single((await PollAsync(head, worker)).Start).Id);
        Assert.Empty((await PollAsync(head, worker with { Programs = [new(spec.Id, false, [new(0, false, "one ")], null)] })).Start);
        worker = worker with { Programs = [new(spec.Id, false, [new(0, false, "one two")], new ProgramEnd(4, null))] };
        Assert.Equal([spec.Id], (await PollAsync(head, worker)).Forget);
        Assert.Equal([spec.Id], (await PollAsync(head, worker)).Forget);

        ProgramView view = head.View(new ProgramQuery(spec.Id, 0));
        Assert.Equal((4, "one two"), (view.Summary.ExitCode, string.Concat(view.Output.Select(piece => piece.Text))));
        Assert.Empty((await PollAsync(head, worker with { Programs = [new("p-unknown", false, [], null)] })).Start);
    }

    [Fact]
    public async Task WorkerThatMissesTheRestart_LosesItsProgram_AndIsToldToKillItWhenItReturns()
    {
        RunnerReport worker = Worker("a");
        ProgramSpec spec = Spec();
        using (ProgramService first = Start())
        {
            first.Submit(spec);
            await PollAsync(first, worker);
        }

        _leases.Dispose();
        _leases = new LeaseTable(TimeSpan.FromMilliseconds(100));
        using ProgramService head = Start();
        Eventually.Holds(() => head.View(new ProgramQuery(spec.Id, null)).Summary.State == JobState.Failed, "the program to fail");

        Assert.Empty((await PollAsync(head, Worker("b"))).Start);
        worker = worker with { Programs = [new(spec.Id, false, [], null)] };
        Eventually.Holds(() => PollAsync(head, worker).Outcome() is { Start: [], Forget: [_] }, "the order to kill it");
    }

    [Fact]
    public async Task Program_GoesToAWorkerWithItsPlatformAndRuntime_AndThenToTheLeastBusy()
    {
        using ProgramService head = Start();

        // Each reports a program that the head does not know, so that it gets its answer at once.
        RunnerReport Hasty(string name) => Worker(name) with { Programs = [new("p-unknown", false, [], null)] };
        (RunnerReport a, RunnerReport b) = (Hasty("a"), Hasty("b"));
        RunnerReport[] unfit =
        [
            Hasty("old") with
            {
                Runtimes = [8],
            },
            Hasty("other") with
            {
                Platform = "osx-arm64",
            },
            Hasty("draining") with
            {
                MostPrograms = 0,
            },
        ];
        await PollAsync(head, a);
        await PollAsync(head, b);
        ProgramSpec[] specs = [Spec(), Spec()];
        Array.ForEach(specs, spec => head.Submit(spec));

        foreach (RunnerReport worker in (RunnerReport[])[.. unfit, a, a, b])
        {
            await PollAsync(head, worker);
        }

        Assert.Equal(["a", "b"], specs.Select(spec => head.View(new ProgramQuery(spec.Id, null)).Summary.Worker));
    }

    [Fact]
    public async Task StateOfVersion1_Opens_AndALaterVersionIsLeftAlone()
    {
        foreach (string file in Directory.GetFiles(Fixture, "*", SearchOption.AllDirectories))
        {
            _state.Write(Path.Combine("programs", Path.GetRelativePath(Fixture, file)), File.ReadAllText(file));
        }

        string later = _state.Write("programs/p-ffffffffffff/program.json", """{ "version": 2 }""");
        using ProgramService head = Start();

        ProgramView ended = head.View(new ProgramQuery("p-000000000001", 0));
        Assert.Equal(
            (JobState.Failed, 3, "w1", TimeSpan.FromSeconds(90)),
            (ended.Summary.State, ended.Summary.ExitCode, ended.Summary.Worker, ended.Summary.Elapsed)
        );
        Assert.Equal([new(0, false, "one\n"), new(4, true, "twö\n")], ended.Output);
        RunnerOrders orders = await PollAsync(head, Worker("w2") with { Runner = new Guid("11111111-2222-3333-4444-555555555555") });
        ProgramSpec spec = Assert.Single(orders.Start);
        Assert.Equal(("Report.dll", "--day|2030-01-01"), (spec.Assembly, string.Join('|', spec.Arguments)));
        Assert.Equal([new ShippedFile("Report.dll", BlobId.Of([]), IsExecutable: true)], spec.Files);
        Assert.Equal([spec.Id], orders.Stop);
        head.Cancel(spec.Id);
        Assert.Equal(["0123456789ab"], _canceledJobs);
        Assert.Throws<RpcException>(() => head.View(new ProgramQuery("p-ffffffffffff", null)));
        Assert.True(File.Exists(later));
    }

    [Fact]
    public void OnlyTheLatestEndedPrograms_AreKept()
    {
        using ProgramService head = Start();
        ProgramSpec[] specs = [.. Enumerable.Range(0, ProgramTable.MostRemembered + 2).Select(_ => Spec())];
        Array.ForEach(specs, spec => head.Submit(spec));

        Array.ForEach(specs[1..], spec => head.Cancel(spec.Id));

        Assert.Equal(
            specs.Select(spec => spec.Id).Except([specs[1].Id]).Order(),
            Directory.GetDirectories(_state["programs"]).Select(Path.GetFileName).Order()
        );
    }

    [Fact]
    public void Bundle_LeavesOutTheToken_AndOtherPlatforms()
    {
        var token = ClusterToken.Generate();
        string[] wanted =
        [
            "App.dll",
            "App.runtimeconfig.json",
            "de/App.resources.dll",
            "runtimes/linux-x64/native/a.so",
            "runtimes/unix/lib/net10.0/b.dll",
        ];
        Array.ForEach([.. wanted, "runtimes/win-x64/native/a.dll"], name => _state.Write(name, ""));
        _state.Write("App.runtimeconfig.json", """{ "runtimeOptions": { "frameworks": [{ "version": "11.0.0" }] } }""");
        _state.Write("token", token.Secret + "\n");

        ProgramSpec spec = new Cli.ProgramBundle(_state["App.dll"]).Describe([], ["linux-x64"], token);

        Assert.Equal(wanted, spec.Files.Select(file => file.Name).Order(StringComparer.Ordinal));
        Assert.Equal(11, spec.Runtime);
    }

    private static ProgramSpec Spec() => new(ProgramIds.New(), "App.dll", [], [], 10, ["linux-x64"]);

    private static RunnerReport Worker(string name) => new(Guid.NewGuid(), name, "linux-x64", [10], MostPrograms: 2, []);

    private static Task<RunnerOrders> PollAsync(ProgramService head, RunnerReport report) =>
        head.PollAsync(report, TestContext.Current.CancellationToken);

    private ProgramService Start() =>
        new(
            new ProgramTable(_state["programs"], new BlobStore(_state["blobs"]), _canceledJobs.Add, NullLogger.Instance),
            _leases,
            NullLogger.Instance
        );
}
