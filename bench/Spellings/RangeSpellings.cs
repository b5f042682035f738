namespace DryadNet.Bench;

/// <summary>Joins by inequalities.</summary>
internal static class RangeSpellings
{
    private const string InPeriod = "SELECT sum(p.id) FROM events e JOIN periods p ON p.start <= e.time AND e.time <= p.finish";
    private const string AsOf = "SELECT sum(price) FROM events e ASOF JOIN quotes q ON e.shop = q.shop AND q.time <= e.time";

    public static IEnumerable<Spelling> All =>
        [
            new(
                "range-join",
                files => (from e in files.Events from p in files.Periods where p.Start <= e.Time && e.Time <= p.Finish select p.Id).Sum()
            )
            {
                Sql = _ => InPeriod,
            },
            new(
                "range-subquery",
                files => files.Events.SelectMany(e => files.Periods.Where(p => p.Start <= e.Time && e.Time <= p.Finish)).Sum(p => p.Id)
            )
            {
                Sql = _ => InPeriod,
            },
            new(
                "band-join",
                files => (from e in files.Events from p in files.Periods where Math.Abs(e.Time - p.Start) <= 20 select p.Id).Sum()
            )
            {
                Sql = _ => "SELECT sum(p.id) FROM events e JOIN periods p ON e.time BETWEEN p.start - 20 AND p.start + 20",
            },
            new(
                "band-join-with-key",
                files =>
                    (
                        from e in files.Events
                        join q in files.Quotes on e.Shop equals q.Shop
                        where q.Time > e.Time - 500 && q.Time <= e.Time
                        select q.Price
                    ).Sum()
            )
            {
                // DuckDB would try all pairs of a shop, so the shop is made part of the time.
                Sql = files =>
                    $"""
                        SELECT sum(price) FROM (SELECT shop * {2L * files.Rows} + time t FROM events) e
                        JOIN (SELECT shop * {2L * files.Rows} + time t, price FROM quotes) q ON q.t > e.t - 500 AND q.t <= e.t
                        """,
            },
            new(
                "as-of-subquery",
                files =>
                    files.Events.Sum(e =>
                        files
                            .Quotes.Where(q => q.Shop == e.Shop && q.Time <= e.Time)
                            .OrderByDescending(q => q.Time)
                            .Select(q => q.Price)
                            .FirstOrDefault()
                    )
            )
            {
                Sql = _ => AsOf,
            },
            new(
                "as-of-group-join",
                files =>
                    files
                        .Events.GroupJoin(
                            files.Quotes,
                            e => e.Shop,
                            q => q.Shop,
                            (e, g) => g.Where(q => q.Time <= e.Time).MaxBy(q => q.Time)
                        )
                        .Sum(q => q == null ? 0 : q.Price)
            )
            {
                Sql = _ => AsOf,
            },
        ];
}
