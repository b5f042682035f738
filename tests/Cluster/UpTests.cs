using System.Text.Json.Nodes;

namespace DryadNet.Cluster.Tests;

public sealed class UpTests
{
    [Fact]
    public void Up_RunsTheCommandOnceAllHaveJoined_ReturnsItsCode_AndLeavesNothing()
    {
        using var scratch = new TempFolder();

        (int code, string output, _) = ChildProcess.Run(
            ChildProcess.Dryad(
                [
                    "up",
                    "--workers",
                    "2",
                    "--slots",
                    "3",
                    "--memory",
                    "1.5GB",
                    "--tls",
                    "--scratch",
                    scratch.Path,
                    "--",
                    "sh",
                    "-c",
                    "\"$@\"; exit 7",
                    "sh",
                    .. ChildProcess.Dryad("workers", "--json"),
                ]
            )
        );

        JsonArray workers = JsonNode.Parse(output).AsArray();
        Assert.Equal(7, code);
        Assert.Equal(["worker-1", "worker-2"], workers.Select(worker => (string)worker["name"]));
        Assert.All(
            workers,
            worker =>
            {
                Assert.Equal((3, "ready", 3L << 29), ((int)worker["slots"], (string)worker["state"], (long)worker["memoryBytes"]));
                Assert.StartsWith("https://127.0.0.1:", (string)worker["url"]);
                Assert.False(ChildProcess.IsAlive((int)worker["pid"]));
            }
        );
        Assert.Empty(Directory.GetFileSystemEntries(scratch.Path));
    }

    [Theory]
    [InlineData((int)Signal.Interrupt, 130)]
    [InlineData((int)Signal.Terminate, 143)]
    [InlineData((int)Signal.Kill, 137)]
    public void Up_WhenSignalled_TakesItsWorkersAlong(int signal, int code)
    {
        using var scratch = new TempFolder();

        // The command ends with its parent even when that is killed outright.
        const string command = "echo started; while kill -0 $PPID; do sleep 0.1; done";
        string[] line = ChildProcess.Dryad("up", "--workers", "1", "--scratch", scratch.Path, "--", "sh", "-c", command);
        using var up = new ChildProcess(["env", "--default-signal=INT", .. line]);
        up.WaitForLine("started");
        int[] children = ChildProcess.ChildrenOf(up.Id);

        up.Send((Signal)signal);

        Assert.Equal(code, up.WaitForExit());
        Eventually.Holds(() => !children.Any(ChildProcess.IsAlive), "the children's ends");
        Assert.True(signal == (int)Signal.Kill || scratch.Files() is []);
    }

    [Fact]
    public void Up_WithoutACommand_PrintsWhatAnotherShellNeeds()
    {
        using var scratch = new TempFolder();
        using var up = new ChildProcess(ChildProcess.Dryad("up", "--workers", "1", "--scratch", scratch.Path));
        string tokenFile = up.WaitForLine("export DRYADNET_TOKEN_FILE=").Trim('\'');

        string listing = ChildProcess.Succeed(["sh", "-c", up.Output + "exec \"$@\"", "sh", .. ChildProcess.Dryad("workers")]);

        Assert.Matches(@"^NAME +STATE.*\nworker-1 +ready", listing);
        Assert.DoesNotContain(File.ReadAllText(tokenFile).Trim(), up.Output + up.Errors);
        up.Send(Signal.Terminate);
        Assert.Equal(0, up.WaitForExit());
    }
}
