namespace DryadNet.Cluster.Tests;

/// <summary>The head restarts under a client.</summary>
[Collection(nameof(ExpendableCluster))]
public sealed class WaitingClientTests(ExpendableCluster expendable)
{
    private const long Scatter = 6364136223846793005;

    [Fact]
    public void IdleContext_KeepsItsTable_AndACallMadeMeanwhileWaits()
    {
        TestCluster cluster = expendable.Cluster.With(workers: 2);
        using var log = new ListLogger();
        Gate gate = cluster.NewGate();
        gate.Open();
        using (DryadContext context = cluster.Connect(TestCluster.Predictable with { LoggerFactory = log }))
        {
            DryadTable<long> table = context.Shuffle(gate).Materialize();
            cluster.StopHead();
            log.WaitUntilHeadIsMissed();
            Task<long> sum = Eventually.Start(() => table.Sum());
            Task<long> uploaded = Eventually.Start(() => context.From([1L, 2L]).Sum());
            cluster.StartHead();

            Assert.Equal((Gate.Numbers(Restarts.Rows).Sum(), 3L), (sum.Outcome(), uploaded.Outcome()));
            Assert.Equal(4, gate.Marks("consumed").Length);
        }

        cluster.AssertNoJobLeft();
        Eventually.Holds(() => cluster.Journals("session") is [] && cluster.Hosts() is [], "the session to go");
    }

    [Fact]
    public void RestartInMidUpload_LosesAndDoublesNoRow()
    {
        TestCluster cluster = expendable.Cluster.With(workers: 2);
        using var valve = new Valve(cluster.Url);
        using var context = DryadContext.Create(
            valve.Url,
            TestCluster.Predictable with
            {
                Token = cluster.Token,
                PartitionBytes = 1 << 20,
            }
        );
        long[] numbers = [.. Gate.Numbers(1_000_000).Select(n => n * Scatter)];
        valve.ShutAfter(6 << 20);
        Task<long[]> job = Eventually.Start(() => context.From(numbers).Select(n => ~n).ToArray());
        Eventually.Holds(() => valve.IsShut, "most of the upload");
        Assert.Empty(cluster.Journals("job"));

        cluster.RestartHead();
        valve.Open();

        Assert.True(numbers.Select(n => ~n).SequenceEqual(job.Outcome()));
        cluster.AssertNoJobLeft();
    }

    [Fact]
    public void RestartsInMidResult_LoseAndDoubleNoRow()
    {
        const int rows = 2_000_000;
        TestCluster cluster = expendable.Cluster.With(workers: 2);
        using var valve = new Valve(cluster.Url);
        using var context = DryadContext.Create(
            valve.Url,
            TestCluster.Predictable with
            {
                Token = cluster.Token,
                PartitionBytes = 8 << 20,
            }
        );
        Gate gate = cluster.NewGate();

        // Few vertices write its many partitions, so a piece breaks off after some of its rows were used.
        using IEnumerator<long> result = context
            .Range(0, rows, 2)
            .ApplyPerPartition((numbers, _) => gate.Mark("produced", numbers))
            .Select(n => n * Scatter)
            .OrderBy(n => n)
            .GetEnumerator();
        List<long> read = [];
        bool Read(int count)
        {
            while (read.Count < count && result.MoveNext())
            {
                read.Add(result.Current);
            }

            return true;
        }

        Read(1);
        cluster.RestartHead();
        valve.ShutAfter(3 << 20);
        Task<bool> reading = Eventually.Start(() => Read(rows));
        Eventually.Holds(() => valve.IsShut, "a part of the result");
        cluster.RestartHead();
        valve.Open();
        Assert.True(reading.Outcome());

        Assert.False(result.MoveNext());
        Assert.True(Gate.Numbers(rows).Select(n => n * Scatter).Order().SequenceEqual(read));
        Assert.Equal(2, gate.Marks("produced").Length);
        cluster.AssertNoJobLeft();
    }

    [Fact]
    public void Cancelling_DoesNotWaitForAHeadThatIsAway()
    {
        TestCluster cluster = expendable.Cluster.With(workers: 2);
        using var log = new ListLogger();
        using var cancellation = new CancellationTokenSource();
        using DryadContext context = cluster.Connect(TestCluster.Predictable with { LoggerFactory = log });
        Gate gate = cluster.NewGate();
        Task<List<long>> running = context.Shuffle(gate).StreamAsync(cancellation.Token).ToListAsync().AsTask();
        gate.WaitForHeld(2);
        cluster.StopHead();
        log.WaitUntilHeadIsMissed();
        Task<List<long>> waiting = context.Range(0, 1).StreamAsync(cancellation.Token).ToListAsync().AsTask();

        cancellation.Cancel();

        Assert.ThrowsAny<OperationCanceledException>(() => running.Outcome());
        Assert.ThrowsAny<OperationCanceledException>(() => waiting.Outcome());
        cluster.StartHead();
        Eventually.Holds(() => cluster.Jobs() is [.., { Status.State: JobState.Canceled }], "the job's end");
        cluster.AssertNoJobLeft();
    }

    [Fact]
    public void HeadWithAnotherState_FailsTheJobs_AndWorkersDropWhatTheyKept()
    {
        TestCluster cluster = expendable.Cluster.With(workers: 2);
        using DryadContext context = cluster.Connect();
        using DryadTable<long> table = context.Range(0, 10, 1).Materialize();
        Gate gate = cluster.NewGate();
        Task<long[]> job = Eventually.Start(() => context.Shuffle(gate).ToArray());
        gate.WaitForHeld(2);
        int[] hosts = cluster.Hosts();

        cluster.StopHead();
        Directory.Delete(cluster.Folder["head"], recursive: true);
        cluster.StartHead();

        Assert.Contains("another state folder", Assert.Throws<DryadJobException>(() => job.Outcome()).Message);
        cluster.WaitForWorkers(2);
        Assert.DoesNotContain(hosts, ChildProcess.IsAlive);
        cluster.AssertNothingLeft();
        Assert.Contains("Materialize it again", Assert.ThrowsAny<DryadException>(() => table.Sum()).Message);
        Assert.Equal(45, context.Range(0, 10).Sum());
    }
}
