using Microsoft.Playwright;

namespace DryadNet.Browser.Tests;

/// <summary>Pages keep their visitor's place, and can be read in a narrow window.</summary>
[Collection(nameof(Monitored))]
public sealed class PageUseTests(Monitored shared)
{
    private const string SmallestText = """
        () => Math.min(...[...document.querySelectorAll('.timeline text')].map(text => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a))
        """;

    private const string CutOff = """
        () => [...document.querySelectorAll('main td, main dd, main h1, header > *')].filter(cell => cell.scrollWidth > cell.clientWidth + 1).map(cell => cell.innerText)
        """;

    [Fact]
    public async Task LivePages_KeepFocusScrollAndTyping_WhileTheyChange()
    {
        Chromium.Require();
        using DryadContext context = shared.Cluster.Connect();
        Gate gate = shared.Cluster.NewGate();
        string name = $"Held {Guid.NewGuid():N}";
        Task<long> held = Eventually.Start(() => context.Range(0, 4, 2).Named(name).Sum(n => 10 / gate.Hold(n, n == 0)));
        gate.WaitForHeld(1);
        IPage page = await shared.OpenAsync("/jobs/last");
        await page.SetViewportSizeAsync(390, 400);
        ILocator lanes = page.Locator(".timeline .scroll"),
            link = page.GetByRole(AriaRole.Link, new() { Name = "Generated code" });
        await link.FocusAsync();
        await lanes.EvaluateAsync("lanes => lanes.scrollLeft = 120");
        IPage list = await page.Context.NewPageAsync();
        await list.GotoAsync(shared.Url);
        await list.GetByRole(AriaRole.Searchbox).FillAsync("half typed");
        ILocator row = list.Locator("tr", new() { HasText = name });
        await row.Locator("a.name").FocusAsync();

        gate.Open();

        await page.Locator("h1 .badge.failed").WaitForAsync();
        await Assert.ThrowsAsync<DryadJobException>(() => held);
        await page.GetByLabel("Error").WaitForAsync();
        Assert.True(
            await link.EvaluateAsync<bool>("link => link === document.activeElement && link.getBoundingClientRect().top < innerHeight")
        );
        Assert.Equal(120, await lanes.EvaluateAsync<int>("lanes => lanes.scrollLeft"));
        Assert.Equal(3, context.Range(0, 3).Named("Newer").Count());
        await list.Locator("tbody tr").First.GetByText("Newer").WaitForAsync();
        await row.Locator(".badge.failed").WaitForAsync();
        Assert.Equal(name, await list.EvaluateAsync<string>("document.activeElement.textContent"));
        Assert.Equal("half typed", await list.GetByRole(AriaRole.Searchbox).InputValueAsync());
    }

    [Fact]
    public async Task ZoomingSortingAndPaging_KeepTheResultInView()
    {
        Chromium.Require();
        using DryadContext context = shared.Cluster.Connect();
        Assert.Equal(60, context.Range(0, 60, 60).Count(n => n >= 0));
        IPage page = await shared.OpenAsync("/jobs/last");
        await page.SetViewportSizeAsync(800, 300);

        await ClickAsync(page.Locator(".tick rect").Nth(1), "Timeline");
        await ClickAsync(page.GetByRole(AriaRole.Link, new() { Name = "Whole job" }), "Timeline");
        await page.GotoAsync($"{shared.Url}/jobs/last/stages/s1");
        await ClickAsync(page.GetByRole(AriaRole.Link, new() { Name = "slowest" }), "Attempts");
        await ClickAsync(page.GetByRole(AriaRole.Link, new() { Name = "Next" }), "Attempts");

        async Task ClickAsync(ILocator link, string card)
        {
            string before = page.Url;
            await link.ClickAsync();
            await page.WaitForURLAsync(url => url != before);
            await page.WaitForFunctionAsync(
                "card => { const top = document.querySelector(`[aria-label=${card}]`).getBoundingClientRect().top; return scrollY > 0 && top >= 0 && top < 100; }",
                card
            );
        }
    }

    [Fact]
    public async Task InNarrowWindows_NothingIsCutOff_AndTheTimelineStaysReadable()
    {
        Chromium.Require();
        using DryadContext context = shared.Cluster.Connect(TestCluster.Predictable with { MaxAttempts = 1, PartitionBytes = null });
        string input = shared.Cluster.Folder.Write($"{new string('w', 120)}.txt", "twelve\n");
        string id = Assert
            .Throws<DryadJobException>(() => context.ReadLines(input).Named(new('W', 200)).Sum(line => int.Parse(line)))
            .JobId;
        IPage page = await shared.OpenAsync("/");

        foreach (int width in (int[])[390, 800, 1280])
        {
            await page.SetViewportSizeAsync(width, 800);
            foreach (
                string path in (string[])
                    [
                        "/",
                        "/workers",
                        $"/jobs/{id}/stages/s1",
                        $"/jobs/{id}/attempts/2",
                        $"/jobs/{id}/attempts",
                        $"/jobs/{id}/code",
                        $"/jobs/{id}",
                    ]
            )
            {
                Assert.True((await page.GotoAsync(shared.Url + path)).Ok, path);
                Assert.Equal((path, width), (path, await page.EvaluateAsync<int>("document.documentElement.scrollWidth")));
                Assert.Empty(await page.EvaluateAsync<string[]>(CutOff));
                Assert.InRange((await page.Locator("header").BoundingBoxAsync()).Height, 40, 100);
            }

            Assert.InRange(await page.EvaluateAsync<double>(SmallestText), 11, 14);
        }
    }
}
