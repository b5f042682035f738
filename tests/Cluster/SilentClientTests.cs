namespace DryadNet.Cluster.Tests;

public sealed class SilentClientTests
{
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
}
