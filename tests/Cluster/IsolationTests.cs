using System.Text.RegularExpressions;

namespace DryadNet.Cluster.Tests;

/// <summary>What each process of a cluster has loaded, and what it was told.</summary>
[Collection(nameof(ExpendableCluster))]
public sealed class IsolationTests(ExpendableCluster expendable)
{
    [Fact]
    public void Daemons_LoadNoStorageOrUserCode_AndHostsAreNotGivenTheToken()
    {
        TestEnvironment.Require(OperatingSystem.IsLinux(), "Only Linux lists what a process has loaded.");
        TestCluster cluster = expendable.Cluster.With(workers: 2);
        using DryadContext context = cluster.Connect();
        using var output = new TempFolder();
        using DryadTable<Sale> table = context.From([new Sale("a", 1), new Sale("b", 2)], 2).HashPartition(s => s.City, 2).Materialize();
        context.Submit(DryadOutput.Parquet(table, output["sales/"])).Wait();
        Assert.Equal(3, context.ReadParquet<Sale>(output["sales/"]).AsEnumerable().Sum(sale => sale.Count));

        var foreign = new Regex(@"DryadNet\.(Storage|Execution|Planner|Cluster\.Tests)\.dll|AWSSDK|Azure\.|ParquetSharp");
        int[] daemons = [cluster.Head.Id, .. cluster.Workers().Select(worker => worker.Pid)];
        Assert.All(daemons, daemon => Assert.Empty(foreign.Matches(Read(daemon, "maps")).Select(match => match.Value).Distinct()));
        Assert.Contains(cluster.Hosts(), host => foreign.IsMatch(Read(host, "maps")));
        Assert.All(cluster.Hosts(), host => Assert.DoesNotContain(cluster.Token, Read(host, "environ") + Read(host, "cmdline")));
    }

    private static string Read(int process, string file) => File.ReadAllText($"/proc/{process}/{file}");

    internal sealed record Sale(string City, int Count);
}
