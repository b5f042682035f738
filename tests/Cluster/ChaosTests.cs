namespace DryadNet.Cluster.Tests;

[Collection(nameof(ImpatientCluster))]
public sealed class ChaosTests(ImpatientCluster impatient)
{
    private const int Rows = 60_000;

    [Fact]
    public void ShufflingJob_WithWorkersKilledOrPaused_GivesTheExactAnswer() => Run(runs: 3);

    [Fact(Explicit = true)]
    [Trait("Runs", "OnRequest")]
    public void ShufflingJob_WithWorkersKilledOrPaused_GivesTheExactAnswer100Times() => Run(runs: 100);

    private void Run(int runs)
    {
        TestCluster cluster = impatient.Cluster.With(workers: 3);
        using DryadContext context = cluster.Connect(new DryadOptions { PartitionBytes = 64 << 10 });
        long[] numbers = [.. Gate.Numbers(Rows)];
        var expected = numbers
            .GroupBy(n => $"key {n * 7919 % 5003}")
            .Select(g => (g.Key, g.Sum()))
            .OrderBy(g => g.Key, StringComparer.Ordinal)
            .ToArray();
        List<string> faults = [];
        for (int run = 0; run < runs; run++)
        {
            var random = new Random(run);
            Gate gate = cluster.NewGate();
            IQueryable<long> source = run % 2 == 0 ? context.Range(0, Rows) : context.From(numbers);
            Task<(string, long)[]> job = Eventually.Start(() =>
                source
                    .ApplyPerPartition((rows, _) => Dawdle(gate.Mark("started", rows)))
                    .GroupBy(n => "key " + (n * 7919 % 5003))
                    .Select(g => new { g.Key, Sum = g.Sum() })
                    .ApplyPerPartition((rows, _) => Dawdle(rows))
                    .OrderBy(g => g.Key, StringComparer.Ordinal)
                    .AsEnumerable()
                    .Select(g => (g.Key, g.Sum))
                    .ToArray()
            );
            Eventually.Holds(() => gate.Marks("started").Length > 0 || job.IsCompleted, "the job's start");
            Thread.Sleep(random.Next(400));

            string fault = Harm(cluster, $"worker-{random.Next(1, 4)}", random, job);

            Assert.True(expected.SequenceEqual(job.Outcome()), $"Run {run} gave a wrong answer after: {fault}.");
            faults.Add(fault);
            TestContext.Current.TestOutputHelper.WriteLine($"Run {run} is exact: {fault}.");
            cluster.WaitForWorkers(3);
        }

        cluster.AssertNothingLeft();
        TestContext.Current.TestOutputHelper.WriteLine(
            $"{faults.Count} exact answers: {string.Join(", ", faults.CountBy(fault => fault))}"
        );
    }

    private static string Harm(TestCluster cluster, string name, Random random, Task job)
    {
        string when = job.IsCompleted ? "after the job" : "in mid-job";
        ChildProcess worker = cluster[name];
        int fault = random.Next(4);
        worker.Send(fault < 2 ? Signal.Kill : Signal.Stop, withChildren: true);
        if (fault == 3)
        {
            Thread.Sleep(random.Next(100, 1000));
        }
        else
        {
            Eventually.Holds(() => cluster.Workers().All(member => member.Pid != worker.Id), "the worker's loss");
        }

        if (fault < 2)
        {
            cluster.StartWorker(name);
            return $"killed {when}";
        }

        worker.Send(Signal.Continue, withChildren: true);
        return $"paused {(fault == 3 ? "briefly" : "past its lease")} {when}";
    }

    private static IEnumerable<T> Dawdle<T>(IEnumerable<T> rows)
    {
        Thread.Sleep(40);
        return rows;
    }
}
