using DryadNet.Monitoring;
using DryadNet.Protocol;
using DryadNet.Recording;
using Microsoft.Playwright;

namespace DryadNet.Browser.Tests;

/// <summary>Local contexts whose logs go to a folder of the test's own.</summary>
internal sealed class LocalJobs : IDisposable
{
    private ChildProcess _ui;

    public TempFolder Folder { get; } = new();

    public LogFolder Logs => new(Folder["jobs"]);

    public Dictionary<string, string> Variables => new() { [LogFolder.Variable] = Logs.Root };

    public RecordedJob Last => RecordedJob.Read(Logs.Find(LogFolder.Last));

    /// <summary>The profile of the latest job.</summary>
    public Monitoring.OperatorProfile[] Operators => new Monitoring.JobProfile(Last).Operators;

    /// <summary>What the lists show, oldest first.</summary>
    public JobSummary[] Listed => Array.FindAll(new DryadNet.Cluster.LogIndex(Logs).List(), new JobFilter().Admits);

    /// <summary>Starts <c>dryad ui</c> for these jobs, or with a cluster's variables for its jobs, and signs the page in.</summary>
    public async Task<string> BrowseAsync(IPage page, Dictionary<string, string> variables = null)
    {
        Recorder.Flush();
        _ui = new ChildProcess(
            ChildProcess.Dryad("ui"),
            new Dictionary<string, string>(variables ?? Variables) { ["TMPDIR"] = Folder.Path }
        );
        await page.GotoAsync(_ui.WaitForLine("To sign in, open "), new() { WaitUntil = WaitUntilState.Commit });
        await page.Locator("nav").WaitForAsync();
        await page.WaitForLoadStateAsync();
        return _ui.WaitForLine("Job browser on ");
    }

    public DryadContext Open(DryadOptions options = null) => DryadContext.Local((options ?? new()) with { JobsDirectory = Logs.Root });

    public void Dispose()
    {
        _ui?.Dispose();
        Recorder.Flush();
        Eventually.Remove(Folder);
    }
}
