namespace DryadNet.Bench;

/// <summary>Reading with next to no computing: every requested column feeds one total.</summary>
internal static class ScanJobs
{
    private static readonly Job[] Cold =
    [
        new("scans", "scan-csv", "groupby.csv")
        {
            DryadNet = (context, work) =>

                [
                    [
                        context
                            .ReadCsv<Sale>(work.Path)
                            .Where(sale => sale.Category != "cat000" && sale.Amount > 1)
                            .Sum(sale => (long)sale.Id),
                    ],
                ],
            DuckDB = (duck, work) => duck.Query($"SELECT sum(id) FROM {Sale.Table(work)} WHERE category <> 'cat000' AND amount > 1"),
        },
        new("scans", "scan-parquet", "tpch")
        {
            DryadNet = (context, work) =>
            {
                var first = new DateOnly(1992, 2, 1);
                IQueryable<Line> lines = context.ReadParquet<Line>($"{work.Path}/lineitem.parquet");
                return
                [
                    [lines.Where(l => l.LReturnflag != "R" && l.LShipdate > first && l.LDiscount > 0).Sum(l => l.LOrderkey)],
                ];
            },
            DuckDB = (duck, work) =>
                duck.Query(
                    $"""
                    SELECT sum(l_orderkey) FROM read_parquet({DuckDatabase.Quote($"{work.Path}/lineitem.parquet")})
                    WHERE l_returnflag <> 'R' AND l_shipdate > DATE '1992-02-01' AND l_discount > 0
                    """
                ),
        },
    ];

    public static IEnumerable<Job> All => [.. Cold, .. Cold.Select(job => job with { Name = job.Name + "-warm", WarmRuns = 10 })];

    private sealed record Line(long LOrderkey, decimal LDiscount, string LReturnflag, DateOnly LShipdate);
}
