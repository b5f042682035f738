namespace DryadNet.Cluster.Tests;

[Collection(nameof(SharedCluster))]
public sealed class DamagedChannelTests(SharedCluster shared)
{
    private readonly TestCluster _cluster = shared.Cluster;

    public static TheoryData<string> Damages => ["deleted", "cut short", "one bit flipped"];

    [Theory]
    [MemberData(nameof(Damages))]
    public void DamagedShuffleFile_RunsItsProducerAgain_AndBlamesNoConsumer(string damage)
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

        // Every worker's, so that a consumer meets the damage in a local file as well as in a fetched one.
        Array.ForEach(Array.FindAll(_cluster.DataFiles(), file => file.EndsWith(".channel")), file => Damage(file, damage));
        gate.Open();

        Assert.Equal(Gate.Numbers(30_000), job.Outcome().Order());
        Assert.Equal(6, gate.Marks("produced").Length);
        Assert.Equal(0, status.FailedAttempts);
        _cluster.AssertNothingLeft();
    }

    [Theory]
    [MemberData(nameof(Damages))]
    public void DamagedResultFile_IsComputedAgain_WhileTheClientEnumerates(string damage)
    {
        using DryadContext context = _cluster.Connect();
        Gate gate = _cluster.NewGate();
        List<long> seen = [];
        foreach (long number in context.Range(0, 30_000, 3).ApplyPerPartition((rows, _) => gate.Mark("produced", rows.ToArray())))
        {
            if (number == 0)
            {
                string[] Results() => Array.FindAll(_cluster.DataFiles(), file => new FileInfo(file) is { Exists: true, Length: > 10_000 });
                Eventually.Holds(() => Results().Length == 3 && _cluster.Workers().All(worker => worker.Running == 0), "the result");
                Array.ForEach(Results(), file => Damage(file, damage));
            }

            seen.Add(number);
        }

        Assert.Equal(Gate.Numbers(30_000), seen);
        Assert.Equal(5, gate.Marks("produced").Length);
    }

    private static void Damage(string path, string damage)
    {
        if (damage == "deleted")
        {
            File.Delete(path);
            return;
        }

        byte[] bytes = File.ReadAllBytes(path);
        bytes[^Math.Min(100, bytes.Length)] ^= 4;
        File.WriteAllBytes(path, damage == "cut short" ? bytes[..(bytes.Length / 2)] : bytes);
    }
}
