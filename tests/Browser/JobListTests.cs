using System.Text.Json.Nodes;
using DryadNet.Protocol;
using DryadNet.Recording;
using Microsoft.Playwright;

namespace DryadNet.Browser.Tests;

/// <summary>The list of jobs, in the job browser and in <c>dryad jobs</c>.</summary>
[Collection(nameof(Monitored))]
public sealed class JobListTests(Monitored shared) : IDisposable
{
    private const string Markup = "<img src=x> \"refunds\"\e[2J";

    private readonly LocalJobs _jobs = new();

    public void Dispose() => _jobs.Dispose();

    [Fact]
    public async Task LocalJobs_AreToldApartAndFiltered_BesideThoseOfTheFirstRelease()
    {
        IPage page = await shared.Chromium.NewPageAsync();
        string fixture = File.ReadAllText(Path.Combine(TestEnvironment.RepositoryRoot, "tests", "Browser", "Fixtures", "events-v1.jsonl"));
        JsonNode old = JsonNode.Parse(fixture.Split('\n')[0]);
        _jobs.Folder.Write($"jobs/{old["id"]}/{LogFolder.EventsFile}", fixture);
        using DryadContext context = _jobs.Open();
        (string sales, string totals) = RunTwoJobs(context, _jobs.Folder, "Totals", Markup);

        await _jobs.BrowseAsync(page);

        Assert.Matches(@"JobListTests\.RunTwoJobs, JobListTests\.cs:\d+\s+succeeded", await Row(page, "Totals").InnerTextAsync());
        Assert.Contains($"→ WriteLines({totals})", await Row(page, $"ReadLines({sales})").Last.InnerTextAsync());
        Assert.Contains("FormatException: The input string 'twelve'", await Row(page, "<img src=x>").InnerTextAsync());
        Assert.Equal(0, await page.Locator("main img").CountAsync());
        await FilterAsync(page, "SALES.txt runtwo");
        Assert.Equal([Markup, "Totals"], await NamesAsync(page));
        await page.GetByRole(AriaRole.Link, new() { Name = "failed 1" }).ClickAsync();
        await page.WaitForURLAsync("**state=failed");
        Assert.Equal([Markup], await NamesAsync(page));
        await FilterAsync(page, "totals.txt \"><img src=x>");
        Assert.Equal(0, await page.Locator("main img").CountAsync());
        await page.GetByRole(AriaRole.Link, new() { Name = "Show all jobs" }).ClickAsync();
        await Row(page, $"{old["id"]}").Locator("a.name").ClickAsync();
        await page.Locator("h1", new() { HasText = $"{old["program"]}" }).WaitForAsync();
        await page.Locator(".timeline .bar").First.WaitForAsync();
        Assert.Empty(shared.Chromium.Violations);

        string printed = ChildProcess.Succeed(ChildProcess.Dryad("jobs", "--state", "failed", "--match", "sales.txt"), _jobs.Variables);
        Assert.Matches(
            "^ID .*\n\\w{12} +failed .*<img src=x> \"refunds\" \\[2J +JobListTests.RunTwoJobs.*\n  FormatException: .*\n$",
            printed
        );
    }

    [Fact]
    public void JobsOfAHead_HaveTheSameInJson_AndNoHelperOfTheirOwn()
    {
        string name = $"Totals {Guid.NewGuid():N}";
        using DryadContext context = shared.Cluster.Connect(TestCluster.Predictable with { Name = name, MaxAttempts = 1 });
        using DryadContext unrecorded = shared.Cluster.Connect(TestCluster.Predictable with { Name = name, RecordJobs = false });
        (string sales, string totals) = RunTwoJobs(context, _jobs.Folder, name, $"{name} parsed");
        Assert.Equal(3, unrecorded.Range(0, 3).Count());

        JsonArray jobs = JsonNode
            .Parse(ChildProcess.Succeed(ChildProcess.Dryad("jobs", "--json", "--match", name), shared.Cluster.Variables))
            .AsArray();

        Assert.Equal([name, $"{name} parsed", name], jobs.Select(job => (string)job["name"]));
        Assert.Equal("JobListTests.RunTwoJobs", (string)jobs[0]["caller"]["method"]);
        Assert.Contains("Join(", File.ReadAllLines((string)jobs[0]["caller"]["file"])[(int)jobs[0]["caller"]["line"] - 1]);
        Assert.Contains($"ReadLines({sales})", jobs[0]["inputs"].AsArray().GetValues<string>());
        Assert.Equal($"WriteLines({totals})", (string)jobs[0]["outputs"][0]);
        Assert.Equal("Measure the sources", (string)jobs[0]["helpers"][0]["name"]);
        Assert.StartsWith("FormatException", (string)jobs[1]["cause"]);
        Assert.Null(jobs[2]["caller"]);
    }

    [Fact]
    public async Task HeadWithTls_ServesTheListAndTheJobs_WithAReplayCommandForItself_UntilItStops()
    {
        IPage page = await shared.Chromium.NewPageAsync();
        string state = _jobs.Folder["head"];
        using var head = new ChildProcess(
            ChildProcess.Dryad("head", "--listen", "https://127.0.0.1:0", "--ui-listen", "https://127.0.0.1:0", "--state", state)
        );
        (string url, string pages) = (head.WaitForLine("Listening on "), head.WaitForLine("Job browser on "));
        (string token, string certificate) = (
            File.ReadAllText(Path.Combine(state, "token")),
            head.WaitForLine("Workers and clients need the certificate: DRYADNET_CERTIFICATE=")
        );
        using var worker = new ChildProcess(
            ChildProcess.Dryad("worker", "--slots", "1", "--memory", "256MB", "--scratch", _jobs.Folder["worker"]),
            new Dictionary<string, string>
            {
                ["DRYADNET_TARGET"] = url,
                ["DRYADNET_TOKEN"] = token,
                ["DRYADNET_CERTIFICATE"] = certificate,
            }
        );
        await page.GotoAsync(pages);
        await Monitored.SignInAsync(page, token);
        await page.GetByText("No job has run yet").WaitForAsync();
        Assert.StartsWith("https://", page.Url);
        Assert.True(Assert.Single(await page.Context.CookiesAsync()).Secure);

        using var context = DryadContext.Create(url, new() { Token = token, Certificate = ServerTrust.ReadPem(certificate)[0] });
        string message = Assert.Throws<DryadJobException>(() => context.Range(0, 5).Named("Ratios").Sum(n => 10 / n)).Message;

        await Row(page, "DivideByZeroException").GetByRole(AriaRole.Link, new() { Name = "Ratios" }).ClickAsync();
        string command = await page.GetByLabel("Error").Locator(".command").InnerTextAsync();
        Assert.EndsWith($": {command}", message);
        Assert.EndsWith($" --head {url}", command);
        await page.GotoAsync(pages);
        head.Send(Signal.Terminate);
        await page.GetByRole(AriaRole.Alert).GetByText("The cluster has stopped").WaitForAsync();
        Assert.Equal(["Ratios"], await NamesAsync(page));
        Assert.Empty(shared.Chromium.Violations);
    }

    private static (string Input, string Output) RunTwoJobs(DryadContext context, TempFolder folder, string succeeding, string failing)
    {
        (string sales, string totals) = (folder.Write("sales.txt", "7\ntwelve\n"), folder["totals.txt"]);
        IQueryable<string> lines = context.ReadLines(sales).Named(succeeding);
        lines.Join(context.Range(0, 9), line => line.Length, n => n, (line, n) => line + n).WriteLines(totals);
        Assert.Throws<DryadJobException>(() => lines.Named(failing).Sum(line => int.Parse(line)));
        return (sales, totals);
    }

    private static ILocator Row(IPage page, string text) => page.Locator("tbody tr", new() { HasText = text });

    private static Task<IReadOnlyList<string>> NamesAsync(IPage page) => page.Locator("a.name").AllTextContentsAsync();

    private static async Task FilterAsync(IPage page, string text)
    {
        string before = page.Url;
        await page.GetByRole(AriaRole.Searchbox).FillAsync(text);
        await page.Keyboard.PressAsync("Enter");
        await page.WaitForURLAsync(url => url != before);
    }
}
