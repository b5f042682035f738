using System.Globalization;
using System.Text.Json.Nodes;
using DryadNet.Watching;
using Microsoft.Playwright;
using Sale = DryadNet.Browser.Tests.ProfileScanTests.Sale;

namespace DryadNet.Browser.Tests;

/// <summary>The profile, the labels of bytes and the splits of an attempt, as Chromium shows them for a cluster's job.</summary>
[Collection(nameof(Monitored))]
public sealed class ProfilePageTests(Monitored shared)
{
    private static readonly DryadOptions Options = TestCluster.Predictable with { PartitionBytes = null };

    [Fact]
    public async Task SixTableJoinInOneStage_HasFiguresForEachOperator_WideAndNarrow()
    {
        Chromium.Require();
        using DryadContext context = shared.Cluster.Connect(Options);
        static int Run(Func<int, IQueryable<long>> table, int milliseconds) =>
            table(300_000)
                .Join(table(50), n => n % 100, a => a, (n, a) => n)
                .Join(table(40), n => n % 53, b => b, (n, b) => n)
                .Join(table(30), n => n % 37, c => c, (n, c) => n)
                .Join(table(20), n => n % 23, d => d, (n, d) => n)
                .Join(table(10), n => n % 11, e => e, (n, e) => Dwell(n, milliseconds))
                .GroupBy(n => n % 7)
                .Select(group => group.Count())
                .Sum();
        int joined = Run(rows => Enumerable.Range(0, rows).Select(n => (long)n).AsQueryable(), 0);

        // On a busy machine the sampler may miss a short stage altogether, so the stage is made longer until it has been sampled.
        JsonNode job = null;
        for (int milliseconds = 100; job?["operators"].AsArray().Any(IsSampledJoin) != true; milliseconds *= 4)
        {
            Assert.InRange(milliseconds, 0, 60_000);
            Assert.Equal(joined, Run(rows => context.Range(0, rows), milliseconds));
            job = LastJob();
        }

        IPage page = await shared.OpenAsync($"/jobs/{job["id"]}");
        ILocator card = page.Locator(".plan .stage", new() { Has = page.Locator("code[title^='partial aggregate'][title*=GroupBy]") });
        ILocator joins = card.Locator(".operator", new() { Has = page.Locator("code[title*='join on']") });
        Assert.Equal(5, await joins.CountAsync());
        Assert.All(
            await joins.AllInnerTextsAsync(),
            text => Assert.Matches(@"(?s)^Join\(.*\d+%.* and .* → .* rows \(est\. .*of memory", text)
        );
        Assert.Contains($"→ {Figures.Count(joined)} rows", await joins.Last.InnerTextAsync());
        Assert.Equal(5, await page.GetByLabel("Profile").Locator("tr", new() { HasText = "join on" }).CountAsync());
        foreach (int width in (int[])[1280, 390])
        {
            await page.SetViewportSizeAsync(width, 800);
            Assert.True(await page.EvaluateAsync<bool>("document.documentElement.scrollWidth <= innerWidth"));
            Assert.True(await card.EvaluateAsync<bool>("card => card.scrollHeight <= card.clientHeight"));
            Assert.InRange((await joins.First.Locator(".share").BoundingBoxAsync()).Height, 15, 17);
        }

        await card.ClickAsync();
        Assert.Matches(
            $@"\d+%\s.*\s{Figures.Count(joined)}\s",
            await page.GetByLabel("Operators").Locator("tr", new() { HasText = "join on" }).Last.InnerTextAsync()
        );
    }

    [Fact]
    public async Task ReadAndReceived_MeanTheSameOnEveryPage_AndAttemptsNameTheirRowGroups()
    {
        Chromium.Require();
        using DryadContext context = shared.Cluster.Connect(Options with { PartitionBytes = 1 << 20 });
        string path = ProfileScanTests.WriteSorted(shared.Cluster.Folder["labels.parquet"]);
        const int First = ProfileScanTests.GroupRows;

        Assert.Equal(
            3 * First / 2,
            context
                .ReadParquet<Sale>(path)
                .Where(sale => sale.Id >= First)
                .Join(context.From([1, 2]), sale => sale.Shop, n => n, (_, n) => n)
                .Count()
        );

        JsonNode job = LastJob();
        string stage = (string)job["operators"].AsArray().Single(line => (string)line["kind"] == "scan")["stage"];
        IPage page = await shared.OpenAsync($"/jobs/{job["id"]}");
        string read = await TileAsync(page, "Read");
        Assert.Equal(Figures.Size((long)job["bytesRead"]), read);
        Assert.Contains("skipped 1 row group, 262 k rows", await page.Locator(".plan").TextContentAsync());

        await page.GotoAsync($"{shared.Url}/jobs/{job["id"]}/stages/{stage}");
        (string[] reads, string[] receipts) = (await ColumnAsync(page, "Read"), await ColumnAsync(page, "Received"));
        Assert.Equal(read, await TileAsync(page, "Read"));
        Assert.Equal(1, reads.Sum(Bytes) / Bytes(read), tolerance: 0.06);
        Assert.Equal(receipts.Sum(Bytes), Bytes(await TileAsync(page, "Received")));
        Assert.All(receipts, received => Assert.InRange(Bytes(received), 1, 100));
        Assert.EndsWith(
            reads.MaxBy(Bytes),
            await page.GetByLabel("Spread over the vertices").Locator("tr", new() { HasText = "Read" }).InnerTextAsync()
        );

        List<string> opened = [];
        string[] attempts = await page.GetByLabel("Attempts").Locator("a.id").EvaluateAllAsync<string[]>("links => links.map(a => a.href)");
        for (int i = 0; i < attempts.Length; i++)
        {
            await page.GotoAsync(attempts[i]);
            Assert.Equal((reads[i], receipts[i]), (await TileAsync(page, "Read"), await TileAsync(page, "Received")));
            opened.AddRange((await page.GetByLabel("Input").Locator("pre").InnerTextAsync()).Split('\n'));
        }

        Assert.Equal([$"{path}, row group 1", $"{path}, row group 2", $"{path}, row group 3"], opened.Order());
    }

    [Fact]
    public async Task RowsOut_OfAStageThatWritesFiles_AreItsRowsAndNotItsFiles()
    {
        Chromium.Require();
        using DryadContext context = shared.Cluster.Connect();
        context.Range(0, 600, 3).Select(n => new { n }).WriteCsv(shared.Cluster.Folder[$"{Guid.NewGuid():N}"] + "/");

        Assert.Matches(@"\ns1 .* B +600 +0 B ", ChildProcess.Succeed(ChildProcess.Dryad("job", "last"), shared.Cluster.Variables));
        IPage page = await shared.OpenAsync("/jobs/last/stages/s1");
        Assert.Equal("600", await TileAsync(page, "Rows out"));
        string[] rows = await ColumnAsync(page, "Rows out");
        Assert.Equal(600, rows.Where(cell => cell != "").Sum(cell => int.Parse(cell, CultureInfo.InvariantCulture)));
        await page.GetByLabel("Attempts").Locator("a.id").First.ClickAsync();
        await page.WaitForURLAsync("**/attempts/*");
        Assert.Equal(rows[0], await TileAsync(page, "Rows out"));
    }

    private static bool IsSampledJoin(JsonNode line) => (string)line["kind"] == "join" && line["seconds"] is not null;

    private static long Dwell(long n, int milliseconds)
    {
        if (n == 0)
        {
            Thread.Sleep(milliseconds);
        }

        return n;
    }

    private static double Bytes(string size) =>
        double.Parse(size.Split(' ')[0], CultureInfo.InvariantCulture)
        * Math.Pow(1024, Array.IndexOf(["B", "KB", "MB"], size.Split(' ')[1]));

    private static Task<string> TileAsync(IPage page, string name) => page.Locator($".tiles dt:text-is('{name}') + dd").InnerTextAsync();

    private static async Task<string[]> ColumnAsync(IPage page, string heading)
    {
        ILocator table = page.GetByLabel("Attempts");
        int column = (await table.Locator("th").AllInnerTextsAsync()).ToList().IndexOf(heading);
        return [.. await table.Locator($"td:nth-child({column + 1})").AllInnerTextsAsync()];
    }

    private JsonNode LastJob() =>
        JsonNode.Parse(ChildProcess.Succeed(ChildProcess.Dryad("job", "last", "--json"), shared.Cluster.Variables));
}
