namespace DryadNet.Bench;

/// <summary>Each operator on a table in memory. Where an operator's work is an order, the answer weighs each row by its place.</summary>
internal static class OperatorContests
{
    private const string Ranked = "SELECT sum(Id * ((n - 1) % 7)) FROM (SELECT Id, row_number() OVER () n FROM ({0}))";

    public static Contest[] All { get; } = [.. RowByRow, .. Aggregates, .. Groupings, .. Sets, .. Joins, .. Sorts, .. Positions];

    private static Contest[] RowByRow =>
        [
            Of("select", t => t.Select(p => (p.Id * 3) + p.Customer).Sum(), "SELECT sum(Id * 3 + Customer) FROM t"),
            Of("where", t => t.Where(p => p.Weight < 500 && p.Paid).Count(), "SELECT count(*) FROM t WHERE Weight < 500 AND Paid"),
            Of("where-text", t => t.Count(p => p.Note.Contains("abc")), "SELECT count(*) FROM t WHERE contains(Note, 'abc')"),
            Of(
                "select-many",
                t => t.SelectMany(p => p.City.Split(' ', StringSplitOptions.None)).Sum(word => (long)word.Length),
                "SELECT sum(strlen(w)) FROM (SELECT unnest(string_split(City, ' ')) w FROM t)"
            ),
            Of("map", t => t.Map(p => p.Id + p.City.Length).Sum(), "SELECT sum(Id + strlen(City)) FROM t"),
            Of(
                "flat-map",
                t => t.FlatMap(p => new[] { p.Id, p.Customer }).Sum(),
                "SELECT sum(n) FROM (SELECT unnest([Id, Customer]) n FROM t)"
            ),
            Of(
                "apply",
                t => t.Select(p => p.Id).Apply(ids => ids.Where(id => id % 3 == 0)).Sum(),
                "SELECT sum(Id) FROM t WHERE Id % 3 = 0"
            ),
            Of(
                "apply-per-partition",
                t => t.Select(p => p.Id).ApplyPerPartition((ids, _) => ids.Where(id => id % 3 == 0)).Sum(),
                "SELECT sum(Id) FROM t WHERE Id % 3 = 0"
            ),
            Of("concat", t => t.Concat(t.Where(p => p.Paid)).Sum(p => p.Id), "SELECT sum(Id) FROM (FROM t UNION ALL FROM t WHERE Paid)"),
            Of("materialize", Materialize, "SELECT count(*) FROM copied", "CREATE OR REPLACE TABLE copied AS FROM t WHERE Paid"),
            new("to-list", ToList),
        ];

    private static Contest[] Aggregates =>
        [
            Of("sum-decimal", t => (double)t.Sum(p => p.Price), "SELECT sum(Price) FROM t"),
            Of("average", t => t.Average(p => p.Weight), "SELECT avg(Weight) FROM t"),
            Of("max", t => t.Max(p => p.Weight + p.Id), "SELECT max(Weight + Id) FROM t"),
            Of("min-by", t => t.MinBy(p => p.Note, StringComparer.Ordinal)!.Id, "SELECT arg_min(Id, Note) FROM t"),
            Of("any", t => t.Any(p => p.Weight + p.Customer < 0) ? 1 : 2, "SELECT 2 - EXISTS (FROM t WHERE Weight + Customer < 0)::INT"),
            Of("all", t => t.All(p => p.Weight + p.Customer >= 0) ? 1 : 2, "SELECT 2 - bool_and(Weight + Customer >= 0)::INT FROM t"),
            Of("contains", t => t.Select(p => p.Note).Contains("a") ? 1 : 2, "SELECT 2 - ('a' IN (SELECT Note FROM t))::INT"),
            Of("aggregate", t => t.Aggregate(0L, (all, p) => all ^ (p.Id * p.Customer)), "SELECT bit_xor(Id * Customer) FROM t"),
            Of("fold", t => t.Fold(() => 0L, (all, p) => all + p.Customer, (a, b) => a + b), "SELECT sum(Customer) FROM t"),
        ];

    private static Contest[] Groupings =>
        [
            Of(
                "group-by-few",
                t => t.GroupBy(p => p.Status).Select(g => g.Sum(p => p.Id)).Max(),
                "SELECT max(s) FROM (SELECT sum(Id) s FROM t GROUP BY Status)"
            ),
            Of(
                "group-by-many",
                t => t.GroupBy(p => p.Customer).Select(g => g.Sum(p => p.Id)).Max(),
                "SELECT max(s) FROM (SELECT sum(Id) s FROM t GROUP BY Customer)"
            ),
            Of(
                "group-by-whole",
                t => t.GroupBy(p => p.Customer, p => p.Id).Map(g => g.Max() - g.Min()).Sum(),
                "SELECT sum(list_max(l) - list_min(l)) FROM (SELECT list(Id) l FROM t GROUP BY Customer)"
            ),
            Of("count-by", t => t.CountBy(p => p.City).Max(c => c.Value), "SELECT max(n) FROM (SELECT count(*) n FROM t GROUP BY City)"),
            Of(
                "aggregate-by",
                t => t.AggregateBy(p => p.City, 0L, (all, p) => all ^ p.Id).Sum(c => c.Value),
                "SELECT sum(n) FROM (SELECT bit_xor(Id) n FROM t GROUP BY City)"
            ),
            Of(
                "fold-by",
                t =>
                    t.Select(p => new { p.City, p.Id })
                        .FoldBy(p => p.City, () => 0L, (all, p) => all ^ p.Id, (a, b) => a ^ b)
                        .Sum(c => c.Value),
                "SELECT sum(n) FROM (SELECT bit_xor(Id) n FROM t GROUP BY City)"
            ),
            Of("distinct", t => t.Select(p => p.Note).Distinct().Count(), "SELECT count(DISTINCT Note) FROM t"),
            Of(
                "distinct-by",
                t => t.DistinctBy(p => p.Customer).Sum(p => p.Id),
                "SELECT sum(n) FROM (SELECT min(Id) n FROM t GROUP BY Customer)"
            ),
        ];

    private static Contest[] Sets =>
        [
            Set("union", (a, b) => a.Union(b), "UNION"),
            Set("intersect", (a, b) => a.Intersect(b), "INTERSECT"),
            Set("except", (a, b) => a.Except(b), "EXCEPT"),
            Of(
                "except-by",
                t => t.ExceptBy(t.Select(p => p.Customer * 2L), p => p.Id).Sum(p => p.Id),
                "SELECT sum(Id) FROM (SELECT DISTINCT Id FROM t WHERE Id NOT IN (SELECT Customer * 2 FROM t))"
            ),
        ];

    private static Contest[] Joins =>
        [
            Of(
                "join",
                t => t.Join(t, a => a.Customer, b => b.Id, (a, b) => a.Id + b.Customer).Sum(),
                "SELECT sum(a.Id + b.Customer) FROM t a JOIN t b ON a.Customer = b.Id"
            ),
            Of(
                "join-text",
                t => t.Join(t.Where(p => p.Paid), a => a.Note, b => b.Note, (a, b) => a.Id + b.Customer).Sum(),
                "SELECT sum(a.Id + b.Customer) FROM t a JOIN t b ON a.Note = b.Note AND b.Paid"
            ),
            Of(
                "left-join",
                t => t.LeftJoin(t, a => a.Id, b => b.Customer, (a, b) => b == null ? 1 : b.Id).Sum(),
                "SELECT sum(coalesce(b.Id, 1)) FROM t a LEFT JOIN t b ON a.Id = b.Customer"
            ),
            Of(
                "right-join",
                t => t.RightJoin(t, a => a.Customer, b => b.Id, (a, b) => a == null ? 1 : a.Id).Sum(),
                "SELECT sum(coalesce(a.Id, 1)) FROM t a RIGHT JOIN t b ON a.Customer = b.Id"
            ),
            Of(
                "group-join",
                t => t.GroupJoin(t, a => a.Id, b => b.Customer, (a, all) => a.Id * all.Count()).Sum(),
                "SELECT sum(a.Id * (SELECT count(*) FROM t b WHERE b.Customer = a.Id)) FROM t a"
            ),
        ];

    private static Contest[] Sorts =>
        [
            Sort("order-by-number", t => t.OrderBy(p => p.Customer), "ORDER BY Customer, Id"),
            Sort("order-by-double", t => t.OrderByDescending(p => p.Weight), "ORDER BY Weight DESC, Id"),
            Sort("order-by-decimal", t => t.OrderBy(p => p.Price), "ORDER BY Price, Id"),
            Sort("order-by-text", t => t.OrderBy(p => p.Note, StringComparer.Ordinal), "ORDER BY Note"),
            Sort("order-by-similar-text", t => t.OrderBy(p => p.City, StringComparer.Ordinal), "ORDER BY City, Id"),
            Sort("then-by", t => t.OrderBy(p => p.Status, StringComparer.Ordinal).ThenBy(p => p.Time), "ORDER BY Status, \"Time\", Id"),
            Sort("top", t => t.OrderBy(p => p.Weight).Take(100), "ORDER BY Weight, Id LIMIT 100"),
            Sort("reverse", t => t.Reverse(), "ORDER BY rowid DESC"),
            Of(
                "shuffle",
                t => t.Select(p => p.Id).Shuffle().Index().Sum(p => p.Item + p.Index),
                "SELECT sum(Id + n - 1) FROM (SELECT Id, row_number() OVER (ORDER BY random()) n FROM t)"
            ),
        ];

    private static Contest[] Positions =>
        [
            Sort("index", t => t.Where(p => p.Paid), "WHERE Paid"),
            Of("take", t => t.Where(p => p.Paid).Take(1000).Sum(p => p.Id), "SELECT sum(Id) FROM (FROM t WHERE Paid LIMIT 1000)"),
            Of("skip", t => t.Where(p => p.Paid).Skip(1000).Sum(p => p.Id), "SELECT sum(Id) FROM (FROM t WHERE Paid OFFSET 1000)"),
            Of("take-last", t => t.TakeLast(1000).Sum(p => p.Id), "SELECT sum(Id) FROM (FROM t ORDER BY rowid DESC LIMIT 1000)"),
            Of(
                "take-while",
                t => t.TakeWhile(p => p.Day.Year < 2024).Sum(p => p.Id),
                "SELECT sum(Id) FROM t WHERE rowid < (SELECT min(rowid) FROM t WHERE year(\"Day\") >= 2024)"
            ),
            Of(
                "skip-while",
                t => t.SkipWhile(p => p.Day.Year < 2021).Sum(p => p.Id),
                "SELECT sum(Id) FROM t WHERE rowid >= (SELECT min(rowid) FROM t WHERE year(\"Day\") >= 2021)"
            ),
            Of("first", t => t.First(p => p.Day.Year == 2024).Id, "SELECT Id FROM t WHERE year(\"Day\") = 2024 LIMIT 1"),
            Of("last", t => t.Last(p => p.Paid).Id, "SELECT arg_max(Id, rowid) FROM t WHERE Paid"),
            Of("element-at", t => t.Where(p => p.Paid).ElementAt(500).Id, "SELECT Id FROM t WHERE Paid LIMIT 1 OFFSET 500"),
            Of(
                "zip",
                t => t.Zip(t.Skip(1), (a, b) => (long)Math.Abs(a.Customer - b.Customer)).Sum(),
                "SELECT sum(abs(a.Customer - b.Customer)) FROM t a POSITIONAL JOIN (SELECT Customer FROM t OFFSET 1) b"
            ),
            Of(
                "sequence-equal",
                t => t.Select(p => p.Id).SequenceEqual(t.Select(p => Math.Abs(p.Id))) ? 1 : 2,
                "SELECT 2 - bool_and(a.Id = abs(b.Id))::INT FROM t a POSITIONAL JOIN t b"
            ),
            Of(
                "chunk",
                t => t.Select(p => p.Customer).Chunk(100).Sum(chunk => (long)chunk.Max()),
                "SELECT sum(list_max(l)) FROM (SELECT list(Customer) l FROM t GROUP BY rowid // 100)"
            ),
            Of(
                "sliding-window",
                t => t.Select(p => p.Customer).SlidingWindow(3, w => (long)Math.Abs(w[2] - w[0])).Sum(),
                "SELECT sum(d) FROM (SELECT abs(Customer - lag(Customer, 2) OVER ()) d FROM t)"
            ),
        ];

    private static Contest Of(string name, Func<IQueryable<Purchase>, double> query, string sql, string? before = null) =>
        new(
            name,
            data => new Sides(
                () => Lap.Of(() => query(data.Table)),
                () =>
                    Lap.Of(() =>
                    {
                        _ = before is null ? null : data.Duck.Query(before);
                        return data.Scalar(sql);
                    })
            )
        );

    private static Contest Set(string name, Func<IQueryable<long>, IQueryable<long>, IQueryable<long>> combine, string word) =>
        Of(
            name,
            t => combine(t.Select(p => p.Id * 3), t.Select(p => p.Customer * 10L)).Sum(),
            $"SELECT sum(n) FROM (SELECT Id * 3 n FROM t {word} SELECT Customer * 10::BIGINT FROM t)"
        );

    private static Contest Sort(string name, Func<IQueryable<Purchase>, IQueryable<Purchase>> arrange, string clause) =>
        Of(name, t => arrange(t).Select((p, place) => p.Id * (place % 7)).Sum(), Ranked.Replace("{0}", $"SELECT Id FROM t {clause}"));

    private static double Materialize(IQueryable<Purchase> rows)
    {
        using DryadTable<Purchase> copied = rows.Where(p => p.Paid).Materialize();
        return copied.Count();
    }

    private static Sides ToList(Purchases data) =>
        new(
            () => Lap.Of(() => data.Table.Select(p => new { p.Id, p.City }).ToList().Sum(p => p.Id + p.City.Length)),
            () =>
                Lap.Of(() =>
                    data
                        .Duck.Query("SELECT Id, City FROM t", row => new { Id = row.GetInt64(0), City = row.GetString(1) })
                        .Sum(p => p.Id + p.City.Length)
                )
        );
}
