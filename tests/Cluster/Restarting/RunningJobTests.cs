using System.Runtime.Versioning;
using System.Text;
using System.Text.Json.Nodes;
using DryadNet.Storage;

namespace DryadNet.Cluster.Tests;

/// <summary>The head restarts while a job runs.</summary>
[Collection(nameof(ExpendableCluster))]
public sealed class RunningJobTests(ExpendableCluster expendable)
{
    [Theory]
    [InlineData((int)Signal.Kill)]
    [InlineData((int)Signal.Terminate)]
    public void RestartInMidStage_RunsNoVertexAgain_AndKeepsTheHosts(int signal)
    {
        TestCluster cluster = expendable.Cluster.With(workers: 2);
        using DryadContext context = cluster.Connect();
        Gate gate = cluster.NewGate();
        Task<long[]> job = Eventually.Start(() => context.Shuffle(gate).ToArray());
        gate.WaitForHeld(2);
        int[] hosts = cluster.Hosts();

        cluster.RestartHead((Signal)signal);
        cluster.WaitForWorkers(2);
        gate.Open();

        Assert.Equal(Gate.Numbers(Restarts.Rows), job.Outcome().Order());
        Assert.Equal((3, 4), (gate.Marks("produced").Length, gate.Marks("consumed").Length));
        Assert.Equal(hosts, cluster.Hosts());
        cluster.AssertNoJobLeft();
    }

    [Fact]
    public void ThreeRestarts_WithAttemptsThatEndMeanwhileAndATornJournal_RunNoVertexAgain()
    {
        TestCluster cluster = expendable.Cluster.With(workers: 2);
        using DryadContext context = cluster.Connect();
        (Gate first, Gate second) = (cluster.NewGate(), cluster.NewGate());
        Task<DryadTable<long>> job = Eventually.Start(() =>
            context.Shuffle(first).HashPartition(n => -n, 2).ApplyPerPartition((rows, _) => second.Hold(rows)).Materialize()
        );
        first.WaitForHeld(2);

        cluster.StopHead();
        first.Open();
        File.AppendAllBytes(cluster.Journals("job").Single(), JournalFormat.Frame(new byte[100])[..50]);
        cluster.StartHead();
        second.WaitForHeld(2);
        cluster.RestartHead();
        cluster.RestartHead();
        second.Open();

        using (DryadTable<long> table = job.Outcome())
        {
            Assert.Equal(Gate.Numbers(Restarts.Rows), table.AsEnumerable().Order());
        }

        Assert.Equal((3, 4, 2), (first.Marks("produced").Length, first.Marks("consumed").Length, second.Marks(Gate.Held).Length));
        cluster.AssertNoJobLeft();
    }

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void RestartInMidCommit_AppendsToEveryOutputOnce(bool endsMeanwhile)
    {
        TestCluster cluster = expendable.Cluster.With(workers: 2);
        using DryadContext context = cluster.Connect();
        using var output = new TempFolder();
        IQueryable<string> lines = context.Range(0, 400, 2).Select(n => n + "");
        string[] names = ["first.txt", "folder/", "last.txt"];
        DryadJob job;
        Directory.CreateDirectory(output["folder"]);
        using (FileLocks.Lock(output["folder/" + Manifest.FileName]))
        {
            job = context.Submit([.. names.Select(name => DryadOutput.Lines(lines, output[name], Restarts.Append))]);
            Eventually.Holds(() => File.Exists(output["first.txt"]), "the first output");
            cluster.StopHead();
            if (!endsMeanwhile)
            {
                cluster.StartHead();
                cluster.WaitForWorkers(2);
            }
        }

        Eventually.Holds(() => File.Exists(output["last.txt"]), "the last output");
        if (endsMeanwhile)
        {
            cluster.StartHead();
        }

        Assert.Equal((JobState.Succeeded, 0), (job.WaitAsync().Outcome().State, job.Status.FailedAttempts));
        Assert.All(names, name => Assert.Equal(Gate.Numbers(400), context.ReadLines(output[name]).Select(line => long.Parse(line))));
        Assert.DoesNotContain(output.Files(), file => file.Contains("dryad-"));
        cluster.AssertNoJobLeft();
    }

    [Fact]
    public void RecoveredJob_IsListedAndLogged_AndCanBeCancelled()
    {
        TestCluster cluster = expendable.Cluster.With(workers: 2);
        string Dryad(params string[] arguments) => ChildProcess.Succeed(ChildProcess.Dryad(arguments), cluster.Variables);
        using DryadContext context = cluster.Connect();
        using var output = new TempFolder();
        (Gate first, Gate second) = (cluster.NewGate(), cluster.NewGate());
        DryadJob job = context.Submit(
            DryadOutput.Lines(
                context
                    .Range(0, 2, 2)
                    .Select(n => Say("before", n))
                    .HashPartition(n => n, 1)
                    .Select(n => first.Hold(Say("across", n)))
                    .HashPartition(n => -n, 2)
                    .Select(n => second.Hold(n) + ""),
                output["lines/"]
            )
        );
        first.WaitForHeld(1);
        string id = job.Status.Id;
        DateTimeOffset submitted = cluster.Jobs().Single(listed => listed.Status.Id == id).Submitted;

        cluster.RestartHead(Signal.Terminate);
        first.Open();
        second.WaitForHeld(1);

        Assert.Contains(id, Dryad("jobs"));
        Assert.Equal(
            (id, JobState.Running, submitted),
            cluster.Jobs().Select(j => (j.Status.Id, j.Status.State, j.Submitted)).Single(j => j.Id == id)
        );
        Assert.Contains("The head was restarted", Dryad("job", id));
        Assert.Equal(
            ["before 0\n", "before 1\n", "across 0\nacross 1\n"],
            JsonNode.Parse(Dryad("logs", id, "--json")).AsArray().Select(attempt => (string)attempt["printed"])
        );
        Dryad("cancel", id);
        Assert.ThrowsAny<OperationCanceledException>(() => job.WaitAsync().Outcome());
        Assert.Empty(output.Files());
        cluster.AssertNoJobLeft();
    }

    [Fact]
    public void JobThatEndedBeforeARestart_IsStillListed_AndCanBeWaitedFor()
    {
        TestCluster cluster = expendable.Cluster.With(workers: 2);
        string id;
        using (DryadContext context = cluster.Connect())
        {
            using var output = new TempFolder();
            id = context.Submit(DryadOutput.Lines(context.Range(0, 2).Select(n => n + ""), output["a.txt"])).WaitAsync().Outcome().Id;
        }

        cluster.AssertNoJobLeft();
        cluster.RestartHead(Signal.Terminate);

        Assert.Equal(JobState.Succeeded, cluster.Jobs().Single(job => job.Status.Id == id).Status.State);
        Assert.Equal((0, "", ""), cluster.Dryad("wait", id));
    }

    [Fact]
    [UnsupportedOSPlatform("windows")]
    public void Journal_IsPrivate_HasTheCapturedValuesButNotTheToken_AndGoesWithTheJob()
    {
        TestCluster cluster = expendable.Cluster.With(workers: 2);
        using DryadContext context = cluster.Connect();
        Gate gate = cluster.NewGate();
        string secret = $"password-{Guid.NewGuid():N}";
        bool IsInJournal(string text) =>
            cluster.Journals("").Any(file => File.ReadAllBytes(file).AsSpan().IndexOf(Encoding.UTF8.GetBytes(text)) >= 0);
        Task<int> job = Eventually.Start(() => context.Range(0, 1).Select(_ => gate.Hold(secret).Length).Sum());
        gate.WaitForHeld(1);

        const UnixFileMode owner = UnixFileMode.UserRead | UnixFileMode.UserWrite;
        Assert.Equal(owner | UnixFileMode.UserExecute, File.GetUnixFileMode(cluster.Folder["head/journal"]));
        Assert.All(cluster.Journals(""), file => Assert.Equal(owner, File.GetUnixFileMode(file)));
        Assert.Equal((true, false), (IsInJournal(secret), IsInJournal(cluster.Token)));
        gate.Open();
        job.Outcome();

        cluster.AssertNoJobLeft();
        Assert.False(IsInJournal(secret));
    }

    [Fact]
    public void DamagedJournal_FailsItsJobAndNoOther()
    {
        TestCluster cluster = expendable.Cluster.With(workers: 2);
        using DryadContext context = cluster.Connect();
        Gate gate = cluster.NewGate();
        long Sum() => context.Range(7, 1).Select(n => gate.Hold(n)).Sum();
        Task<long> damaged = Eventually.Start(Sum);
        gate.WaitForHeld(1);
        string path = cluster.Journals("job").Single();
        Task<long> sound = Eventually.Start(Sum);
        gate.WaitForHeld(2);

        cluster.StopHead();
        byte[] bytes = File.ReadAllBytes(path);
        bytes[bytes.Length / 2] ^= 1;
        File.WriteAllBytes(path, bytes);
        cluster.StartHead();
        gate.Open();

        Assert.Contains($"The journal '{path}' is damaged", Assert.Throws<DryadJobException>(() => damaged.Outcome()).Message);
        Assert.Equal(7, sound.Outcome());
        cluster.AssertNoJobLeft();
    }

    private static long Say(string word, long number)
    {
        Console.WriteLine($"{word} {number}");
        return number;
    }
}
