namespace DryadNet.Bench;

/// <summary>Twenty million CSV rows in five million groups, summed up so that every group counts in the answer.</summary>
internal static class GroupByJob
{
    public static Job Job { get; } =
        new("main", "groupby", "groupby.csv")
        {
            DryadNet = (context, work) =>
                work.Source(context.ReadCsv<Sale>(work.Path))
                    .GroupBy(sale => sale.Id)
                    .Select(g => new
                    {
                        Id = g.Key,
                        Total = g.Sum(sale => sale.Amount),
                        Count = g.Count(),
                    })
                    .GroupBy(_ => 0)
                    .Select(all => new
                    {
                        Groups = all.Count(),
                        Ids = all.Sum(g => (long)g.Id * g.Count),
                        Cents = all.Sum(g => (long)Math.Round((g.Total * 100) + 0.25)),
                        Largest = all.Max(g => g.Total),
                    })
                    .AsEnumerable()
                    .Select(all => new object[] { all.Groups, all.Ids, all.Cents, all.Largest }),
            DuckDB = (duck, work) =>
                duck.Query(
                    $"""
                    SELECT count(*), sum(id * n), sum((total * 100 + 0.25)::BIGINT), max(total)
                    FROM (SELECT id, sum(amount) total, count(*) n FROM {Sale.Table(work)} GROUP BY id)
                    """
                ),
            CanBeUnordered = true,
            Spark = "groupby",
            Polars = "groupby",
            Plinq = work =>
            {
                var all = Sale.Read(work)
                    .GroupBy(sale => sale.Id, sale => sale.Amount)
                    .Select(g => (Id: g.Key, Total: g.Sum(), Count: g.Count()))
                    .ToArray();
                return
                [
                    [
                        all.Length,
                        all.Sum(g => (long)g.Id * g.Count),
                        all.Sum(g => (long)Math.Round((g.Total * 100) + 0.25)),
                        all.Max(g => g.Total),
                    ],
                ];
            },
        };
}
