namespace DryadNet.Cluster.Tests;

[Collection(nameof(Everywhere))]
public sealed class CounterTests(Everywhere everywhere)
{
    private static DryadCounter s_shared;

    [Fact]
    public void Counter_HasTheTotalOfTheJobsThatEnded() =>
        everywhere.Each(context =>
        {
            (DryadCounter odd, s_shared) = (context.Counter("odd"), context.Counter("all"));
            IQueryable<int> query = context.Range(0, 30_000).Map(n => Count(odd, (int)n)).OrderBy(n => -n);
            Assert.Equal(30_000, query.ToList().Count);
            Assert.Equal((15_000, 30_000), (odd.Value, s_shared.Value));

            using var folder = new TempFolder();
            JobStatus status = query.Select(n => $"{n}").WriteLines(folder["out.txt"]);
            Assert.Equal((15_000, 30_000), (status.Counters["odd"], odd.Value));
            Assert.Same(odd, context.Counter("odd"));
        });

    [Fact]
    public void VertexThatRanTwice_CountsOnce()
    {
        using var folder = new TempFolder();
        (DryadCounter rows, string marker) = (everywhere.OnCluster.Counter("say \"rows\""), folder["failed"]);
        JobStatus status = everywhere
            .OnCluster.From([1, 2, 3], 1)
            .Map(n =>
            {
                rows.Add();
                if (n == 3 && !File.Exists(marker))
                {
                    File.WriteAllText(marker, "");
                    throw new IOException("Once.");
                }

                return $"{n}";
            })
            .WriteLines(folder["out.txt"]);

        Assert.Equal((1, 3), (status.FailedAttempts, rows.Value));
        Assert.Equal(3, everywhere.Cluster.Jobs().Single(job => job.Status.Id == status.Id).Status.Counters[rows.Name]);
    }

    [Fact]
    public void JobThatReadsACounter_Fails() =>
        everywhere.Each(context =>
        {
            DryadCounter counter = context.Counter("read");
            Assert.Contains(
                "cannot read the counter 'read'",
                Assert.ThrowsAny<Exception>(() => context.Range(0, 1).Sum(_ => counter.Value)).Message
            );
        });

    private static int Count(DryadCounter odd, int n)
    {
        odd.Add(n % 2);
        s_shared.Add();
        return n;
    }
}
