using System.Text.RegularExpressions;
using DryadNet.Watching;

namespace DryadNet.Cluster.Tests;

public sealed class TerminalTests : IDisposable
{
    private readonly TempFolder _folder = new();
    private readonly Gate[] _gates;

    public TerminalTests() => _gates = [.. "123".Select(name => new Gate(Directory.CreateDirectory(_folder[$"{name}"]).FullName))];

    public void Dispose() => _folder.Dispose();

    [Fact]
    public void OnATerminal_JobsAreDrawn_AndOnlyTheProgramsOutputStays()
    {
        using ChildProcess terminal = StartOnATerminal();
        string[] drawn =
        [
            @"^sum: \d+%  \d+ (s|min \d+ s|h \d+ min) left  \d/\d stages  [1-9]\d* rows  \S+ rows/s  .*ApplyPerPartition",
            @"^1 of 2 jobs: \d+%",
            @"^\d+%.* stages",
        ];
        string[] before = ["", "row 1", "raw 1"];
        for (int i = 0; i < _gates.Length; i++)
        {
            Eventually.Holds(
                () => Shown() is [.., var last] rows && Regex.IsMatch(last, drawn[i]) && (i == 0 || rows.Contains(before[i])),
                drawn[i]
            );
            _gates[i].Open();
        }

        Assert.Equal(0, terminal.WaitForExit());
        Assert.Equal(
            ["sum: 6", "row 0", "row 1", "row 2", "row 3", "other: 7", "raw 0", "raw 1", "raw 2", "raw 3"],
            Shown().Where(row => row != "" && !row.StartsWith("Script "))
        );
    }

    [Fact]
    public void ControlC_ErasesTheLine_AndStillEndsTheProgram()
    {
        using ChildProcess terminal = StartOnATerminal();
        Eventually.Holds(() => Shown()[^1].Contains(" stages"), "the line");

        terminal.Type("\x03");

        Assert.Equal(128 + (int)Signal.Interrupt, terminal.WaitForExit());
        Assert.Equal(["sum: ^C"], Shown().Where(row => row != "" && !row.StartsWith("Script ")));
    }

    [Fact]
    public void WithoutATerminal_NothingIsDrawn()
    {
        using var program = new ChildProcess(ChildProcess.Client("terminal", _folder.Path));
        _gates[0].WaitForHeld(1);
        Thread.Sleep(1300);
        Array.ForEach(_gates, gate => gate.Open());
        Assert.Equal(0, program.WaitForExit());
        Assert.Equal("row 1\nrow 3\n", program.Errors);
        Assert.DoesNotContain('\e', program.Output);
    }

    [Fact]
    public void TheLine_HasStagesRowsThroughputAndTimeLeft_AndNoCommandsForTheTerminal() =>
        Assert.Equal(
            "25%  30 s left  1/2 stages  12 M rows  1.2 M rows/s  50 MB/s  List  [2J.txt",
            ProgressText.Of(
                new JobStatus
                {
                    Id = "j",
                    State = JobState.Running,
                    Progress = 0.25,
                    Elapsed = TimeSpan.FromSeconds(10),
                    BytesRead = 500 << 20,
                    Stages =
                    [
                        new()
                        {
                            Name = "Where",
                            Progress = 1,
                            RecordsRead = 12_000_000,
                        },
                        new() { Name = "List \e[2J.txt" },
                    ],
                }
            )
        );

    private ChildProcess StartOnATerminal()
    {
        TestEnvironment.Require(OperatingSystem.IsLinux() && File.Exists("/usr/bin/script"), "The script of util-linux is not installed.");
        string command = string.Join(' ', ChildProcess.Client("terminal", _folder.Path).Select(word => $"'{word}'"));

        // Tests that run in the background inherit an ignored SIGINT.
        return new ChildProcess(
            ["script", "-qfec", $"exec env --default-signal=INT {command}", _folder["sent"]],
            new Dictionary<string, string> { ["TERM"] = "xterm" }
        );
    }

    private string[] Shown() => Screen.Of(File.Exists(_folder["sent"]) ? File.ReadAllText(_folder["sent"]) : "");
}
