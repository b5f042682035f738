using DryadNet.Storage;

namespace DryadNet.Cluster.Tests;

/// <summary>Somebody stays away for longer than the others wait.</summary>
[Collection(nameof(ImpatientCluster))]
public sealed class AbsenceTests(ImpatientCluster impatient)
{
    [Fact]
    public void WorkerLostWhileTheHeadIsAway_HasOnlyItsOwnOutputsRecomputed_AndATableSurvives()
    {
        TestCluster cluster = impatient.Cluster.With(workers: 2);
        using DryadContext context = cluster.Connect();
        Gate gate = cluster.NewGate();
        DryadTable<long> table = context.From([.. Gate.Numbers(100)]).Materialize();
        Eventually.Holds(() => cluster.Workers().Select(worker => worker.Outputs).Distinct().Count() == 1, "the second copy");
        Task<long[]> job = Eventually.Start(() => context.Shuffle(gate).ToArray());
        gate.WaitForHeld(2);
        string victim = gate.Marks("produced")[0];
        int lost = gate.Marks("produced").Count(worker => worker == victim);

        cluster.StopHead();
        cluster[victim].Kill();
        cluster.StartHead();
        gate.Open();

        Assert.Equal(Gate.Numbers(Restarts.Rows), job.Outcome().Order());
        Assert.Equal(3 + lost, gate.Marks("produced").Length);
        Assert.Equal(Gate.Numbers(100), table);
        table.Dispose();
        cluster.AssertNoJobLeft();
    }

    [Fact]
    public void WorkerThatCommits_LostWithTheHead_HasItsCommitFinishedByAnother()
    {
        TestCluster cluster = impatient.Cluster.With(workers: 2);
        using DryadContext context = cluster.Connect();
        using var output = new TempFolder();
        IQueryable<string> lines = context.Range(0, 400, 4).Select(n => n + "");
        string[] names = ["first.txt", "folder/", "last.txt"];
        DryadJob job;
        using (FileLocks.Lock(output["last.txt"]))
        {
            job = context.Submit([.. names.Select(name => DryadOutput.Lines(lines, output[name], Restarts.Append))]);
            Eventually.Holds(() => File.Exists(output["folder/_SUCCESS"]), "the second output");
            string committer = cluster.Workers().Single(worker => worker.Running == 1).Name;
            cluster.StopHead();
            cluster[committer].Kill();
        }

        cluster.StartHead();

        Assert.Equal(JobState.Succeeded, job.WaitAsync().Outcome().State);
        Assert.All(names, name => Assert.Equal(Gate.Numbers(400), context.ReadLines(output[name]).Select(line => long.Parse(line))));
        Assert.DoesNotContain(output.Files(), file => file.Contains("dryad-"));
    }

    [Fact]
    public void HeadPausedForLongerThanTheLease_LosesNothing()
    {
        TestCluster cluster = impatient.Cluster.With(workers: 2);
        using DryadContext context = cluster.Connect();
        Gate gate = cluster.NewGate();
        Task<long[]> job = Eventually.Start(() => context.Shuffle(gate).ToArray());
        gate.WaitForHeld(2);

        cluster.Head.Send(Signal.Stop);
        Eventually.Holds(() => Record.Exception(() => context.Provider.CheckSlots()) is DryadException, "the client to miss the head");
        gate.Open();
        cluster.Head.Send(Signal.Continue);

        Assert.Equal(Gate.Numbers(Restarts.Rows), job.Outcome().Order());
        Assert.Equal((3, 4), (gate.Marks("produced").Length, gate.Marks("consumed").Length));
    }

    [Fact]
    public void ClientThatNeverReturns_HasItsJobStopped_AndItsFilesRemoved()
    {
        using var cluster = new TestCluster(workers: 1, lease: "2s");
        using var output = new TempFolder();
        Gate gate = cluster.NewGate();
        ChildProcess client = cluster.Start(ChildProcess.Client("write", gate.Folder, output["lines/"]));
        gate.WaitForHeld(1);
        Assert.NotEmpty(output.Files());

        cluster.StopHead();
        client.Kill();
        cluster.StartHead();

        Eventually.Holds(() => cluster.Jobs() is [.., { Status.State: JobState.Canceled }], "the session's end");
        Assert.Empty(output.Files());
        cluster.AssertNoJobLeft();
        Eventually.Holds(() => cluster.Journals("session") is [] && cluster.Hosts() is [], "the session to go");
    }

    [Fact]
    public void HeadThatStaysAwayPastItsRestartTime_IsGivenUpByClientsAndWorkers()
    {
        using var cluster = new TestCluster(workers: 1, headOptions: ["--restart-time", "1s"]);
        using DryadContext context = cluster.Connect();
        Gate gate = cluster.NewGate();
        Task<long[]> job = Eventually.Start(() => context.Shuffle(gate).ToArray());
        gate.WaitForHeld(1);
        int host = cluster.Hosts().Single();

        cluster.StopHead();

        Assert.Contains("was not back within 1 s", Assert.Throws<DryadJobException>(() => job.Outcome()).Message);
        Eventually.Holds(() => !ChildProcess.IsAlive(host) && cluster.Data() is [], "the worker to drop everything");
    }

    [Fact]
    public async Task DisposingAContext_DoesNotWaitForAHeadThatIsAway()
    {
        using var cluster = new TestCluster(workers: 0);
        DryadContext context = cluster.Connect();
        cluster.StopHead();

        CancellationToken stop = TestContext.Current.CancellationToken;
        Assert.Null(await Record.ExceptionAsync(() => Task.Run(context.Dispose, stop).WaitAsync(Eventually.Patience, stop)));
    }
}
