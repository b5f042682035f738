using static DryadNet.Cluster.Tests.SampleRunner;

namespace DryadNet.Cluster.Tests;

/// <summary>Programs that know nothing of clusters, on three workers.</summary>
[Collection(nameof(SharedCluster))]
public sealed class SampleTests(SharedCluster shared) : IDisposable
{
    private readonly SampleRunner _runner = new(shared);

    public void Dispose() => _runner.Dispose();

    [Fact]
    public void Terasort_HasGensortsChecksum() =>
        Assert.Contains("Checksum: c34e19c81885\nDuplicate keys: 0\nValid", _runner.Succeed("cluster", Sample("Terasort", "100000")));

    [Fact]
    public void WordCount_AgreesWithCoreutils() =>
        Assert.Matches(
            @"^222,148 words, 17,144 distinct\nthe +14,715\nof +6,742",
            _runner.Succeed("cluster", Sample("WordCount", TestEnvironment.Data("text/moby-dick.txt")))
        );

    [Theory]
    [InlineData("debug")]
    [InlineData("local")]
    [InlineData("cluster")]
    public void WordCount_WithNoArguments_CountsItsOwnText(string target) =>
        Assert.Matches(
            @"(?s)^338,068 words, 16 distinct\nthe +100,000\nof +50,000\n.*\nValid",
            _runner.Succeed(target, Sample("WordCount"))
        );

    [Theory]
    [InlineData("debug")]
    [InlineData("local")]
    [InlineData("cluster")]
    public void WorkerLogs_CountsTheLogsOfEachWorker(string target) =>
        Assert.Matches(
            @"(?s)^worker-1 +1,000 lines +1 errors\n.*worker-3 +1,000 lines +3 errors\nValid",
            _runner.Succeed(target, Sample("WorkerLogs"))
        );

    [Fact]
    public void WorkerLogs_NamesAWorkerThatIsMissing() =>
        Assert.Contains("only on 'worker-9'", _runner.Fail("cluster", Sample("WorkerLogs", _runner.Folder.Path, "worker-1", "worker-9")));

    [Theory]
    [InlineData("debug", "3 x")]
    [InlineData("debug", "3")]
    [InlineData("debug", "3 2147483648")]
    [InlineData("local", "3 x")]
    public void PageRank_NamesAMalformedLine(string target, string line) =>
        Assert.Contains($"'{line}'", _runner.Fail(target, Sample("PageRank", _runner.Folder.Write("edges", $"1 2\n{line}\n"))));

    [Theory]
    [InlineData("Terasort", "-5")]
    [InlineData("Terasort", "--ignorecase 5")]
    [InlineData("Terasort", "5 sorted more")]
    [InlineData("PageRank", "edges -1")]
    [InlineData("WordCount", "one two")]
    public void WrongArguments_GetTheUsage(string sample, string arguments) =>
        Assert.StartsWith($"usage: {sample} ", _runner.Fail("debug", Sample(sample, arguments.Split(' ')), exitCode: 2));

    [Fact]
    public void PageRank_FindsThePublishedTopPages() =>
        Assert.Matches(
            @"^6,301 pages, 20,777 links.*\n *367\s+0.00238791\n *249\s",
            _runner.Succeed("cluster", Sample("PageRank", TestEnvironment.Data("graphs/p2p-Gnutella08.txt")))
        );

    /// <summary>CONTRIBUTING.md has the command for the whole suite.</summary>
    [Fact]
    public void SliceOfTheOperatorSuite_Passes()
    {
        string[] slice = ["*.PartitioningTests", "*.CaptureTests"];
        string[] suite = ChildProcess.Built("tests/Queries", "DryadNet.Tests", [.. slice.SelectMany(tests => (string[])["-class", tests])]);
        ChildProcess run = shared.Cluster.Start(suite);

        Assert.True(run.WaitForExit(3 * Eventually.Patience) == 0, run.Output);
        Assert.Equal("DryadNet.Tests", shared.Cluster.Jobs()[^1].Program);
        shared.Cluster.AssertNothingLeft();
    }
}
