using System.Globalization;
using System.IO.Compression;
using System.Text;
using static DryadNet.Cluster.Tests.SampleRunner;

namespace DryadNet.Cluster.Tests;

[Collection(nameof(SharedCluster))]
public sealed class LogMiningTests(SharedCluster shared) : IDisposable
{
    private readonly SampleRunner _runner = new(shared);

    public void Dispose() => _runner.Dispose();

    [Theory]
    [InlineData("debug")]
    [InlineData("local")]
    [InlineData("cluster")]
    public void ApacheLog_GivesTheKnownTotalsAndItsVisits(string target)
    {
        string log = TestEnvironment.Data("logs/apache-access.log");
        Assert.StartsWith(
            """
            10,000 requests from 1,753 clients, 0 lines rejected
            2,747,282,740 bytes, 669 requests without a size
            Status 200: 9,126
            Status 206: 45
            Status 301: 164
            Status 304: 445
            Status 403: 2
            Status 404: 213
            Status 416: 2
            Status 500: 3
            2015-05-17:
            """,
            _runner.Succeed(target, Sample("LogMining", log, "out"))
        );
        Assert.Equal(VisitsIn(log).OrderBy(v => (v.Start, v.Client)), WrittenVisits().OrderBy(v => (v.Start, v.Client)));
        Assert.Equal(
            ["Day=2015-05-17", "Day=2015-05-18", "Day=2015-05-19", "Day=2015-05-20"],
            Directory
                .GetFiles(_runner.Folder["out/visits"], "*.parquet", SearchOption.AllDirectories)
                .Select(part => Directory.GetParent(part).Name)
                .Order()
        );
    }

    [Fact]
    public void NoArguments_FindsThePlantedVisitsAndDamage() =>
        Assert.Matches(
            @"(?s)^74,925 requests from 250 clients, 75 lines rejected.*(\n2025-03-0\d: 2,500 visits){3}\nValid",
            _runner.Succeed("cluster", Sample("LogMining"))
        );

    [Fact]
    public void CompressedWindowsLog_IsCutIntoVisitsAndItsBadLinesAreListed()
    {
        string[] lines =
        [
            """a - - [01/Mar/2025:23:45:00 +0000] "GET /first HTTP/1.1" 200 1""",
            """a - - [02/Mar/2025:00:45:01 +0000] "GET /after\"pause HTTP/1.1" 200 4""",
            "",
            """a - - [02/Mar/2025:02:15:00 +0200] "-" 408 2""",
            """b - - [30/Feb/2025:00:00:00 +0000] "GET / HTTP/1.1" 200 8""",
            "=1+1,\"x\"",
        ];
        using (var file = new StreamWriter(new GZipStream(File.Create(_runner.Folder["log.gz"]), CompressionMode.Compress), Encoding.UTF8))
        {
            file.Write(string.Join("\r\n", lines));
        }

        _runner.Succeed("local", Sample("LogMining", "log.gz", "out"));
        (DateTime first, DateTime second) = (new(2025, 3, 1, 23, 45, 0), new(2025, 3, 2, 0, 45, 1));
        Assert.Equal(
            [
                new Visit(new(2025, 3, 1), "a", first, first.AddMinutes(30), "/first", 2, 3),
                new Visit(new(2025, 3, 2), "a", second, second, "/after\\\"pause", 1, 4),
            ],
            WrittenVisits()
        );
        using var context = DryadContext.Debug();
        Assert.Equal(
            [(5, "Not a valid time", lines[4]), (6, "Not in the log format", "'" + lines[5])],
            context
                .ReadCsv<(string, int, string, string)>(_runner.Folder["out/rejected.csv"])
                .AsEnumerable()
                .Select(row => (row.Item2, row.Item3, row.Item4))
        );
    }

    [Fact]
    public void BadInput_GivesAMessage()
    {
        Assert.Contains("absent.log", _runner.Fail("local", Sample("LogMining", "absent.log")));
        Assert.Contains("log format", _runner.Fail("debug", Sample("LogMining", _runner.Folder.Write("letter.txt", "Dear reader"))));
    }

    /// <summary>By other means than the sample's: fields between spaces, and a running number for each visit.</summary>
    private static IEnumerable<Visit> VisitsIn(string log)
    {
        var requests = File.ReadLines(log)
            .Select(line => line.Split(' '))
            .Select(f =>
                (
                    Client: f[0],
                    Time: DateTime.ParseExact(f[3], "[dd/MMM/yyyy:HH:mm:ss", CultureInfo.InvariantCulture),
                    Page: f[6],
                    Size: f[9]
                )
            )
            .OrderBy(r => (r.Client, r.Time))
            .ToList();
        int visit = 0;
        return requests
            .Index()
            .ToLookup(
                r =>
                    r.Index > 0
                    && requests[r.Index - 1] is var last
                    && last.Client == r.Item.Client
                    && last.Time.AddMinutes(30) >= r.Item.Time
                        ? visit
                        : ++visit,
                r => r.Item
            )
            .Select(g => new Visit(
                DateOnly.FromDateTime(g.First().Time),
                g.First().Client,
                g.First().Time,
                g.Last().Time,
                g.First().Page,
                g.Count(),
                g.Where(r => r.Size != "-").Sum(r => long.Parse(r.Size))
            ));
    }

    private List<Visit> WrittenVisits()
    {
        using var context = DryadContext.Debug();
        return [.. context.ReadParquet<Visit>(_runner.Folder["out/visits"])];
    }

    private sealed record Visit(DateOnly Day, string Client, DateTime Start, DateTime End, string FirstPage, long Requests, long Bytes);
}
