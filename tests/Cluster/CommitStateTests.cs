using DryadNet.Storage;

namespace DryadNet.Cluster.Tests;

/// <summary>What the exception of a failed job says of its outputs.</summary>
public sealed class CommitStateTests : IDisposable
{
    private static readonly WriteOptions Append = new() { Mode = WriteMode.Append };

    private readonly TempFolder _folder = new();

    public void Dispose() => _folder.Dispose();

    [Fact]
    public void FailureBeforeTheCommit_LeavesEveryOutputUncommitted()
    {
        using var context = DryadContext.Local();
        DryadJob job = context.Submit(DryadOutput.Lines(context.Range(0, 2).Select(n => $"{1 / n}"), _folder["a.txt"]));
        OutputStatus output = Assert.Single(Assert.Throws<DryadJobException>(() => job.Wait()).Outputs);
        Assert.Equal(($"WriteLines({_folder["a.txt"]})", CommitState.NotCommitted), (output.Name, output.State));
    }

    [Theory]
    [InlineData("local")]
    [InlineData("debug")]
    public void FailureInTheMiddleOfTheCommit_SaysWhichOutputsCameBeforeIt(string kind)
    {
        using DryadContext context = kind == "local" ? DryadContext.Local() : DryadContext.Debug();

        // No lock can be taken under this name.
        Directory.CreateDirectory(_folder[".c.txt.lock"]);
        DryadException error = Assert.ThrowsAny<DryadException>(() => Submit(context).Wait());
        AssertTold(error, CommitState.Committed, CommitState.Committed, CommitState.NotCommitted, CommitState.NotCommitted);
    }

    [Theory]
    [InlineData(WriteMode.Append, false)]
    [InlineData(WriteMode.ErrorIfExists, false)]
    [InlineData(WriteMode.Append, true)]
    public void WorkerThatIsKilledWhileItCommits_HasAnotherFinishTheCommit_UnlessTheUserWroteASink(WriteMode mode, bool hasOwnSink)
    {
        using var cluster = new TestCluster(workers: 1);
        using DryadContext context = cluster.Connect();
        IQueryable<string> rows = context.Range(0, 2, 2).Select(n => $"row {n}");
        DryadJob job;
        using (FileLocks.Lock(_folder["c.txt"]))
        {
            job = context.Submit(
                [
                    .. Names.Select(name => DryadOutput.Lines(rows, _folder[name], new() { Mode = mode })),
                    .. hasOwnSink ? [DryadOutput.To(rows, new Counting())] : (DryadOutput[])[],
                ]
            );
            Eventually.Holds(() => File.Exists(_folder["b/_SUCCESS"]), "the second commit");
            cluster.StartWorker("spare");
            cluster.WaitForWorkers(2);
            cluster["worker-1"].Kill();
        }

        if (hasOwnSink)
        {
            AssertTold(
                Assert.Throws<DryadJobException>(() => job.Wait()),
                [CommitState.Committed, CommitState.Committed, CommitState.NotCommitted, CommitState.NotCommitted, CommitState.Unknown]
            );
        }
        else
        {
            job.Wait();
            Assert.All(Names, name => Assert.Equal(["row 0", "row 1"], context.ReadLines(_folder[name])));
        }

        Assert.DoesNotContain(_folder.Files(), file => file.Contains("dryad-"));
    }

    [Fact]
    public void RepeatedCommit_NeverGivesTwoOutputsDifferentRunsOfOneRandomQuery()
    {
        using var cluster = new TestCluster(workers: 1);
        using DryadContext context = cluster.Connect();
        IQueryable<string> rows = context.Range(0, 2, 2).Select(_ => Guid.NewGuid().ToString());
        DryadJob job;
        using (FileLocks.Lock(_folder["c.txt"]))
        {
            job = context.Submit([.. Names.Select(name => DryadOutput.Lines(rows, _folder[name], Append))]);
            Eventually.Holds(() => File.Exists(_folder["b/_SUCCESS"]), "the second commit");
            cluster.StartWorker("spare");
            cluster.WaitForWorkers(2);
            cluster["worker-1"].Kill();
        }

        var error = Assert.Throws<DryadJobException>(() => job.Wait());
        Assert.Contains("differ from those that were already committed", error.Message);
        AssertTold(error, CommitState.Committed, CommitState.Committed, CommitState.NotCommitted, CommitState.NotCommitted);
        Assert.Equal(File.ReadLines(_folder["a.txt"]), context.ReadLines(_folder["b/"]));
    }

    private DryadJob Submit(DryadContext context) =>
        context.Submit([.. Names.Select(name => DryadOutput.Lines(context.From(["row"]), _folder[name], Append))]);

    private static string[] Names => ["a.txt", "b/", "c.txt", "d/"];

    private void AssertTold(DryadException error, params CommitState[] states)
    {
        Assert.Equal(states, (error as DryadJobException)?.Outputs.Select(output => output.State) ?? states);
        foreach ((string name, CommitState state) in Names.Zip(states))
        {
            bool isCommitted = state == CommitState.Committed;
            Assert.Contains($"WriteLines({_folder[name]}) was {(isCommitted ? "" : "not ")}committed", error.Message);
            Assert.Equal(isCommitted, File.Exists(_folder[name.EndsWith('/') ? name + Manifest.FileName : name]));
        }
    }

    private sealed record Counting : IDryadSink<string, int>
    {
        public int Stage(IEnumerable<string> partition, int index, CancellationToken cancellationToken) => partition.Count();

        public void Commit(IReadOnlyList<int> parts) { }

        public void Abort() { }
    }
}
