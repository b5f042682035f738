using System.Diagnostics;

namespace DryadNet.Cluster.Tests;

[Collection(nameof(ImpatientCluster))]
public sealed class HeartbeatTests(ImpatientCluster impatient)
{
    [Fact]
    public void CodeThatSpinsOnEveryCoreAndBlocksTheThreadPool_StopsNoHeartbeat()
    {
        TestCluster cluster = impatient.Cluster.With(workers: 1);
        using DryadContext context = cluster.Connect();
        Gate gate = cluster.NewGate();

        Assert.Equal(7, context.Range(7, 1).Select(n => Hog(gate.Mark("ran", n))).Single());

        Assert.Single(gate.Marks("ran"));
    }

    [Fact]
    public void WorkerGivenUpForDead_ComesBackWithAFinishedAttempt_AndOnlyOneIsCommitted()
    {
        TestCluster cluster = impatient.Cluster.With(workers: 2);
        using DryadContext context = cluster.Connect();
        (Gate first, Gate second) = (cluster.NewGate(), cluster.NewGate());
        string output = cluster.Folder["out/lines/"];
        Task<JobStatus> job = Eventually.Start(() =>
            context
                .Range(0, 100, 1)
                .ApplyPerPartition((rows, _) => first.Marks(Gate.Held) is [] ? first.Hold(rows) : second.Hold(rows))
                .Select(n => n + "")
                .WriteLines(output, new WriteOptions { Mode = WriteMode.Append })
        );
        ChildProcess silent = cluster[first.WaitForHeld(1)[0]];

        // Its vertex host goes on, and stages a part.
        silent.Send(Signal.Stop);
        first.Open();
        second.WaitForHeld(1);
        silent.Send(Signal.Continue);
        cluster.WaitForWorkers(2);
        second.Open();

        Assert.Equal(JobState.Succeeded, job.Outcome().State);
        Assert.Contains("sent no heartbeat", cluster.Head.Errors);
        WorkerLossTests.AssertHoldsOnly(cluster.Folder["out"], 100);
        cluster.AssertNothingLeft();
    }

    private static long Hog(long number)
    {
        var clock = Stopwatch.StartNew();
        TimeSpan longerThanTheLease = TimeSpan.FromSeconds(6);
        for (int i = 0; i < 1000; i++)
        {
            ThreadPool.QueueUserWorkItem(_ => Thread.Sleep(Timeout.Infinite));
        }

        Thread[] spinners =
        [
            .. Enumerable
                .Range(0, Environment.ProcessorCount)
                .Select(_ => new Thread(() =>
                {
                    while (clock.Elapsed < longerThanTheLease)
                    {
                        Thread.SpinWait(1000);
                    }
                })),
        ];
        Array.ForEach(spinners, spinner => spinner.Start());
        Array.ForEach(spinners, spinner => spinner.Join());
        return number;
    }
}
