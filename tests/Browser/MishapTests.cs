using DryadNet.Recording;
using Microsoft.Playwright;

namespace DryadNet.Browser.Tests;

/// <summary>What the pages say when a program is stopped, an input is damaged, a worker dies or the cluster goes away.</summary>
[Collection(nameof(Monitored))]
public sealed class MishapTests(Monitored shared) : IDisposable
{
    private readonly LocalJobs _jobs = new();

    public void Dispose() => _jobs.Dispose();

    [Fact]
    public async Task LocalJob_WhoseProgramIsInterruptedOrTerminated_IsCanceled()
    {
        IPage page = await shared.Chromium.NewPageAsync();
        foreach (Signal signal in (Signal[])[Signal.Interrupt, Signal.Terminate])
        {
            var gate = new Gate(Directory.CreateDirectory(_jobs.Folder[$"{signal}"]).FullName);

            // Tests that run in the background inherit an ignored SIGINT.
            using var program = new ChildProcess(
                ["env", "--default-signal=INT", .. ChildProcess.Client("shuffle", gate.Folder)],
                _jobs.Variables
            );
            gate.WaitForHeld(1);
            Eventually.Holds(() => _jobs.Listed.Any(job => job.Status.State <= JobState.Running), "the job's log");
            program.Send(signal);
            Assert.Equal(128 + (int)signal, program.WaitForExit());
        }

        Assert.Equal([(JobState.Canceled, null), (JobState.Canceled, null)], _jobs.Listed.Select(job => (job.Status.State, job.Error)));
        await _jobs.BrowseAsync(page);
        await page.Locator("tr", new() { Has = page.Locator(".badge.canceled") }).Last.Locator("a.name").ClickAsync();
        await page.GetByText("The program was stopped").WaitForAsync();
        Assert.Equal(["canceled"], await page.Locator("h1 .badge, .error").AllTextContentsAsync());
    }

    [Fact]
    public void Job_ThatWentOnLongAfterASignal_AndThenDied_HasFailed()
    {
        JobState StateAfter(TimeSpan more)
        {
            var json = new JsonLines();
            LogFormat.Write(json, new JobRecord(LogFormat.Version, "000000000001", "", default));
            LogFormat.Write(json, new InterruptRecord(TimeSpan.Zero));
            LogFormat.Write(
                json,
                new StatusRecord(
                    new JobStatus
                    {
                        Id = "",
                        State = JobState.Running,
                        Elapsed = more,
                    },
                    null
                )
            );
            return RecordedJob.Read(new(json.ToUtf8(), IsBeingWritten: false)).Status.State;
        }

        Assert.Equal((JobState.Canceled, JobState.Failed), (StateAfter(TimeSpan.FromSeconds(1)), StateAfter(TimeSpan.FromMinutes(5))));
    }

    [Fact]
    public async Task FailedJobs_ShowAllThatTheProgramWasTold_AndWhatToDo()
    {
        IPage page = await shared.Chromium.NewPageAsync();
        using DryadContext context = _jobs.Open();
        (string whole, string cut) = (_jobs.Folder["whole.parquet"], _jobs.Folder["cut.parquet"]);
        context.Range(0, 1000).Select(n => new Sale(n)).WriteParquet(whole);
        File.WriteAllBytes(cut, File.ReadAllBytes(whole)[..^100]);
        DryadJobException damaged = Assert.Throws<DryadJobException>(() => context.ReadParquet<Sale>(cut).Count()),
            threw = Assert.Throws<DryadJobException>(() => context.ReadParquet<Sale>(whole).Sum(sale => 10 / sale.Amount));
        string url = await _jobs.BrowseAsync(page);

        await page.GotoAsync($"{url}/jobs/{damaged.JobId}");
        Assert.Contains("cut short or is still being written. Restore it", damaged.Message);
        Assert.Equal(damaged.Message, await page.Locator(".error .message").InnerTextAsync());
        Assert.Contains("Correct the input", await page.Locator(".error .advice").InnerTextAsync());

        await page.GotoAsync($"{url}/jobs/{threw.JobId}");
        Assert.StartsWith(await page.Locator(".error .message").InnerTextAsync(), threw.Message);
        Assert.EndsWith($": {await page.Locator(".error .command").InnerTextAsync()}", threw.Message);

        File.Delete(Replaying.KitShelf.PathOf(_jobs.Logs, threw.JobId));
        await page.ReloadAsync();
        Assert.Contains("Run the job again to get a replay command", await page.Locator(".error .advice").InnerTextAsync());
    }

    [Fact]
    public async Task KilledWorker_IsListedAsLost_UntilItJoinsAgain_AndOneThatLeavesIsNot()
    {
        IPage page = await shared.OpenAsync("/workers");
        ILocator row = page.Locator("tr", new() { HasText = "mayfly" });
        ChildProcess worker = shared.Cluster.StartWorker("mayfly");
        await row.GetByText("ready").WaitForAsync();

        worker.Kill();

        await row.GetByText("because its connection ended").WaitForAsync();
        Assert.Equal("lost", await row.Locator(".badge").InnerTextAsync());
        Assert.Equal(["2", "1", "2"], (await page.Locator(".tiles dd").AllTextContentsAsync()).Take(3));
        Assert.Matches("\nmayfly +lost .*\n  Lost at ", ChildProcess.Succeed(ChildProcess.Dryad("workers"), shared.Cluster.Variables));
        worker = shared.Cluster.StartWorker("mayfly");
        await row.GetByText("ready").WaitForAsync();
        worker.Send(Signal.Terminate);
        await row.WaitForAsync(new() { State = WaitForSelectorState.Detached });
    }

    [Fact]
    public async Task OnceDryadUpHasStopped_PagesAndCommandsSaySo()
    {
        IPage page = await shared.Chromium.NewPageAsync();
        using var up = new ChildProcess(
            ChildProcess.Dryad("up", "--workers", "1", "--tls", "--scratch", _jobs.Folder.Path),
            _jobs.Variables
        );
        string[] names = ["DRYADNET_TARGET", "DRYADNET_TOKEN_FILE", "DRYADNET_CERTIFICATE"];
        Dictionary<string, string> variables = names.ToDictionary(name => name, name => up.WaitForLine($"export {name}=").Trim('\''));
        await _jobs.BrowseAsync(page, variables);

        up.Send(Signal.Terminate);
        Assert.Equal(0, up.WaitForExit());

        await page.Locator("main").GetByText("The cluster has stopped: 'dryad up' has ended").WaitForAsync();
        Assert.StartsWith("dryad: The cluster has stopped", ChildProcess.Run(ChildProcess.Dryad("jobs"), variables).Errors);
        Assert.Contains("The cluster has stopped", ChildProcess.Run(ChildProcess.Client("sort", "a"), variables).Errors);
    }

    [Fact]
    public async Task DryadUi_SaysThatItsHeadHasStopped_AndGoesOnWhenItIsBack()
    {
        IPage page = await shared.Chromium.NewPageAsync();
        using var cluster = new TestCluster(workers: 0);
        await _jobs.BrowseAsync(page, cluster.Variables);

        cluster.Head.Kill();
        await page.Locator("main").GetByText("The cluster has stopped").WaitForAsync();
        cluster.StartHead();

        await page.GetByText("No job has run yet").WaitForAsync();
    }

    private sealed record Sale(long Amount);
}
