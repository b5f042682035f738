using System.Text.RegularExpressions;

namespace DryadNet.Bench;

/// <summary>Jobs of other shapes, over the same files, which show whether the engine's speed is general.</summary>
internal static partial class ShapeJobs
{
    private const string Suite = "shapes";
    private const string Sales = "groupby.csv";

    public static IEnumerable<Job> All =>
        [
            new(Suite, "long-keys", "terasort.txt")
            {
                DryadNet = (context, work) =>

                    [
                        [context.ReadLines(work.Path).GroupBy(line => line.Substring(20, 60)).Select(g => g.Count()).Sum(n => (long)n * n)],
                    ],
                DuckDB = (duck, work) =>
                    duck.Query($"SELECT sum(n * n) FROM (SELECT count(*) n FROM {DuckDatabase.Lines(work.Path)} GROUP BY line[21:80])"),
                Plinq = work =>
                    [
                        [work.Lines().GroupBy(line => line.Substring(20, 60)).Select(g => g.Count()).Sum(n => (long)n * n)],
                    ],
            },
            new(Suite, "composite-keys", Sales)
            {
                DryadNet = (context, work) =>

                    [
                        [
                            context
                                .ReadCsv<Sale>(work.Path)
                                .GroupBy(s => new { s.Category, Shop = s.Id % 10_000 })
                                .Select(g => g.Count())
                                .Sum(n => (long)n * n),
                        ],
                    ],
                DuckDB = (duck, work) =>
                    duck.Query($"SELECT sum(n * n) FROM (SELECT count(*) n FROM {Sale.Table(work)} GROUP BY category, id % 10000)"),
                Plinq = work =>
                    [
                        [
                            Sale.Read(work)
                                .GroupBy(s => new { s.Category, Shop = s.Id % 10_000 })
                                .Select(g => g.Count())
                                .Sum(n => (long)n * n),
                        ],
                    ],
            },
            new(Suite, "regex", Sales)
            {
                DryadNet = (context, work) =>
                    Rows(
                        context
                            .ReadLines(work.Path)
                            .Select(line => Entry().Match(line))
                            .Where(m => m.Success)
                            .CountBy(m => m.Groups[1].Value)
                    ),
                DuckDB = (duck, work) =>
                    duck.Query(
                        $"SELECT regexp_extract(line, '{Entry()}', 1) k, count(*) FROM {DuckDatabase.Lines(work.Path)} "
                            + "GROUP BY k HAVING k <> '' ORDER BY k"
                    ),
                Plinq = work =>
                    Rows(
                        work.Lines()
                            .Select(line => Entry().Match(line))
                            .Where(m => m.Success)
                            .GroupBy(m => m.Groups[1].Value, _ => 0)
                            .Select(g => KeyValuePair.Create(g.Key, g.Count()))
                    ),
            },
            new(Suite, "top-3", Sales)
            {
                DryadNet = (context, work) =>

                    [
                        [
                            context
                                .ReadCsv<Sale>(work.Path)
                                .GroupBy(s => s.Id % 100_000)
                                .SelectMany(g => g.OrderByDescending(s => s.Amount).Take(3))
                                .Sum(s => s.Amount),
                        ],
                    ],
                DuckDB = (duck, work) =>
                    duck.Query($"SELECT sum(list_sum(top)) FROM (SELECT max(amount, 3) top FROM {Sale.Table(work)} GROUP BY id % 100000)"),
                Plinq = work =>
                    [
                        [
                            Sale.Read(work)
                                .GroupBy(s => s.Id % 100_000)
                                .SelectMany(g => g.OrderByDescending(s => s.Amount).Take(3))
                                .Sum(s => s.Amount),
                        ],
                    ],
            },
            new(Suite, "distinct-counts", Sales)
            {
                DryadNet = (context, work) =>
                    Rows(
                        context
                            .ReadCsv<Sale>(work.Path)
                            .GroupBy(s => s.Category)
                            .Select(g => KeyValuePair.Create(g.Key, g.Select(s => s.Id).Distinct().Count()))
                    ),
                DuckDB = (duck, work) => duck.Query($"SELECT category, count(DISTINCT id) FROM {Sale.Table(work)} GROUP BY 1 ORDER BY 1"),
                Plinq = work =>
                    Rows(
                        Sale.Read(work)
                            .GroupBy(s => s.Category)
                            .Select(g => KeyValuePair.Create(g.Key, g.Select(s => s.Id).Distinct().Count()))
                    ),
            },
            new(Suite, "culture-sort", "terasort.txt")
            {
                // DuckDB has other rules for the order of punctuation.
                DryadNet = (context, work) =>
                    Checksum(context.ReadLines(work.Path).Select(line => line.Substring(0, 20)).Where(key => key.Contains('~')).Order()),
                Plinq = work => Checksum(work.Lines().Select(line => line[..20]).Where(key => key.Contains('~')).OrderBy(key => key)),
            },
            new(Suite, "skewed-join", Sales)
            {
                DryadNet = (context, work) =>

                    [
                        [
                            context
                                .ReadCsv<Sale>(work.Path)
                                .Join(context.Range(0, 5_000_000), s => s.Amount < 900 ? 1L : s.Id, id => id, (s, id) => s.Id + id)
                                .Sum(),
                        ],
                    ],
                DuckDB = (duck, work) =>
                    duck.Query(
                        $"SELECT sum(id + range) FROM {Sale.Table(work)} JOIN range(5000000) ON range = CASE WHEN amount < 900 THEN 1 ELSE id END"
                    ),
                Plinq = work =>
                    [
                        [
                            Sale.Read(work)
                                .Join(
                                    ParallelEnumerable.Range(0, 5_000_000),
                                    s => s.Amount < 900 ? 1L : s.Id,
                                    id => id,
                                    (s, id) => (long)s.Id + id
                                )
                                .Sum(),
                        ],
                    ],
            },
        ];

    private static IEnumerable<object[]> Checksum(IEnumerable<string> texts) =>
        [
            [texts.Select((text, i) => (long)i * text[^1]).Sum()],
        ];

    private static IEnumerable<object[]> Rows(IEnumerable<KeyValuePair<string, int>> counts) =>
        counts.OrderBy(count => count.Key, StringComparer.Ordinal).Select(count => new object[] { count.Key, count.Value });

    [GeneratedRegex("^[0-9]+,([a-z]+[0-9]+),[0-9]+[.][0-9]+$")]
    private static partial Regex Entry();
}
