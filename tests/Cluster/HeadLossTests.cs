using DryadNet.Execution;
using DryadNet.Jobs;
using DryadNet.Remote;

namespace DryadNet.Cluster.Tests;

[Collection(nameof(ImpatientCluster))]
public sealed class HeadLossTests(ImpatientCluster impatient)
{
    [Fact]
    public void HeadWithoutAJournal_FailsItsJobsWhenItIsStopped()
    {
        using var cluster = new TestCluster(workers: 1, headOptions: ["--restart-time", "0s"]);
        using DryadContext context = cluster.Connect();
        using var output = new TempFolder();
        Gate gate = cluster.NewGate();
        Task<JobStatus> job = Eventually.Start(() =>
            context.Range(0, 400, 4).Select(n => gate.Hold(n, n >= 200) + "").WriteLines(output["lines/"])
        );
        gate.WaitForHeld(1);
        Assert.NotEmpty(output.Files());

        cluster.StopHead(Signal.Terminate);

        Assert.Throws<DryadJobException>(() => job.Outcome());
        Assert.False(Directory.Exists(cluster.Folder["head/journal"]));
    }

    [Fact]
    public void HeadWhoseSchedulerThrows_Exits_SoThatItCanBeRestarted()
    {
        TestCluster cluster = impatient.Cluster.With(workers: 2);
        using var backend = new RemoteBackend(cluster.Url, new DryadOptions { Token = cluster.Token });
        StagePlan stage = new()
        {
            Id = new(0),
            Name = "reads a stage that does not exist",
            Program = "none",
            Inputs = [new([new(new StageId(7), null)], InputKind.Partitioned)],
        };

        // The head may be gone before it has replied, and the client would then wait for it.
        _ = Eventually.Start(() => backend.Submit(new JobSubmission("faulty", new JobPlan([stage], [], new()), null, [], null)));

        Assert.Equal(1, cluster.Head.WaitForExit());
        Assert.Contains("dryad: The scheduler stopped on a defect", cluster.Head.Errors);
        Assert.Empty(cluster.Journals("job"));
    }
}
