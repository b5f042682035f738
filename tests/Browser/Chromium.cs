using Microsoft.Playwright;

namespace DryadNet.Browser.Tests;

/// <summary>The Chromium on PATH, started when a test first asks for a page.</summary>
internal sealed class Chromium : IAsyncDisposable
{
    private IPlaywright _playwright;
    private IBrowser _browser;

    /// <summary>What the latest page asked for.</summary>
    public List<string> Requests { get; private set; }

    /// <summary>What its Content-Security-Policy refused.</summary>
    public List<string> Violations { get; private set; }

    public static string Require()
    {
        string path = Environment
            .GetEnvironmentVariable("PATH")
            .Split(Path.PathSeparator)
            .Select(folder => Path.Combine(folder, "chromium"))
            .FirstOrDefault(File.Exists);
        TestEnvironment.Require(path is not null, "There is no chromium on PATH. On Debian: apt-get install chromium");
        return path;
    }

    /// <summary>A page with no cookies. Those before it are closed, since they may go on updating.</summary>
    public async Task<IPage> NewPageAsync(float scale = 1)
    {
        string path = Require();
        float patience = (float)Eventually.Patience.TotalMilliseconds;
        _playwright ??= await Playwright.CreateAsync();
        _browser ??= await _playwright.Chromium.LaunchAsync(
            new()
            {
                ExecutablePath = path,
                Timeout = patience,
                Args = ["--disable-gpu", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
            }
        );
        await Task.WhenAll(_browser.Contexts.ToArray().Select(context => context.CloseAsync()));

        IBrowserContext fresh = await _browser.NewContextAsync(new() { IgnoreHTTPSErrors = true, DeviceScaleFactor = scale });
        fresh.SetDefaultTimeout(patience);
        IPage page = await fresh.NewPageAsync();
        (List<string> requests, List<string> violations) = (Requests = [], Violations = []);
        page.Request += (_, request) => requests.Add(request.Url);
        page.Console += (_, message) => violations.AddRange(message.Text.Contains("Content Security Policy") ? [message.Text] : []);
        return page;
    }

    public async ValueTask DisposeAsync()
    {
        await (_browser?.CloseAsync() ?? Task.CompletedTask);
        _playwright?.Dispose();
    }
}

/// <summary>A web browser, and a cluster whose head serves the job browser. Each starts when it is first needed.</summary>
[CollectionDefinition(nameof(Monitored))]
public sealed class Monitored : ICollectionFixture<Monitored>, IAsyncDisposable
{
    private TestCluster _cluster;

    internal Chromium Chromium { get; } = new();

    internal TestCluster Cluster => _cluster ??= new TestCluster(workers: 2, headOptions: ["--ui-listen", "http://127.0.0.1:0"]);

    internal string Url => Cluster.Head.WaitForLine("Job browser on ");

    internal static async Task SignInAsync(IPage page, string token)
    {
        await page.GetByLabel("Token").FillAsync(token);
        await page.GetByRole(AriaRole.Button, new() { Name = "Sign in" }).ClickAsync();
    }

    /// <summary>A page of the head's, by way of the form.</summary>
    internal async Task<IPage> OpenAsync(string path)
    {
        IPage page = await Chromium.NewPageAsync();
        await page.GotoAsync(Url + path);
        await SignInAsync(page, Cluster.Token);
        await page.Locator("nav").WaitForAsync();
        await page.WaitForLoadStateAsync();
        return page;
    }

    public async ValueTask DisposeAsync()
    {
        await Chromium.DisposeAsync();
        _cluster?.Dispose();
    }
}
