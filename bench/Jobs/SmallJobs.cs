namespace DryadNet.Bench;

/// <summary>Grouping a thousand rows, which measures what a query costs apart from its data.</summary>
internal static class SmallJobs
{
    public const int RowCount = 1000;

    private static readonly (int Key, int Value)[] Rows = [.. Enumerable.Range(0, RowCount).Select(i => (i % 10, i))];

    private static readonly Job First = new("main", "small", Input: null)
    {
        DryadNet = (context, _) =>
            context
                .From(Rows)
                .GroupBy(row => row.Key)
                .Select(g => new
                {
                    g.Key,
                    Sum = g.Sum(row => row.Value),
                    Count = g.Count(),
                })
                .AsEnumerable()
                .OrderBy(g => g.Key)
                .Select(g => new object[] { g.Key, g.Sum, g.Count }),
        DuckDB = (duck, _) => duck.Query("SELECT range % 10 k, sum(range), count(*) FROM range(1000) GROUP BY k").OrderBy(row => row[0]),
        Plinq = work =>
            work.Parallel(Rows)
                .GroupBy(row => row.Key)
                .Select(g => new object[] { g.Key, g.Sum(row => row.Value), g.Count() })
                .AsEnumerable()
                .OrderBy(row => row[0]),
    };

    public static IEnumerable<Job> All => [First, First with { Name = "small-warm", WarmRuns = 500 }];
}
