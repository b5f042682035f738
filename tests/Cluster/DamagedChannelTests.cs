namespace DryadNet.Cluster.Tests;

[Collection(nameof(SharedCluster))]
public sealed class DamagedChannelTests(SharedCluster shared)
{
    private readonly TestCluster _cluster = shared.Cluster;

    public static TheoryData<string> Damages => ["deleted", "cut short", "one bit flipped"];

    [Theory]
    [MemberData(nameof(Damages))]
    public void DamagedShuffle_RunsItsProducerAgain_AndBlamesNoConsumer(string damage)
    {
        JobStatus status = null;
        using DryadContext context = _cluster.Connect(
            TestCluster.Predictable with
            {
                Progress = new Watcher<JobStatus>(latest => status = latest),
            }
        );
        Gate gate = _cluster.NewGate();
        Task<long[]> job = Eventually.Start(() =>
            context
                .Range(0, 30_000, 3)
                .ApplyPerPartition((rows, _) => gate.Mark("produced", rows.ToArray()))
                .HashPartition(n => n, 9)
                .ApplyPerPartition((rows, _) => gate.Hold(rows.ToArray()))
                .ToArray()
        );
        gate.WaitForHeld(3);

        // Every worker's, so that a consumer meets the damage in its own worker's outputs as well as in another's.
        Array.ForEach(_cluster.Data(), held => held.Damage(damage));
        gate.Open();

        Assert.Equal(Gate.Numbers(30_000), job.Outcome().Order());
        Assert.Equal(6, gate.Marks("produced").Length);
        Assert.Equal(0, status.FailedAttempts);
        _cluster.AssertNothingLeft();
    }

    [Theory]
    [MemberData(nameof(Damages))]
    public void DamagedResult_IsComputedAgain_WhileTheClientEnumerates(string damage)
    {
        using DryadContext context = _cluster.Connect();
        Gate gate = _cluster.NewGate();
        List<long> seen = [];
        foreach (long number in context.Range(0, 30_000, 3).ApplyPerPartition((rows, _) => gate.Mark("produced", rows.ToArray())))
        {
            if (number == 0)
            {
                HeldData[] Results() => Array.FindAll(_cluster.Data(), held => held.Bytes >= 80_000);
                Eventually.Holds(() => Results().Length == 3 && _cluster.Workers().All(worker => worker.Running == 0), "the result");
                Array.ForEach(Results(), held => held.Damage(damage));
            }

            seen.Add(number);
        }

        Assert.Equal(Gate.Numbers(30_000), seen);
        Assert.Equal(5, gate.Marks("produced").Length);
    }
}
