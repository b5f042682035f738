using System.Text.Json.Nodes;

namespace DryadNet.Cluster.Tests;

[Collection(nameof(SharedCluster))]
public sealed class CommandTests(SharedCluster shared)
{
    private readonly TestCluster _cluster = shared.Cluster;

    [Fact]
    public void JobsJobAndCancel_ShowARunningJob_AndStopIt()
    {
        Gate gate = _cluster.NewGate();
        IQueryable<string> lines = shared.Context.Range(0, 1).Select(n => gate.Hold(n, true) + "");
        DryadJob job = shared.Context.Submit(DryadOutput.Lines(lines, _cluster.Folder["cancelled.txt"]));
        gate.WaitForHeld(1);
        string id = job.Status.Id;

        JsonNode listed = JsonNode.Parse(Dryad("jobs", "--json")).AsArray()[^1];
        Dryad("cancel", id);
        gate.Open();

        Assert.Equal((id, "running"), ((string)listed["id"], (string)listed["state"]));
        Assert.ThrowsAny<OperationCanceledException>(() => job.Wait());
        Assert.Matches($"(?s)^Job {id} .*\nCanceled.*\ns0 ", Dryad("job", id));
        Assert.Matches($"\n{id} +canceled", Dryad("jobs"));
        Assert.Contains("already ended", ChildProcess.Run(ChildProcess.Dryad("cancel", id), _cluster.Variables).Errors);
    }

    [Theory]
    [InlineData(0, "Starts and inspects", "--help")]
    [InlineData(0, "--drain-time", "worker", "--help")]
    [InlineData(2, "512MB", "up", "--memory", "lots")]
    [InlineData(2, "from 1 to", "up", "--workers", "0")]
    [InlineData(2, "Unrecognized option '--wokers'", "up", "--wokers", "3")]
    [InlineData(1, "does not fit the worker's limit", "worker", "--memory", "2GB", "--memory-limit", "1GB")]
    [InlineData(1, "needs at least 256", "worker", "--memory-limit", "100MB")]
    [InlineData(1, "knows no job 'absent'", "job", "absent")]
    [InlineData(1, "no user name, path or query", "workers", "--head", "nonsense")]
    [InlineData(127, "Cannot run 'no-such-program'", "up", "--workers", "1", "--", "no-such-program")]
    public void Arguments_GiveAnExitCodeAndAMessage_WithoutAStackTrace(int expected, string text, params string[] arguments)
    {
        (int code, string output, string errors) = ChildProcess.Run(ChildProcess.Dryad(arguments), _cluster.Variables);

        Assert.Equal(expected, code);
        Assert.Contains(text, expected == 0 ? output : errors);
        Assert.DoesNotContain("   at ", errors);
    }

    private string Dryad(params string[] arguments) => ChildProcess.Succeed(ChildProcess.Dryad(arguments), _cluster.Variables);
}
