namespace DryadNet.Cluster.Tests;

/// <summary>What the scheduler makes of the sizes that it sees, with generated code on real workers.</summary>
[Collection(nameof(ExpendableCluster))]
public sealed class RunTimeChoiceTests(ExpendableCluster expendable)
{
    [Fact]
    public void TreesBroadcastsAndSplits_AreChosen_AndKeepTheAnswer()
    {
        TestCluster cluster = expendable.Cluster.With(workers: 2);
        var last = new Watcher<JobStatus>();
        using DryadContext context = cluster.Connect(
            new DryadOptions
            {
                PartitionBytes = 16 << 10,
                Progress = last,
                Speculation = new() { Policy = SpeculationPolicy.None },
            }
        );
        long[] numbers = [.. Enumerable.Range(0, 40_000).Select(n => (long)n)];

        // The planner cannot tell the size of a lazy sequence, so it leaves the kind of join to the scheduler. With no order to
        // restore, the join's own shuffles are the only ones.
        IQueryable<long> Lazy(int count) => context.From(numbers.Where(n => n < count)).AsUnordered();
        IQueryable<long> many = Lazy(numbers.Length);

        Assert.Equal(
            numbers.GroupBy(n => n % 500).Select(g => g.Key + (1000 * g.Sum())).Order(),
            many.GroupBy(n => n % 500).Select(g => g.Key + (1000 * g.Sum())).ToArray().Order()
        );
        Assert.Contains(last.Latest.Stages, stage => stage.Name.EndsWith("by worker"));

        int VerticesOfJoin(int buildRows, int keys)
        {
            long[] joined = [.. many.Join(Lazy(buildRows), n => n % keys, m => m, (n, m) => n + m)];
            Assert.Equal(numbers.Join(numbers[..buildRows], n => n % keys, m => m, (n, m) => n + m).Order(), joined.Order());
            return last.Latest.Stages[^1].Vertices;
        }

        VerticesOfJoin(buildRows: 100, keys: 200);
        Assert.Equal(100, last.Latest.RecordsShuffled);

        int withEvenKeys = VerticesOfJoin(buildRows: 20_000, keys: 20_000);
        Assert.Equal(60_000, last.Latest.RecordsShuffled);
        Assert.True(VerticesOfJoin(buildRows: 20_000, keys: 1) > withEvenKeys);
    }
}
