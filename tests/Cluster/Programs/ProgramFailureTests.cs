namespace DryadNet.Cluster.Tests;

/// <summary>What happens to a submitted program when the head restarts, or its worker dies or is stopped.</summary>
public sealed class ProgramFailureTests
{
    [Fact]
    public void ThroughARestartOfTheHead_ProgramsCarryOn_OneThatEndsMeanwhileKeepsItsResult_AndWaitGoesOn()
    {
        using var cluster = new TestCluster(workers: 1, slots: 3);
        Gate[] gates = [cluster.NewGate(), cluster.NewGate(), cluster.NewGate(), cluster.NewGate()];
        string ending = cluster.Submit("hold", gates[0].Folder);
        string querying = cluster.Submit("job", gates[1].Folder);
        string connecting = cluster.Submit("late", gates[2].Folder);
        int[][] processes = [.. gates[..3].Select(gate => gate.WaitForProcesses())];
        string queued = cluster.Submit("late", gates[3].Folder);
        ChildProcess waiting = cluster.Start(ChildProcess.Dryad("wait", "--logs", ending));
        waiting.WaitForLine("before");

        cluster.Head.Kill();
        gates[0].Open();
        gates[2].Open();
        processes[0].WaitForDeath();
        Eventually.Holds(() => waiting.Errors.Contains("Trying again") && gates[2].Marks("connecting") is [_], "both to miss the head");
        cluster.StartHead();
        gates[1].Open();
        gates[3].Open();

        Assert.Equal((7, "before\nafter\n"), (waiting.WaitForExit(), waiting.Output));
        Assert.All([querying, connecting, queued], id => Assert.Equal((0, "5050\n", ""), cluster.Dryad("wait", "--logs", id)));
        Assert.Single(cluster.Describe(querying)["jobs"].AsArray());
        Assert.All(gates, gate => Assert.Single(gate.Marks("started")));
    }

    [Fact]
    public void WorkerThatIsKilled_TakesItsProgramAlong_WhichFailsAndIsNotRunAgain()
    {
        using var cluster = new TestCluster(workers: 1, lease: "5s");
        Gate gate = cluster.NewGate();
        string id = cluster.Submit("hold", gate.Folder);
        int[] processes = gate.WaitForProcesses();
        cluster.StartWorker("spare");
        cluster.WaitForWorkers(2);

        cluster["worker-1"].Send(Signal.Kill);

        processes.WaitForDeath();
        (int code, _, string errors) = cluster.Dryad("wait", id);
        Assert.Equal(125, code);
        Assert.Contains("Failed. Its worker worker-1 was lost. It is not run again", errors);
        Assert.Single(gate.Marks("started"));
    }

    [Fact]
    public void WorkerThatDrains_TakesNoNewProgram_AndWaitsForItsOwn_UntilASecondSignal()
    {
        using var cluster = new TestCluster(workers: 1, slots: 3);
        (Gate first, Gate second) = (cluster.NewGate(), cluster.NewGate());
        (string finished, string stopped) = (cluster.Submit("hold", first.Folder), cluster.Submit("hold", second.Folder));
        int[] processes = [.. first.WaitForProcesses(), .. second.WaitForProcesses()];
        ChildProcess worker = cluster["worker-1"];

        worker.Send(Signal.Terminate);
        Eventually.Holds(() => worker.Errors.Contains("Waiting for 2 submitted programs"), "the drain");
        string later = cluster.Submit("flood");
        first.Open();
        Assert.Equal(7, cluster.Dryad("wait", finished).Code);
        worker.Send(Signal.Terminate);

        Assert.Equal(0, worker.WaitForExit());
        processes.WaitForDeath();
        Assert.Equal(125, cluster.Dryad("wait", stopped).Code);
        Assert.Equal("queued", (string)cluster.Describe(later)["state"]);
        Assert.Empty(Directory.GetFileSystemEntries(cluster.Folder["worker-1"]));
    }
}
