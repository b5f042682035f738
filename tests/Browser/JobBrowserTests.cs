using DryadNet.Recording;
using Microsoft.Playwright;

namespace DryadNet.Browser.Tests;

[Collection(nameof(Monitored))]
public sealed class JobBrowserTests(Monitored shared)
{
    private const string Hostile = "<script>document.title='run'</script><img src=x>";

    [Fact]
    public async Task RunningJob_IsWatchedToItsEnd_WithNothingFromElsewhere()
    {
        IPage page = await shared.OpenAsync("/");
        using DryadContext context = shared.Cluster.Connect();
        Gate gate = shared.Cluster.NewGate();
        Task<int> counting = Eventually.Start(() => context.Range(0, 400, 4).Where(n => gate.Hold(n, n == 399) % 2 == 0).Count());
        gate.WaitForHeld(1);

        await page.Locator("tr", new() { Has = page.Locator(".badge.running") }).Locator("a.id").ClickAsync();
        await page.Locator(".timeline .bar.running").First.WaitForAsync();
        await page.Locator(".plan code[title*='Hold(n']").WaitForAsync();
        gate.Open();

        await page.Locator("h1 .badge.succeeded").WaitForAsync();
        Assert.Equal(200, await counting);
        Assert.Equal(0, await page.Locator(".live, .bar.running").CountAsync());
        await page.Locator(".plan code[title*='Hold(n']").ClickAsync();
        await page.Locator("pre.code", new() { HasText = ".Hold<" }).WaitForAsync();
        await page.GetByRole(AriaRole.Link, new() { Name = "Workers" }).ClickAsync();
        await page.Locator("tr", new() { HasText = "worker-2" }).Locator(".badge", new() { HasText = "ready" }).WaitForAsync();
        Assert.All(shared.Chromium.Requests, url => Assert.StartsWith(shared.Url + "/", url));
        Assert.DoesNotContain(shared.Cluster.Token, string.Concat(shared.Chromium.Requests) + shared.Cluster.Head.Errors);
        Assert.Empty(shared.Chromium.Violations);
    }

    [Fact]
    public async Task FailedAttempt_ShowsItsExceptionAndInput_AsText()
    {
        Chromium.Require();
        using DryadContext context = shared.Cluster.Connect(TestCluster.Predictable with { PartitionBytes = null, MaxAttempts = 1 });
        string input = shared.Cluster.Folder.Write("numbers.txt", $"1\n2\n{Hostile}\n");
        string id = Assert.Throws<DryadJobException>(() => context.ReadLines(input).Sum(line => Parse(line, "</code><img src=y>"))).JobId;
        IPage page = await shared.OpenAsync($"/jobs/{id}");
        Assert.Contains(Hostile, await page.GetByLabel("Error").InnerTextAsync());
        Assert.Contains("</code><img src=y>", await page.Locator(".plan code").Last.GetAttributeAsync("title"));
        Assert.Equal(0, await page.Locator("script, main img").CountAsync());

        await page.Locator(".timeline .bar.failed rect").ClickAsync();
        await page.WaitForURLAsync("**/attempts/*");

        string exception = await page.GetByLabel("Exception").InnerTextAsync();
        Assert.Contains($"Not a number: {Hostile}", exception);
        Assert.Matches(@"(?s)System\.FormatException.*numbers\.txt.*3.*JobBrowserTests\.Parse", exception);
        Assert.Contains($"Parsing {Hostile}", await page.GetByLabel("Console output").InnerTextAsync());
        Assert.Contains("numbers.txt, bytes 0 to", await page.GetByLabel("Input").InnerTextAsync());
        Assert.Equal(0, await page.Locator("script, main img").CountAsync());
    }

    [Fact]
    public async Task CopyThatLateStarted_StandsOutOnTheTimeline_BesideTheAttemptThatItOvertook()
    {
        Chromium.Require();
        using DryadContext context = shared.Cluster.Connect(new() { PartitionBytes = 1 });
        Gate gate = shared.Cluster.NewGate();
        IQueryable<long> numbers = context
            .Range(0, 400, 4)
            .ApplyPerPartition((rows, index) => gate.Hold(rows, when: index == 3 && gate.Marks(Gate.Held) is []));
        Assert.Equal(400, Eventually.Start(numbers.ToArray).Outcome().Length);
        IPage page = await shared.OpenAsync("/jobs/last");

        await page.Locator(".timeline .bar.copy.won", new() { HasTextRegex = new(@"\.v3\.a\d+, a copy") }).Locator("rect").ClickAsync();

        await page.Locator("h1 .badge.won").WaitForAsync();
        Assert.Contains(gate.Marks(Gate.Held).Single(), await page.Locator("tr", new() { HasText = "overtaken" }).InnerTextAsync());
    }

    [Fact]
    public async Task JobOfTenThousandVertices_HasSmallPages_FromWhichEveryAttemptIsReached()
    {
        IPage page = await shared.Chromium.NewPageAsync();
        using var jobs = new LocalJobs();
        using DryadContext context = jobs.Open(new() { PartitionBytes = 1, Parallelism = 4 });
        Assert.Equal(10_000, context.Range(0, 20_000, 10_000).Count(n => n % 2 == 0));
        RecordedStage stage = jobs.Last.Stages.Single(stage => stage.Attempts.Count == 10_000);

        await jobs.BrowseAsync(page);
        await page.Locator("a.id").ClickAsync();
        await page.Locator(".plan .stage", new() { HasText = "10,000 vertices" }).WaitForAsync();

        ILocator merged = page.Locator(".timeline .bar", new() { HasText = "click to zoom" });
        string overview = page.Url;
        await page.WaitForLoadStateAsync();
        Assert.InRange(await page.Locator(".timeline .bar").CountAsync(), 4, 2000);
        for (int zooms = 0; await merged.CountAsync() > 0; zooms++)
        {
            Assert.InRange(zooms, 0, 5);
            await page.GotoAsync(overview + await merged.First.GetAttributeAsync("href"));
        }

        Assert.NotEqual(0, await page.Locator(".timeline .bar[href*='/attempts/']").CountAsync());
        await page.GotoAsync($"{overview}/stages/{stage.Label}?page=199");
        await page.GetByRole(AriaRole.Link, new() { Name = "Next" }).ClickAsync();
        await page.GetByRole(AriaRole.Link, new() { Name = stage.Attempts[^1].Name }).WaitForAsync();
        Assert.Equal(50, await page.Locator("a.id").CountAsync());
    }

    private static int Parse(string line, string unused)
    {
        Console.WriteLine($"Parsing {line}");
        return int.TryParse(line, out int number) ? number + unused.Length : throw new FormatException($"Not a number: {line}");
    }
}
