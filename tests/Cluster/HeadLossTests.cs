using DryadNet.Execution;
using DryadNet.Jobs;
using DryadNet.Remote;
using DryadNet.Storage;

namespace DryadNet.Cluster.Tests;

[Collection(nameof(ImpatientCluster))]
public sealed class HeadLossTests(ImpatientCluster impatient)
{
    [Fact]
    public void HeadThatRestarts_FailsRunningJobs_RemovesWhatTheyStaged_AndServesTheSameContext()
    {
        TestCluster cluster = impatient.Cluster.With(workers: 2);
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

        cluster.Head.Kill();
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
    public void CommitInFlightWhenTheHeadDies_Finishes_AndTheNextHeadKeepsIt()
    {
        TestCluster cluster = impatient.Cluster.With(workers: 2);
        using DryadContext context = cluster.Connect();
        using var output = new TempFolder();
        JobStatus Write(int count) => context.Range(0, count, 2).Select(n => n + "").WriteLines(output["lines/"]);
        Write(10);

        // With its parts published, the commit waits for this lock to replace the manifest.
        using (FileLocks.Lock(output["lines/" + Manifest.FileName]))
        {
            Task<JobStatus> job = Eventually.Start(() => Write(400));
            Eventually.Holds(() => Directory.GetFiles(output["lines"], "part-*").Length == 4, "the new parts");
            cluster.Head.Kill();
            Assert.Contains("already committing", Assert.Throws<DryadJobException>(() => job.Outcome()).Message);
        }

        Eventually.Holds(() => File.Exists(output["lines/_SUCCESS"]), "the commit");
        cluster.StartHead();
        Eventually.Holds(() => cluster.Jobs() is [{ Status.State: JobState.Succeeded }], "the cleanup");

        Assert.Empty(Directory.GetDirectories(output["lines"]));
        Assert.Equal(Gate.Numbers(400), context.ReadLines(output["lines/"]).Select(line => long.Parse(line)));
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

        // The head may be gone before it has replied.
        _ = Record.Exception(() => backend.Submit(new JobSubmission("faulty", new JobPlan([stage], [], new()), null, [], null)));

        Assert.Equal(1, cluster.Head.WaitForExit());
        Assert.Contains("dryad: The scheduler stopped on a defect", cluster.Head.Errors);
    }
}
