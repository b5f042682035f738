using DryadNet.Recording;

namespace DryadNet.Browser.Tests;

/// <summary>Local contexts whose logs go to a folder of the test's own.</summary>
internal sealed class LocalJobs : IDisposable
{
    public TempFolder Folder { get; } = new();

    public LogFolder Logs => new(Folder["jobs"]);

    public Dictionary<string, string> Variables => new() { [LogFolder.Variable] = Logs.Root };

    public RecordedJob Last => RecordedJob.Read(Logs.Find(LogFolder.Last));

    /// <summary>The profile of the latest job.</summary>
    public Monitoring.OperatorProfile[] Operators => new Monitoring.JobProfile(Last).Operators;

    public DryadContext Open(DryadOptions options = null) => DryadContext.Local((options ?? new()) with { JobsDirectory = Logs.Root });

    public void Dispose()
    {
        Recorder.Flush();
        Eventually.Remove(Folder);
    }
}
