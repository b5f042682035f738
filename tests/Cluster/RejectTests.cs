namespace DryadNet.Cluster.Tests;

[Collection(nameof(ExpendableCluster))]
public sealed class RejectTests(ExpendableCluster expendable)
{
    [Theory]
    [InlineData(true)]
    [InlineData(false)]
    public void AnAttemptThatIsLostOrCopied_DuplicatesNoReject(bool isLost)
    {
        TestCluster cluster = expendable.Cluster.With(workers: 2);
        using var folder = new TempFolder();
        var options = new DryadOptions { PartitionBytes = 32 << 10 };
        using DryadContext context = cluster.Connect(isLost ? TestCluster.Predictable with { PartitionBytes = 32 << 10 } : options);
        int[] ids = [.. Enumerable.Range(0, 20_000)];
        string path = folder.Write("in.csv", "id\n" + string.Concat(ids.Select(id => id % 3 == 0 ? $"x{id}\n" : $"{id}\n")));
        Gate gate = cluster.NewGate();

        // The attempt stops near its end, when it has passed on most of its rejects.
        IQueryable<ReadResult<int>> results = context.ReadCsv<int>(path).WithErrors().Where(r => gate.Hold(true, r.Value == 19_990));
        DryadJob job = context.Submit(
            DryadOutput.Csv(results.Where(r => r.Error == null).Select(r => r.Value), folder["good/"]),
            DryadOutput.Csv(results.Where(r => r.Error != null).Select(r => r.Error), folder["bad/"])
        );
        if (isLost)
        {
            cluster[gate.WaitForHeld(1)[0]].Send(Signal.Kill, withChildren: true);
        }

        gate.WaitForHeld(2);
        gate.Open();
        job.WaitAsync().Outcome();

        using var local = DryadContext.Debug();
        Assert.Equal(ids.Where(id => id % 3 != 0), local.ReadCsv<int>(folder["good"]));
        Assert.Equal(
            ids.Where(id => id % 3 == 0).Select(id => id + 2L),
            local.ReadCsv<ReadError>(folder["bad"]).Select(error => error.Line)
        );
    }
}
