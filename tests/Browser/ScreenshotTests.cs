using Microsoft.Playwright;

namespace DryadNet.Browser.Tests;

/// <summary>Renews the picture of the job browser in the manual.</summary>
[Collection(nameof(Monitored))]
public sealed class ScreenshotTests(Monitored shared)
{
    [Fact(Explicit = true)]
    [Trait("Runs", "OnRequest")]
    public async Task JobWithFindings_IsSavedAsTheManualsScreenshot()
    {
        IPage page = await shared.Chromium.NewPageAsync(scale: 1.5f);
        using var jobs = new LocalJobs();
        string data = Directory.CreateTempSubdirectory("web-").FullName;
        string[] program = ChildProcess.Built("tests/Clickstream", "Clickstream", data);
        ChildProcess.Succeed(ChildProcess.Dryad(["up", "--workers", "3", "--slots", "2", "--", .. program]), jobs.Variables);
        Directory.Delete(data, recursive: true);

        // The picture is to show no temporary folder of whoever took it.
        foreach (string log in Directory.GetFiles(jobs.Logs.Root, "events.jsonl", SearchOption.AllDirectories))
        {
            await File.WriteAllTextAsync(log, (await File.ReadAllTextAsync(log)).Replace(data, "/data"));
        }

        await page.SetViewportSizeAsync(1360, 800);
        await jobs.BrowseAsync(page);

        await page.GetByRole(AriaRole.Link, new() { Name = "Top visitors" }).ClickAsync();

        Assert.Contains("\"anonymous\" is skewed", await page.GetByLabel("Diagnosis").InnerTextAsync());
        LocatorBoundingBoxResult timeline = await page.GetByLabel("Timeline").BoundingBoxAsync();
        await page.ScreenshotAsync(
            new()
            {
                Path = Path.Combine(TestEnvironment.RepositoryRoot, "docs", "images", "job-browser.png"),
                FullPage = true,
                Clip = new() { Width = 1360, Height = timeline.Y + timeline.Height + 12 },
            }
        );
    }
}
