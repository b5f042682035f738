using System.Text;
using DryadNet.Bench;
using DryadNet.Protocol;
using PageRank;
using SkyServer;
using static DryadNet.Cluster.Tests.SampleRunner;

namespace DryadNet.Cluster.Tests;

/// <summary>The programs of the DryadLINQ paper: as processes in each context, and their queries in this one.</summary>
[Collection(nameof(SharedCluster))]
public sealed class PaperSampleTests(SharedCluster shared) : IDisposable
{
    private readonly SampleRunner _runner = new(shared);

    public static TheoryData<string> Targets => ["debug", "local", "cluster"];

    public void Dispose() => _runner.Dispose();

    [Theory]
    [MemberData(nameof(Targets))]
    public void PageRank_WithNoArguments_FindsThatBothVariantsAgree(string target) =>
        Assert.EndsWith("Valid: both variants give the same ranks\n", _runner.Succeed(target, Sample("PageRank")));

    /// <summary>Its page numbers say nothing of hosts, and most of its pages have no links.</summary>
    [Fact]
    public void PageRank_ByHost_FindsThePublishedTopPagesOfAFile() =>
        Assert.Matches(
            @"^6,301 pages, 20,777 links.*\n *367\s+0.00238791\n *249\s",
            _runner.Succeed("debug", Sample("PageRank", TestEnvironment.Data("graphs/p2p-Gnutella08.txt"), "1000", "10", "100"))
        );

    [Fact]
    public void PageRank_ByHost_GivesThePlainRanks_AndShufflesAtMostAFifthInEachRound()
    {
        var web = new Web(Hosts: 200);
        Link[] all = [.. Enumerable.Range(0, web.Hosts).SelectMany(web.LinksOf)];
        Assert.Equal(0.85, all.Average(link => link.From / Web.HostSize == link.To / Web.HostSize ? 1 : 0), 0.005);

        var meter = new ChannelMeter(ServerAddress.OfHead(shared.Cluster.Url, new ClusterToken(shared.Cluster.Token)));
        using DryadContext context = shared.Cluster.Connect(new DryadOptions { Progress = meter });
        using var plain = new PlainRanking(web.Links(context));
        using var byHost = new HostRanking(web.Links(context), Web.HostSize);
        meter.TakeBytes();
        for (int round = 0; round < 2; round++)
        {
            plain.RunRound();
            long plainBytes = meter.TakeBytes();
            byHost.RunRound();
            long hostBytes = meter.TakeBytes();
            TestContext.Current.TestOutputHelper.WriteLine($"Plain: {plainBytes:N0} bytes. By host: {hostBytes:N0}.");
            Assert.InRange(hostBytes, 1, plainBytes / 5);
        }

        Score[] expected = [.. plain.Scores.OrderBy(score => score.Page)];
        Assert.Equal(all.SelectMany(link => new[] { link.From, link.To }).Distinct().Order(), expected.Select(score => score.Page));
        Assert.Equal(
            expected,
            [.. byHost.Scores.OrderBy(score => score.Page)],
            (a, b) => a.Page == b.Page && Math.Abs((a.Rank / b.Rank) - 1) < 1e-12
        );
    }

    [Theory]
    [MemberData(nameof(Targets))]
    public void Terasort_IgnoringCase_OrdersAsLinqToObjects(string target)
    {
        // Few symbols make keys tie, in their first eight bytes or in all ten. Those around the letters must not be folded.
        var random = new Random(1);
        string[] lines =
        [
            .. Enumerable
                .Range(0, 20_000)
                .Select(i => $"{random.GetString("aAzZ@[_`{", 2)}{random.GetString("mM", 6)}{random.GetString("aAzZ_", 2)}{i, 89}\n"),
        ];
        string output = _runner.Succeed(
            target,
            Sample("Terasort", "--ignore-case", _runner.Folder.Write("input", string.Concat(lines)), _runner.Folder["sorted"])
        );

        int duplicates = lines.Length - lines.DistinctBy(line => line[..10], StringComparer.OrdinalIgnoreCase).Count();
        Assert.Contains(FormattableString.Invariant($"Duplicate keys: {duplicates:N0}\nValid"), output);
        Assert.Equal(
            string.Concat(lines.OrderBy(line => line[..10], StringComparer.OrdinalIgnoreCase)),
            File.ReadAllText(_runner.Folder["sorted"], Encoding.ASCII)
        );
    }

    [Theory]
    [MemberData(nameof(Targets))]
    public void SkyServer_FindsExactlyThePlantedLenses(string target) =>
        Assert.Equal(
            "5,184 objects, 40,612 neighbors, 18 lenses\nValid: exactly the planted lenses\n",
            _runner.Succeed(target, Sample("SkyServer", "72"))
        );

    [Fact]
    public void SkyServer_OfCsvFiles_PrintsTheLenses()
    {
        string objects = _runner.Folder.Write(
            "objects.csv",
            "objID,mode,u,g,r,i,z\n30,1,21,20,19,18,17\n10,1,20,19,18,17,16.01\n20,1,20,19,18,17,15\n40,2,20,19,18,17,15\n"
        );
        string neighbors = _runner.Folder.Write("neighbors.csv", "objID,neighborObjID\n30,10\n10,30\n10,20\n20,10\n20,40\n40,20\n20,99\n");
        Assert.Equal("4 objects, 7 neighbors, 1 lenses\n10\n", _runner.Succeed("debug", Sample("SkyServer", objects, neighbors)));
    }

    [Fact]
    public void SkyServer_HasANearMissForEachCondition()
    {
        var sky = new Sky(72);
        using var context = DryadContext.Debug();
        Catalog catalog = sky.Observe(context);
        Dictionary<long, PhotoObject> objects = catalog.Objects.ToDictionary(o => o.ObjId);
        Func<PhotoObject, PhotoObject, bool> Alike(Func<PhotoObject, float> color) => (a, b) => Math.Abs(color(a) - color(b)) < 0.05;
        Func<PhotoObject, PhotoObject, bool>[] conditions =
        [
            (a, b) => a.ObjId < b.ObjId,
            (a, _) => a.Mode == 1,
            (_, b) => b.Mode == 1,
            Alike(o => o.U - o.G),
            Alike(o => o.G - o.R),
            Alike(o => o.R - o.I),
            Alike(o => o.I - o.Z),
        ];
        Neighbor[] pairs = [.. catalog.Neighbors];
        long[] Without(int left) =>
            [
                .. pairs
                    .Where(pair =>
                        conditions.Where((_, i) => i != left).All(holds => holds(objects[pair.ObjId], objects[pair.NeighborObjId]))
                    )
                    .Select(pair => pair.ObjId),
            ];

        Assert.Equal(sky.PlantedLenses(), Without(-1).Distinct());
        Assert.NotEqual(sky.PlantedLenses(), Without(-1));
        Assert.All(Enumerable.Range(0, conditions.Length), left => Assert.NotEmpty(Without(left).Except(sky.PlantedLenses())));
    }

    [Fact]
    public void SkyServer_OnStoredTables_ShufflesNeitherInputOfTheFirstJoin()
    {
        // Nothing is small enough to be broadcast, as at the survey's size.
        using DryadContext context = shared.Cluster.Connect(new DryadOptions { PartitionBytes = 16 << 10 });
        var sky = new Sky(72);
        Catalog catalog = sky.Observe(context).Partition(7);
        var stored = new Catalog(
            catalog.Objects.ToDryadTable(_runner.Folder["objects"]),
            catalog.Neighbors.ToDryadTable(_runner.Folder["neighbors"])
        );
        JobStatus job = stored.Lenses().WriteRecords(_runner.Folder["lenses"]);
        Assert.Equal(sky.PlantedLenses(), context.ReadRecords<long>(_runner.Folder["lenses"]).Order());

        // Only the first join's result moves, to the second, and then each lens from at most two partitions.
        HashSet<long> primary = [.. stored.Objects.Where(o => o.Mode == 1).Select(o => o.ObjId)];
        long joined = stored.Neighbors.AsEnumerable().Count(pair => pair.ObjId < pair.NeighborObjId && primary.Contains(pair.ObjId));
        Assert.InRange(job.RecordsShuffled - joined, 18, 2 * 18);
        string plan = stored.Lenses().Explain();
        Assert.Matches(@"(?s)^((?!shuffle).)*merge join.*by range of.*hash join", plan);
        Assert.DoesNotContain("broadcast", plan);
    }
}
