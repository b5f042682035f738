namespace DryadNet.Cluster.Tests;

/// <summary>Programs that know nothing of clusters, on three workers.</summary>
[Collection(nameof(SharedCluster))]
public sealed class SampleTests(SharedCluster shared)
{
    [Fact]
    public void Terasort_HasGensortsChecksum() =>
        Assert.Contains("Checksum: c34e19c81885\nDuplicate keys: 0\nValid", Run("Terasort", "100000"));

    [Fact]
    public void WordCount_AgreesWithCoreutils() =>
        Assert.Matches(
            @"^222,148 words, 17,144 distinct\nthe +14,715\nof +6,742",
            Run("WordCount", TestEnvironment.Data("text/moby-dick.txt"))
        );

    [Fact]
    public void PageRank_FindsThePublishedTopPages() =>
        Assert.Matches(
            @"^6,301 pages, 20,777 links.*\n *367\s+0.00238791\n *249\s",
            Run("PageRank", TestEnvironment.Data("graphs/p2p-Gnutella08.txt"))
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

    private string Run(string sample, params string[] arguments)
    {
        string output = ChildProcess.Succeed(ChildProcess.Built($"samples/{sample}", sample, arguments), shared.Cluster.Variables);
        Assert.Equal(sample, shared.Cluster.Jobs()[^1].Program);
        shared.Cluster.AssertNothingLeft();
        return output;
    }
}
