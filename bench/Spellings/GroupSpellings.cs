using System.Linq.Expressions;

namespace DryadNet.Bench;

/// <summary>Questions about each group in some order, for a few large groups and for many small ones.</summary>
internal static class GroupSpellings
{
    public static IEnumerable<Spelling> All => [.. Of("shop", e => e.Shop), .. Of("customer", e => e.Customer), TopAfterJoin];

    private static Spelling TopAfterJoin =>
        new(
            "top-after-join",
            files =>
                files
                    .Events.Join(files.Periods, e => e.Time / 100, p => p.Start / 100, (e, p) => new { e.Amount, Period = p.Id })
                    .GroupBy(row => row.Period)
                    .SelectMany(g => g.OrderBy(row => row.Amount).Take(3))
                    .Sum(row => row.Amount)
        )
        {
            Sql = _ =>
                """
                    SELECT sum(amount) FROM (SELECT amount FROM events e JOIN periods p ON e.time // 100 = p.start // 100
                    QUALIFY row_number() OVER (PARTITION BY p.id ORDER BY amount) <= 3)
                    """,
        };

    private static IEnumerable<Spelling> Of(string column, Expression<Func<Event, int>> key) =>
        [
            new(
                $"top-by-{column}",
                files => files.Events.GroupBy(key).SelectMany(g => g.OrderByDescending(e => e.Amount).Take(3)).Sum(e => e.Id)
            )
            {
                Sql = _ => $"SELECT sum(id) FROM (FROM events QUALIFY row_number() OVER (PARTITION BY {column} ORDER BY amount DESC) <= 3)",
            },
            new($"latest-by-{column}", files => files.Events.GroupBy(key).Select(g => g.OrderBy(e => e.Time).Last()).Sum(e => e.Amount))
            {
                Plain = files => files.Events.GroupBy(key).Sum(g => g.MaxBy(e => e.Time)!.Amount),
                Sql = _ => Latest(column),
            },
            new($"sorted-distinct-by-{column}", files => files.Events.OrderByDescending(e => e.Time).DistinctBy(key).Sum(e => e.Amount))
            {
                Sql = _ => Latest(column),
            },
            new($"sorted-first-by-{column}", files => files.Events.OrderByDescending(e => e.Time).GroupBy(key).Sum(g => g.First().Amount))
            {
                Sql = _ => Latest(column),
            },
            new(
                $"neighbours-by-{column}",
                files =>
                    files
                        .Events.GroupBy(key)
                        .Select(g => g.OrderBy(e => e.Time).ToList())
                        .Sum(sorted => (long)sorted.Zip(sorted.Skip(1), (a, b) => b.Amount > a.Amount).Count(rises => rises))
            )
            {
                Sql = _ => Rises(column),
            },
            new(
                $"neighbours-inline-by-{column}",
                files =>
                    files
                        .Events.GroupBy(key)
                        .SelectMany(g => g.OrderBy(e => e.Time).Zip(g.OrderBy(e => e.Time).Skip(1), (a, b) => b.Amount - a.Amount))
                        .LongCount(change => change > 0)
            )
            {
                Sql = _ => Rises(column),
            },
        ];

    private static string Latest(string column) =>
        $"SELECT sum(latest) FROM (SELECT arg_max(amount, time) latest FROM events GROUP BY {column})";

    private static string Rises(string column) =>
        $"SELECT count(*) FROM (FROM events QUALIFY amount > lag(amount) OVER (PARTITION BY {column} ORDER BY time))";
}
