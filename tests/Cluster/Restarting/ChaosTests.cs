using System.Diagnostics;
using DryadNet.Protocol;

namespace DryadNet.Cluster.Tests;

/// <summary>Real jobs, with the head, a worker or a host killed or paused. A seed chooses the job, the faults and their moments.</summary>
[Collection(nameof(ImpatientCluster))]
public sealed class ChaosTests(ImpatientCluster impatient)
{
    private const int Workers = 3;

    private static readonly string[] HeadFaults = ["head killed", "head killed", "head terminated", "head paused"];
    private static readonly string[] Faults =
    [
        .. HeadFaults,
        .. HeadFaults[..1],
        "head paused past the lease",
        "head and worker killed",
        "worker killed",
        "worker killed",
        "worker paused",
        "worker paused past the lease",
        "host killed",
        "host killed",
        "host paused",
    ];

    private readonly TestCluster _cluster = impatient.Cluster.With(Workers);

    [Fact]
    public void Job_WithProcessesKilledOrPaused_GivesTheExactOutputOnce() => Run(first: 0, end: 3);

    /// <summary>The variable CHAOS_SEEDS sets another range, such as 40..60.</summary>
    [Fact(Explicit = true)]
    [Trait("Runs", "OnRequest")]
    public void Job_WithProcessesKilledOrPaused_GivesTheExactOutputOnce200Times()
    {
        int[] range = [.. (Environment.GetEnvironmentVariable("CHAOS_SEEDS") ?? "0..200").Split("..").Select(int.Parse)];
        Run(range[0], range[1]);
    }

    private static void Print(string line) => TestContext.Current.TestOutputHelper.WriteLine(line);

    private static void Send(IEnumerable<int> processes, Signal signal) => processes.ToList().ForEach(id => ChildProcess.Send(id, signal));

    private void Run(int first, int end)
    {
        using DryadContext context = _cluster.Connect(new DryadOptions { PartitionBytes = 64 << 10 });
        using var reader = DryadContext.Local();
        var clock = Stopwatch.StartNew();
        List<string> faults = [];
        for (int seed = first; seed < end; seed++)
        {
            var random = new Random(seed);
            using var job = new ChaosJob(context, reader, random);
            Task<bool> running = Eventually.Start(job.Run);
            List<string> harm = [Strike(job, running, random.GetItems(Faults, 1)[0], random)];
            if (random.Next(3) == 0)
            {
                harm.Add(Strike(job, running, random.GetItems(HeadFaults, 1)[0], random));
            }

            Exception failure = Record.Exception(() => running.Outcome());
            Assert.True(failure is null, $"Seed {seed} ({job.Kind}; {string.Join(", then ", harm)}) failed: {failure}");
            _cluster.WaitForWorkers(Workers);
            _cluster.AssertNoJobLeft();
            faults.AddRange(harm);
            Print($"Seed {seed} is exact at {clock.Elapsed.TotalSeconds:F0} s: {job.Kind}; {string.Join(", then ", harm)}.");
        }

        Print(
            $"{end - first} exact runs in {clock.Elapsed.TotalSeconds:F0} s: {string.Join(", ", faults.Order().CountBy(fault => fault))}"
        );
    }

    /// <summary>Waits for a random moment of the job, does the harm, and says when that was.</summary>
    private string Strike(ChaosJob job, Task running, string fault, Random random)
    {
        (bool aimsAtCommit, int step, int delay, int choice) = (random.Next(3) > 0, random.Next(4), random.Next(60), random.Next(Workers));
        (int pause, int progress) = (random.Next(100, 1000), random.Next(ChaosJob.Partitions + 4));
        if (aimsAtCommit && job.Kind == "outputs")
        {
            Assert.True(SpinWait.SpinUntil(() => job.CommitSteps > step || running.IsCompleted, Eventually.Patience));
        }
        else
        {
            int steps = Math.Min(progress, ChaosJob.Partitions + 1);
            Assert.True(SpinWait.SpinUntil(() => job.Steps >= steps || running.IsCompleted, Eventually.Patience));
            Thread.Sleep(delay);
        }

        // With the hosts frozen, the job stays where it is while the head is asked which workers are busy.
        int[] hosts = [.. Enumerable.Range(1, Workers).SelectMany(number => ChildProcess.ChildrenOf(_cluster[$"worker-{number}"].Id))];
        Send(hosts, Signal.Stop);
        WorkerSummary[] workers = _cluster.Workers();
        WorkerSummary[] busy = Array.FindAll(workers, worker => worker.Running > 0);
        JobStatus status = _cluster.Jobs().LastOrDefault(listed => listed.Status.State <= JobState.Running)?.Status;
        string when = status is null
            ? running.IsCompleted
                ? "after the job"
                : "before or between jobs"
            : job.CommitSteps > 0 && status.Stages.Single(stage => stage.Name.StartsWith("Commit")).Progress < 1
                ? "in the commit"
                : "in mid-job";
        string victim = busy.Length > 0 ? busy[choice % busy.Length].Name : $"worker-{choice + 1}";
        int[] ownHosts = ChildProcess.ChildrenOf(_cluster[victim].Id);
        Harm(fault, victim, ownHosts, pause, spared => Send(hosts.Except(spared), Signal.Continue));
        Send(hosts.Union(ownHosts), Signal.Continue);
        return $"{fault} {when}";
    }

    /// <summary>Does the harm, lets the hosts that it spares go on through <paramref name="thaw"/>, and then heals the cluster.</summary>
    private void Harm(string fault, string victim, int[] ownHosts, int pause, Action<int[]> thaw)
    {
        ChildProcess worker = _cluster[victim];
        int[] targets =
        [
            .. fault.Contains("head") ? [_cluster.Head.Id] : (int[])[],
            .. fault.Contains("worker") ? [worker.Id] : (int[])[],
            .. fault.Contains("worker") || fault.Contains("host") ? ownHosts : [],
        ];
        Send(
            targets,
            fault.Contains("killed") ? Signal.Kill
                : fault.Contains("paused") ? Signal.Stop
                : Signal.Terminate
        );
        thaw(targets);
        if (fault.Contains("paused"))
        {
            Thread.Sleep(fault.Contains("past the lease") ? 7000 : pause);
            Send(targets, Signal.Continue);
            return;
        }

        if (fault.Contains("head"))
        {
            _cluster.Head.WaitForExit();
            _cluster.StartHead();
        }

        if (fault.Contains("worker"))
        {
            _cluster.StartWorker(victim);
        }
    }
}
