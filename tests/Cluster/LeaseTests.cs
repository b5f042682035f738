namespace DryadNet.Cluster.Tests;

/// <summary>What is left when a client goes away.</summary>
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
}
