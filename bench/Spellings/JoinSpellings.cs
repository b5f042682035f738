namespace DryadNet.Bench;

/// <summary>Joins whose keys or order the planner has to find.</summary>
internal static class JoinSpellings
{
    public static IEnumerable<Spelling> All =>
        [
            new(
                "or-same-key",
                files =>
                    (
                        from e in files.Events
                        from p in files.Periods
                        where (e.Customer == p.Id && e.Shop < 10) || (p.Id == e.Customer && p.Finish - p.Start > 80)
                        select e.Amount
                    ).Sum()
            )
            {
                Sql = _ => "SELECT sum(amount) FROM events e JOIN periods p ON customer = p.id AND (shop < 10 OR finish - start > 80)",
            },
            new(
                "or-two-keys",
                files => (from e in files.Events from p in files.Periods where e.Time == p.Start || e.Amount == p.Finish select p.Id).Sum()
            )
            {
                // DuckDB would try all pairs for the OR.
                Sql = _ =>
                    """
                        SELECT sum(id) FROM (SELECT p.id FROM events e JOIN periods p ON time = start
                        UNION ALL SELECT p.id FROM events e JOIN periods p ON amount = finish AND time <> start)
                        """,
            },
            new("left-join-with-null-checks", LeftJoin)
            {
                Sql = _ => "SELECT sum(coalesce(finish - start, -1)) FROM events e LEFT JOIN periods p ON e.time // 80 = p.id",
            },
            new("tables-in-one-where", files => ManyTables(files.Periods))
            {
                Plain = files =>
                    Enumerable
                        .Range(0, 24)
                        .Aggregate(files.Periods, (rows, _) => rows.Join(files.Periods, a => a.Id + 1, b => b.Id, (_, b) => b))
                        .Sum(p => p.Start),
            },
        ];

    private static long LeftJoin(EventFiles files) =>
        files
            .Events.LeftJoin(files.Periods, e => e.Time / 80, p => p.Id, (_, p) => p == null ? (long?)null : p.Finish - p.Start)
            .Sum(length => length ?? -1);

    // csharpier-ignore
    private static long ManyTables(IQueryable<Period> all) =>
        (
            from a in all
            from b in all
            from c in all
            from d in all
            from e in all
            from f in all
            from g in all
            from h in all
            from i in all
            from j in all
            from k in all
            from l in all
            from m in all
            from n in all
            from o in all
            from p in all
            from q in all
            from r in all
            from s in all
            from t in all
            from u in all
            from v in all
            from w in all
            from x in all
            from y in all
            where x.Id + 1 == y.Id && w.Id + 1 == x.Id && v.Id + 1 == w.Id && u.Id + 1 == v.Id && t.Id + 1 == u.Id && s.Id + 1 == t.Id
                && r.Id + 1 == s.Id && q.Id + 1 == r.Id && p.Id + 1 == q.Id && o.Id + 1 == p.Id && n.Id + 1 == o.Id && m.Id + 1 == n.Id
                && l.Id + 1 == m.Id && k.Id + 1 == l.Id && j.Id + 1 == k.Id && i.Id + 1 == j.Id && h.Id + 1 == i.Id && g.Id + 1 == h.Id
                && f.Id + 1 == g.Id && e.Id + 1 == f.Id && d.Id + 1 == e.Id && c.Id + 1 == d.Id && b.Id + 1 == c.Id && a.Id + 1 == b.Id
            select y.Start
        ).Sum();
}
