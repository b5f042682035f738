using System.Text.Json;
using System.Text.Json.Nodes;

namespace DryadNet.Cluster.Tests;

/// <summary><c>dryad submit</c> and the commands that know its programs, on a cluster that stays up.</summary>
public sealed class SubmitTests
{
    [Fact]
    public void Program_WaitsForAWorker_AndRunsThereWithItsFilesAndArguments_BesideItsJobOnOneSlot()
    {
        using var cluster = new TestCluster(workers: 0);
        string[] arguments =
        [
            "--head",
            "--help",
            "--",
            "",
            "two words",
            "$(id) `id` *",
            "\"it's\" \\",
            "line\nbreak",
            "@file",
            "é😀",
            "x.dll",
        ];
        string id = cluster.Submit(["echo", .. arguments]);
        Assert.Matches($"{id} +queued .* DryadNet.ClusterClient", cluster.Dryad("jobs").Output);

        cluster.StartWorker("only", slots: 1);
        (int code, string output, string errors) = cluster.Dryad("wait", "--logs", id);

        Assert.True(code == 3, errors);
        Assert.Matches("^.*\nhello from a content file\n42 2.0.0.*\n5050\n$", output);
        Assert.Equal(arguments, JsonSerializer.Deserialize<string[]>(output.Split('\n')[0]));
        Assert.StartsWith("é [2J\n", errors);
        Assert.Contains($"DRYADNET_PROGRAM={id}\n", errors);
        Assert.Contains("wrote 'result.txt' in its working directory, which is now removed", errors);
        Assert.Equal((0, output, errors), cluster.Dryad("logs", id));

        JsonNode program = cluster.Describe(id);
        string job = (string)Assert.Single(program["jobs"].AsArray());
        Assert.Equal(("failed", 3, "only"), ((string)program["state"], (int)program["exitCode"], (string)program["worker"]));
        Assert.Matches($"exit code 3(.|\n)*{job} +succeeded", cluster.Dryad("job", id).Output);
        Assert.Equal([job, id], JsonNode.Parse(cluster.Dryad("jobs", "--json").Output).AsArray().Select(row => (string)row["id"]));
        Assert.Equal(0, cluster.Dryad("wait", job).Code);
        Assert.Contains("already ended", cluster.Dryad("cancel", id).Errors);

        string[] stored = Directory.GetFiles(cluster.Folder["head/programs"], "*", SearchOption.AllDirectories);
        string written = string.Concat(stored.Select(File.ReadAllText)) + cluster.Head.Errors + cluster["only"].Errors;
        Assert.DoesNotContain(cluster.Token, written);
        Assert.DoesNotContain("two words", File.ReadAllText(cluster.Folder[$"head/programs/{id}/program.json"]) + cluster.Head.Errors);
        Assert.Empty(Directory.GetDirectories(cluster.Folder["only"], id, SearchOption.AllDirectories));
    }

    [Fact]
    public void Cancel_EndsAWaitingProgram_AndARunningOneThatIgnoresIt_WithItsJob()
    {
        using var cluster = new TestCluster(workers: 1);
        (Gate gate, Gate unused) = (cluster.NewGate(), cluster.NewGate());
        string running = cluster.Submit("job", gate.Folder);
        string waiting = cluster.Submit("hold", unused.Folder);
        int[] processes = gate.WaitForProcesses();
        Assert.Empty(ChildProcess.ChildrenOf(cluster.Head.Id));
        Assert.Equal("queued", (string)cluster.Describe(waiting)["state"]);

        Assert.All([waiting, running], id => Assert.Equal(0, cluster.Dryad("cancel", id).Code));

        Assert.Equal((125, "", $"dryad: Program {running}: Canceled. It was canceled.\n"), cluster.Dryad("wait", running));
        Assert.Equal(125, cluster.Dryad("wait", waiting).Code);
        Assert.Equal(JobState.Canceled, Assert.Single(cluster.Jobs()).Status.State);
        processes.WaitForDeath();
        Assert.Empty(unused.Marks("started"));
    }

    [Fact]
    public void UnderTls_ProgramReachesItsCluster()
    {
        string[] submit = ChildProcess.Dryad("submit", "--wait", Submitter.Assembly, "sort", "b", "a");

        Assert.Equal(
            "a b\n",
            ChildProcess.Succeed(ChildProcess.Dryad(["up", "--tls", "--workers", "1", "--lease", "3m", "--", .. submit]))
        );
    }

    [Fact]
    public void LongOutput_KeepsItsEnd_AndACrashIsAnExitCode()
    {
        using var cluster = new TestCluster(workers: 1, slots: 2);
        (string flood, string crash) = (cluster.Submit("flood"), cluster.Submit("unknown"));

        Assert.Equal(0, cluster.Dryad("wait", flood).Code);
        (_, string output, string errors) = cluster.Dryad("logs", flood);
        Assert.InRange(output.Length, StoredOutput.FileBytes * 0.9, StoredOutput.FileBytes * 2.1);
        Assert.EndsWith(string.Concat(Enumerable.Range(85_000, 15_000).Select(line => $"{line,99}\n")), output);
        Assert.Contains("characters are left out", errors);
        (int code, _, string report) = cluster.Dryad("wait", "--logs", crash);
        Assert.Equal(134, code);
        Assert.Contains("no such scene", report);
    }

    [Fact]
    public void WhatCannotBeSubmitted_IsRefusedWithAdvice()
    {
        using var cluster = new TestCluster(workers: 0);
        string library = Path.Combine(Path.GetDirectoryName(Submitter.Assembly), "DryadNet.dll");
        cluster.Folder.Write("alone/App.runtimeconfig.json", """{ "runtimeOptions": { "includedFrameworks": [] } }""");
        cluster.Folder.Write("large/App.runtimeconfig.json", """{ "runtimeOptions": { "framework": { "version": "10.0.0" } } }""");
        using (FileStream sparse = File.Create(cluster.Folder["large/App.dll"]))
        {
            sparse.SetLength(Cli.ProgramBundle.MostBytes + 1);
        }

        (string[] Words, int Code, string Advice)[] cases =
        [
            (["submit", "App.csproj"], 2, "PROGRAM.dll"),
            (["submit", cluster.Folder["none.dll"]], 1, "Build the program"),
            (["submit", library], 1, "not a program that dotnet can run"),
            (["submit", cluster.Folder.Write("alone/App.dll", "")], 1, "--self-contained false"),
            (["submit", cluster.Folder["large/App.dll"]], 1, "a folder of its own"),
            (["submit", Submitter.Assembly, $"--token={cluster.Token}"], 1, "holds the cluster's token"),
            (["wait", "p-000000000000"], 1, "knows no program"),
        ];
        foreach ((string[] words, int expected, string advice) in cases)
        {
            (int code, _, string errors) = cluster.Dryad(words);
            Assert.Contains(advice, errors);
            Assert.Equal(expected, code);
        }
    }
}
