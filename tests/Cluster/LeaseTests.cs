namespace DryadNet.Cluster.Tests;

/// <summary>What is left when a client or the head goes away.</summary>
[Collection(nameof(SharedCluster))]
public sealed class LeaseTests(SharedCluster shared)
{
    [Theory]
    [InlineData((int)Signal.Kill)]
    [InlineData((int)Signal.Interrupt)]
    public void ClientThatIsKilled_HasItsJobStopped_AndItsFilesRemoved(int signal)
    {
        TestCluster cluster = shared.Cluster;
        using var output = new TempFolder();
        Gate gate = cluster.NewGate();

        // A shell has its background jobs, and so perhaps this test, ignore SIGINT, and children inherit that.
        ChildProcess client = cluster.Start(
            ["env", "--default-signal=INT", .. ChildProcess.Client("write", gate.Folder, output["lines/"])]
        );
        gate.WaitForHeld(3);
        Assert.NotEmpty(output.Files());

        client.Send((Signal)signal);

        Eventually.Holds(() => cluster.Jobs()[^1].Status.State == JobState.Canceled, "the job's end");
        Assert.Empty(output.Files());
        cluster.AssertNothingLeft();
    }

    [Fact]
    public void ClientThatFallsSilent_LosesItsSession_AndIsToldWhenItWakes()
    {
        using var cluster = new TestCluster(workers: 0, lease: "2s");
        ChildProcess client = cluster.Start(ChildProcess.Client("shuffle", cluster.NewGate().Folder));
        Eventually.Holds(() => cluster.Jobs().Length == 1, "the job");

        client.Send(Signal.Stop);
        Eventually.Holds(() => cluster.Jobs()[0].Status.State == JobState.Canceled, "the lease's end");
        client.Send(Signal.Continue);

        Assert.NotEqual(0, client.WaitForExit());
        Assert.Contains("was lost", client.Errors);
    }

    [Fact]
    public void HeadThatRestarts_FailsRunningJobs_RemovesWhatTheyStaged_AndServesTheSameContext()
    {
        using var cluster = new TestCluster(workers: 2, lease: "5s");
        using DryadContext context = cluster.Connect();
        using var output = new TempFolder();
        context.Range(0, 10, 1).Select(n => n + "").WriteLines(output["lines/"]);
        string[] before = output.Files();
        using DryadTable<long> table = context.Range(0, 10, 1).Materialize();
        Gate gate = cluster.NewGate();
        Task<JobStatus> job = Eventually.Start(() =>
            context
                .Range(0, 400, 4)
                .ApplyPerPartition((rows, index) => gate.Hold(rows, when: index > 1))
                .Select(n => n + "")
                .WriteLines(output["lines/"])
        );
        gate.WaitForHeld(2);
        Assert.NotEqual(before, output.Files());

        cluster.Head.Send(Signal.Kill);
        Assert.Contains("connection to the head", Assert.Throws<DryadJobException>(() => job.Outcome()).Message);
        gate.Open();
        cluster.StartHead();
        cluster.WaitForWorkers(2);

        Eventually.Holds(() => cluster.Jobs() is [{ Status.State: JobState.Succeeded }], "the cleanup");
        Assert.Equal(before, output.Files());
        Assert.Equal(Gate.Numbers(10), context.ReadLines(output["lines/"]).Select(line => long.Parse(line)));
        Assert.Contains("Materialize it again", Assert.ThrowsAny<DryadException>(() => table.Sum()).Message);
        cluster.AssertNothingLeft();
    }

    [Fact]
    public void LeavingALoopOrDisposingTheContext_CancelsItsJobs_AndStopsItsHosts()
    {
        using var cluster = new TestCluster(workers: 1);
        DryadContext context = cluster.Connect(new DryadOptions());
        Gate gate = cluster.NewGate();
        var resource = new WorkerLocal<Resource>(() => new Resource(gate.Mark("made", gate)));
        Assert.Equal(3, context.Range(3, 1_000_000_000).AsEnumerable().First());
        Eventually.Holds(() => cluster.Jobs() is [{ Status.State: JobState.Canceled }], "the job's end");
        IQueryable<int> uses = context.Range(0, 1).Select(_ => resource.Value.Use());
        Assert.Equal([1, 2], [uses.Single(), uses.Single()]);
        _ = context.Range(0, 100).Materialize();
        DryadJob endless = context.Submit(
            DryadOutput.Lines(context.Range(0, long.MaxValue, 1).Where(n => n < 0).Select(n => "" + n), cluster.Folder["out"])
        );

        context.Dispose();

        Assert.ThrowsAny<OperationCanceledException>(() => endless.Wait());
        Eventually.Holds(() => ChildProcess.ChildrenOf(cluster["worker-1"].Id) is [], "the host's end");
        Assert.Single(gate.Marks("made"));
        Assert.Single(gate.Marks("disposed"));
        cluster.AssertNothingLeft();
    }

    private sealed class Resource(Gate gate) : IDisposable
    {
        private int _uses;

        public int Use() => ++_uses;

        public void Dispose() => gate.Mark("disposed", 0);
    }
}
