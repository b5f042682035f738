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
