using DryadNet.Tests;

namespace DryadNet.Cluster.Tests;

/// <summary>The states, indexes and cutoffs of the planner's query patterns survive spilling and travel between workers.</summary>
[Collection(nameof(Everywhere))]
public sealed class QueryPatternTests(Everywhere everywhere)
{
    private static readonly Sale[] Sales =
    [
        .. Enumerable.Range(0, 3000).Select(i => new Sale(i, i % 7, i * 7919 % 500, i % 11 == 0 ? null : $"item {i % 40}")),
    ];

    [Fact]
    public void FirstOfEachGroup()
    {
        everywhere.Same(Sales, q => q.GroupBy(s => s.Id % 900).SelectMany(g => g.OrderByDescending(s => s.Shop).Take(2)));
        everywhere.Same(Sales, q => q.OrderByDescending(s => s.Time).GroupBy(s => s.Item).Select(g => g.First()));
    }

    [Fact]
    public void BandAndAsOfJoins()
    {
        everywhere.Same(
            Sales,
            q => from a in q where a.Id < 200 from b in q where Math.Abs(a.Time - b.Time) < 2 select new { a.Id, b.Item }
        );
        everywhere.Same(
            Sales,
            q => q.GroupJoin(q, a => a.Shop, b => b.Shop, (a, g) => g.Where(b => b.Time <= a.Time).MaxBy(b => b.Time).Id)
        );
    }

    [Fact]
    public void PageOfWholeRows()
    {
        using var folder = new TempFolder();
        string path = Path.Combine(folder.Path, "sales.parquet");
        everywhere.OnCluster.From(Sales, 4).WriteParquet(path);
        everywhere.Each(context =>
            Assert.Equal(Sales.OrderBy(s => s.Time).Take(20), context.ReadParquet<Sale>(path).OrderBy(s => s.Time).Take(20))
        );
    }

    private sealed record Sale(int Id, int Shop, int Time, string Item);
}
