namespace DryadNet.Bench;

/// <summary>Sorting, grouping and joining far more rows than memory holds: with even keys, and with one key in 90% of the rows.</summary>
internal static class LimitJobs
{
    public const string Suite = "limits";
    private const long Scatter = 2_654_435_761;
    private const long Modulus = 1_000_003;

    public static IEnumerable<Job> All => [.. Jobs("", every: 1), .. Jobs("-skewed", every: 10)];

    private static Job[] Jobs(string suffix, int every)
    {
        IQueryable<Row> Rows(DryadContext context, Workload work)
        {
            long count = work.Settings.Rows;
            return context.Range(0, count).Select(i => new Row(i % every == 0 ? i * Scatter % count : 0, i));
        }

        string Table(Workload work) =>
            $"(SELECT CASE WHEN range % {every} = 0 THEN range * {Scatter} % {work.Settings.Rows} ELSE 0 END k, range v "
            + $"FROM range({work.Settings.Rows}))";

        return
        [
            new(Suite, "sort" + suffix, Input: null)
            {
                DryadNet = (context, work) =>

                    [
                        [
                            Rows(context, work)
                                .OrderBy(row => row.Key)
                                .AsEnumerable()
                                .Select((row, i) => (i + 1) * row.Value % Modulus)
                                .Sum(),
                        ],
                    ],
                DuckDB = (duck, work) =>
                    duck.Query($"SELECT sum(n * v % {Modulus}) FROM (SELECT row_number() OVER (ORDER BY k, v) n, v FROM {Table(work)})"),
            },
            new(Suite, "group" + suffix, Input: null)
            {
                DryadNet = (context, work) =>

                    [
                        [
                            Rows(context, work)
                                .GroupBy(row => row.Key)
                                .Select(g => new
                                {
                                    g.Key,
                                    Count = g.LongCount(),
                                    Sum = g.Sum(row => row.Value),
                                })
                                .Sum(g => (g.Key + g.Count) * (g.Sum % Modulus) % Modulus),
                        ],
                    ],
                DuckDB = (duck, work) =>
                    duck.Query(
                        $"SELECT sum((k + n) * (total % {Modulus}) % {Modulus}) "
                            + $"FROM (SELECT k, count(*) n, sum(v) total FROM {Table(work)} GROUP BY k)"
                    ),
            },
            new(Suite, "join" + suffix, Input: null)
            {
                DryadNet = (context, work) =>

                    [
                        [
                            context
                                .Range(0, work.Settings.Rows)
                                .Select(i => new Row(i, i + 7))
                                .Join(Rows(context, work), a => a.Key, b => b.Key, (a, b) => a.Value * b.Value % Modulus)
                                .Sum(),
                        ],
                    ],
                DuckDB = (duck, work) =>
                    duck.Query($"SELECT sum((range + 7) * v % {Modulus}) FROM range({work.Settings.Rows}) JOIN {Table(work)} ON range = k"),
            },
        ];
    }

    private readonly record struct Row(long Key, long Value);
}
