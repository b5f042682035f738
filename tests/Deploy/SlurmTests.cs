using System.Runtime.InteropServices;
using DryadNet.Cli;
using DryadNet.Protocol;

namespace DryadNet.Deploy.Tests;

/// <summary><c>dryad up --slurm</c> under sbatch, on three nodes of two CPUs.</summary>
public sealed class SlurmTests
{
    private const string ThreeNodes = "--nodes=3 --cpus-per-task=2 --mem=2G --no-kill";
    private static readonly string[] Nodes = ["node1", "node2", "node3"];

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void TerasortByTheExampleScript_IsValid_AndUsesEveryNode(bool killsWorker)
    {
        using var job = new SlurmJob();

        // With its input ready, the sample's first job is the sort. The test nodes have less memory than the script asks for.
        string input = killsWorker ? WriteRecords(job["input"]) : "100000";
        job.Submit("--mem=2G", Repository.File("deploy/slurm/terasort.sbatch"), Repository.Sample("Terasort"), input);
        if (killsWorker)
        {
            KillWorker(job, worker => worker.Running > 0);
        }

        AssertSucceedsOnEveryNode(job, killsWorker);
        Assert.Contains("Checksum: c34e19c81885\nDuplicate keys: 0\nValid", job.Output);
        Assert.Empty(Directory.GetFileSystemEntries(job["shared"]));
    }

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void PageRank_FindsThePublishedTopPages_AndUsesEveryNode(bool killsWorker)
    {
        using var job = new SlurmJob();
        job.Up(ThreeNodes, "--", "dotnet", Repository.Sample("PageRank"), TestEnvironment.Data("graphs/p2p-Gnutella08.txt"));
        if (killsWorker)
        {
            KillWorker(job, worker => worker.Outputs > 0);
        }

        AssertSucceedsOnEveryNode(job, killsWorker);
        Assert.Matches(@"6,301 pages, 20,777 links.*\n *367\s+0.00238791\n *249\s", job.Output);
    }

    [Fact]
    public void UnevenAllocation_SizesEachWorker_AndOutlivesANodeThatGoesDown()
    {
        using var job = new SlurmJob();
        var gate = new Gate(Directory.CreateDirectory(job["gate"]).FullName);
        job.Up(
            "--nodes=3 --ntasks=5 --mem-per-cpu=800M --no-kill",
            ["--scratch", job["tmp"], "--", .. ChildProcess.Client("shuffle", gate.Folder)]
        );
        gate.WaitForHeld(5);

        WorkerSummary[] workers = [.. job.Workers().OrderBy(worker => worker.Name)];
        Assert.Equal(Nodes, workers.Select(worker => worker.Name));
        Assert.Equal([1, 2, 2], workers.Select(worker => worker.Slots).Order());
        Assert.All(workers, worker => Assert.Equal(worker.Slots * (300L << 20), worker.MemoryBytes));
        Assert.All(workers, worker => Assert.StartsWith("https://127.", worker.Url));
        string token = SlurmJob.Variable(job.WaitForCommand(), ClusterVariables.Token);
        Assert.DoesNotContain(job.Processes().SelectMany(process => SlurmJob.Read(process, "cmdline")), word => word.Contains(token));

        ChildProcess.Succeed(["scontrol", "update", "NodeName=node3", "State=DOWN", "Reason=test"]);
        try
        {
            job.Until(() => job.Workers().Length == 2, "the node's worker to go");
            gate.Open();
            Assert.Equal("COMPLETED 0", job.Finish(hasLostNode: true));
        }
        finally
        {
            // It fails if the node has already come back by itself.
            ChildProcess.Run(["scontrol", "update", "NodeName=node3", "State=RESUME"]);
        }

        Assert.Contains("exact\n", job.Output);
        Assert.DoesNotContain(token, job.Output);
    }

    [Theory]
    [InlineData(true)]
    [InlineData(false)]
    public void Scancel_LeavesNoProcessAndNoFile(bool shellWaits) => AssertLeavesNothing("CANCELLED", id => ["scancel", id], shellWaits);

    /// <summary>Slurm looks at time limits only twice a minute.</summary>
    [Fact(Explicit = true)]
    [Trait("Runs", "OnRequest")]
    public void TimeLimit_LeavesNoProcessAndNoFile() =>
        AssertLeavesNothing("TIMEOUT", id => ["scontrol", "update", $"JobId={id}", "EndTime=now+1"], shellWaits: true);

    [Fact]
    public void Command_CanRunStepsOfItsOwn_AndItsExitCodeIsTheJobs()
    {
        using var job = new SlurmJob();
        string scratch = $"--scratch={job["tmp/new/scratch"]}";
        job.Up("--nodes=1", "--slots=7", "--memory=64MB", scratch, "--", "sh", "-c", "srun echo step && dryad workers && exit 42");

        Assert.Equal("FAILED 42", job.Finish());
        Assert.Matches(@"(?m)^step\n.*\nnode\d +ready +7 +0 +0 +64 MB", job.Output);
    }

    // These workers get the head's certificate in a variable, and so have no file of it to pass on.
    [Fact]
    public void SubmittedProgram_ReachesTheHead()
    {
        using var job = new SlurmJob();
        job.Up("--nodes=1", "--slots=1", "--", "dryad", "submit", "--wait", ChildProcess.Client()[1], "sort", "b", "a");

        Assert.Equal("COMPLETED 0", job.Finish());
        Assert.Matches("(?m)^a b$", job.Output);
    }

    [Fact]
    public void WorkersThatCannotStart_FailTheJobBeforeItsCommand()
    {
        using var job = new SlurmJob();

        // Only the workers' shells need mktemp.
        File.CreateSymbolicLink(job["bin/mktemp"], "/bin/false");
        job.Up("--nodes=2", "--", "echo", "the command ran");

        Assert.Equal("FAILED 1", job.Finish());
        Assert.Contains("No worker joined", job.Output);
        Assert.DoesNotContain("the command ran", job.Output);
    }

    [Theory]
    [InlineData("--slurm", 1, "salloc")]
    [InlineData("--slurm --workers 2", 2, "one worker on each node")]
    [InlineData("--listen 127.0.0.1", 2, "needs --slurm")]
    public void OutsideAnAllocation_SaysWhatToDo(string options, int code, string advice)
    {
        string[] up = ChildProcess.Dryad(["up", .. options.Split(' '), "--", "true"]);
        (int actual, _, string errors) = ChildProcess.Run(up, new Dictionary<string, string> { ["SLURM_JOB_ID"] = "" });

        Assert.Equal(code, actual);
        Assert.Contains(advice, errors);
    }

    [Theory]
    [InlineData("SLURM_TOPOLOGY_ADDR=spine.leaf4.n17 SLURM_MEM_PER_NODE=3", "leaf4", 3L << 20)]
    [InlineData("SLURM_TOPOLOGY_ADDR=n17 SLURM_MEM_PER_NODE=0", null, null)]
    [InlineData("SLURM_CPUS_ON_NODE=128 SLURM_MEM_PER_CPU=65536", null, 8L << 40)]
    public void Node_TakesItsRackAndMemoryFromSlurm(string variables, string? rack, long? memoryBytes)
    {
        var node = new SlurmNode(variables.Split(' ').Select(pair => pair.Split('=')).ToDictionary(p => p[0], p => p[1]).GetValueOrDefault);

        Assert.Equal((rack, memoryBytes), (node.Rack, node.MemoryBytes));
    }

    [Fact]
    public void LineThatNamesTheCluster_IsNoNode() =>
        Assert.Equal(
            [
                ["n1", "10.0.0.1"],
                ["n2", "n2.example"],
            ],
            SlurmAllocation.Rows("CLUSTER: east\nn1 10.0.0.1\nn2 n2.example\n\n")
        );

    /// <summary>The records that the sample makes of "100000", in enough files for every slot.</summary>
    private static string WriteRecords(string folder)
    {
        Directory.CreateDirectory(folder);
        for (int file = 0; file < 10; file++)
        {
            Terasort.Record[] records = [.. Enumerable.Range(file * 10_000, 10_000).Select(n => Terasort.Gensort.Record(n))];
            File.WriteAllBytes(Path.Combine(folder, $"part-{file}"), MemoryMarshal.AsBytes(records.AsSpan()));
        }

        return folder;
    }

    private static void KillWorker(SlurmJob job, Func<WorkerSummary, bool> isAtWork)
    {
        WorkerSummary victim = null;
        job.Until(
            () => (victim = job.Workers().FirstOrDefault(worker => job.BusyNodes.Contains(worker.Name) && isAtWork(worker))) is not null,
            "a worker at work"
        );
        ChildProcess.Succeed(["sh", "-c", $"kill -s KILL {victim.Pid}"]);
    }

    private static void AssertSucceedsOnEveryNode(SlurmJob job, bool losesWorker)
    {
        Assert.Equal("COMPLETED 0", job.Finish());
        Assert.Equal(Nodes, job.BusyNodes);
        Assert.Equal(losesWorker, job.Output.Contains("is lost"));
    }

    private static void AssertLeavesNothing(string state, Func<string, string[]> end, bool shellWaits)
    {
        using var job = new SlurmJob { Preamble = shellWaits ? "trap : TERM" : "" };
        var gate = new Gate(Directory.CreateDirectory(job["gate"]).FullName);
        job.Up("--nodes=3", ["--", .. ChildProcess.Client("write", gate.Folder, job["shared/lines/"])]);
        gate.WaitForHeld(3);
        Assert.NotEmpty(Directory.GetFiles(job["shared"], "*", SearchOption.AllDirectories));
        Assert.NotEmpty(Directory.GetFiles(job["tmp"], "DryadNet.dll", SearchOption.AllDirectories));

        ChildProcess.Succeed(end(job.Id));

        Assert.Equal(state, job.Finish());
        if (shellWaits)
        {
            // Only a head that is left alive can have the staged output removed.
            Assert.Empty(Directory.GetFiles(job["shared"], "*", SearchOption.AllDirectories));
        }
    }
}
