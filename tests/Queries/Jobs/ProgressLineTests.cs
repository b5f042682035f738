using DryadNet.Engine;

namespace DryadNet.Tests.Jobs;

public sealed class ProgressLineTests
{
    [Fact]
    public void AJob_IsDrawnAfterTheDelay_AndErasedWhenItEnds()
    {
        var terminal = new StringWriter();
        var line = new ProgressLine(terminal, TimeSpan.FromSeconds(1), null);
        var status = new JobStatus
        {
            Id = "j",
            State = JobState.Running,
            Progress = 0.5,
            Stages = [new() { Name = "Where", Progress = 1 }, new() { Name = "OrderBy" }],
        };
        line.Report(status);
        Assert.Empty(terminal.ToString());
        line.Report(status with { Elapsed = TimeSpan.FromSeconds(2) });
        line.Report(status with { State = JobState.Succeeded });
        line.Report(status with { Elapsed = TimeSpan.FromSeconds(3) });
        Assert.Matches("^\r 50%  2 s  1/2 stages  0 MB read  OrderBy +\r\r {79}\r$", terminal.ToString());
    }
}
