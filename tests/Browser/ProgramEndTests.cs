using System.Runtime.Versioning;
using DryadNet.Recording;

namespace DryadNet.Browser.Tests;

/// <summary>However a program ends, its local jobs can be looked at afterwards.</summary>
public sealed class ProgramEndTests : IDisposable
{
    private readonly LocalJobs _jobs = new();

    public void Dispose() => _jobs.Dispose();

    [Fact]
    public void ProgramThatExitsAtOnce_LeavesItsWholeLog()
    {
        ChildProcess.Succeed(ChildProcess.Client("sort", "b", "a"), _jobs.Variables);

        Assert.Equal(JobState.Succeeded, _jobs.Last.Status.State);
    }

    [Fact]
    public void ProgramThatDiesOfItsJobsException_LeavesThatException()
    {
        Assert.NotEqual(0, ChildProcess.Run(ChildProcess.Client("shuffle", _jobs.Folder["absent"]), _jobs.Variables).Code);

        Assert.StartsWith(typeof(DirectoryNotFoundException).FullName, _jobs.Last.Error.Cause.Type);
    }

    [Fact]
    public void ProgramThatExitsAtOnce_RemovesOldLogs()
    {
        for (int i = 0; i < 100; i++)
        {
            File.SetLastWriteTimeUtc(_jobs.Folder.Write($"jobs/{i:x12}/{LogFolder.EventsFile}", "x"), DateTime.UtcNow.AddDays(-30));
        }

        ChildProcess.Succeed(ChildProcess.Client("sort", "b", "a"), _jobs.Variables);

        Assert.Single(Directory.GetDirectories(_jobs.Logs.Root));
    }

    [Fact]
    [UnsupportedOSPlatform("windows")]
    public void ProgramWhoseJobsFolderIsUnreadable_RunsWithoutALog()
    {
        TestEnvironment.Require(File.Exists("/usr/bin/setpriv"), "The setpriv of util-linux is not installed.");
        DirectoryInfo folder = Directory.CreateDirectory(_jobs.Logs.Root);
        UnixFileMode usual = folder.UnixFileMode;
        folder.UnixFileMode = UnixFileMode.None;

        // Root reads any folder unless it gives up these capabilities.
        string[] asAnyUser = Environment.IsPrivilegedProcess ? ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] : [];
        (int, string, string) ended = ChildProcess.Run([.. asAnyUser, .. ChildProcess.Client("sort", "b", "a")], _jobs.Variables);
        folder.UnixFileMode = usual;

        Assert.Equal((0, "a b\n", ""), ended);
        Assert.Empty(folder.GetFileSystemInfos());
    }

    [Fact]
    public void VertexThatFailedUnderDryadUp_IsReplayedAfterTheClusterHasGone()
    {
        string[] program = ChildProcess.Client("shuffle", _jobs.Folder["ab\esent"]);
        string[] up = ChildProcess.Dryad(["up", "--workers", "1", "--scratch", _jobs.Folder.Path, "--", .. program]);
        string printed = ChildProcess.Run(up, _jobs.Variables).Errors;
        string command = printed.Split('\n').Last(line => line.Contains("dryad replay")).Split("dryad ")[^1];

        (int code, _, string errors) = ChildProcess.Run(ChildProcess.Dryad(command.Split(' ')), _jobs.Variables);

        Assert.Equal(1, code);
        Assert.Contains(nameof(DirectoryNotFoundException), errors);
        Assert.Contains("ab sent", errors);
        Assert.DoesNotContain('\e', errors);
        string shown = ChildProcess.Succeed(ChildProcess.Dryad("job", "last"), _jobs.Variables);
        Assert.Single(shown.Split('\n'), line => line.Contains($"dryad {command.Split(" --head")[0]}"));
    }

    [Fact]
    public void JobOfAnotherProcess_IsRunning_UntilThatIsKilled()
    {
        string gate = Directory.CreateDirectory(_jobs.Folder["gate"]).FullName;
        using (new ChildProcess(ChildProcess.Client("shuffle", gate), _jobs.Variables))
        {
            new Gate(gate).WaitForHeld(1);
            Eventually.Holds(() => _jobs.Logs.Find(LogFolder.Last) is not null && _jobs.Last.Attempts.Count > 0, "the job's log");
            Assert.Equal(JobState.Running, _jobs.Last.Status.State);
        }

        Assert.Contains("ended before the job did", _jobs.Last.Error.Message);
    }
}
